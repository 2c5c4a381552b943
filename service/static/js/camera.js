// The webcam, and why there sometimes is none.

const CAUSES = {
  NotAllowedError:
    "The browser was not allowed to use the camera. Allow it in this site’s settings, beside the address bar, and try again.",
  NotFoundError: "No camera was found. Connect one, and try again.",
  NotReadableError: "The camera would not start. Close other programs that use it, and try again.",
};

/** Why this page can have no camera at all, or "". */
export function cameraObstacle() {
  if (!isSecureContext) {
    return `Browsers offer the camera only over HTTPS or on localhost, and this page came from ${location.origin}. Open it as localhost, through an SSH tunnel if the server is elsewhere, or put HTTPS in front of the server. Video files work either way.`;
  }
  return navigator.mediaDevices ? "" : "This browser offers no camera. Video files still work.";
}

/** Show the camera in `video` until `signal` aborts. Resolves to its stream once there is a picture. */
export async function openCamera(video, signal) {
  if (cameraObstacle()) throw new Error(cameraObstacle());
  const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640, frameRate: 30 } }).catch((error) => {
    signal.throwIfAborted();
    throw new Error(CAUSES[error.name] ?? `The camera would not start: ${error.message}`);
  });
  const release = () => {
    for (const track of stream.getTracks()) track.stop();
    if (video.srcObject === stream) video.srcObject = null;
  };
  // The view may have been left while the browser asked for permission.
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  video.srcObject = stream;
  await video.play();
  return stream;
}
