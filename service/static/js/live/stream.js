// Sends a video's frames to `WS /stream`, and hands on what comes back.

import { ApiError, apiUrl, explain } from "../api.js";
import { element } from "../dom.js";
import { currentKey } from "../key.js";

const FRAMES_PER_S = 15;
const WIDTH_PX = 640;
const JPEG_QUALITY = 0.8;
const TIMESTAMP_BYTES = 8;
// Every frame is answered, so silence means that the server is gone.
const SILENCE_S = 4;
const START_S = 60;

/** Settles when the socket closes or falls silent. Once `signal` aborts, the server still sends the ends of running actions. */
export function streamFrames(video, model, signal, onMessage) {
  const url = apiUrl("stream", { model, keypoints: true });
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  const finish = () => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ type: "finish" }));
  let failure = new ApiError("unreachable", "The server cannot be reached. If it is behind a proxy, that must pass WebSockets on.");
  let sender, watchdog;
  return new Promise((resolve, reject) => {
    const end = () => {
      clearInterval(sender);
      clearTimeout(watchdog);
      // A close that the server does not answer can take a minute, so it is not waited for.
      socket.onmessage = socket.onclose = null;
      socket.close();
      if (signal.aborted) resolve();
      else reject(failure);
    };
    const expectAnswer = (within_s) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(end, 1000 * within_s);
    };
    signal.addEventListener("abort", () => {
      clearInterval(sender);
      finish();
    });
    socket.onopen = () => {
      failure = new ApiError("unreachable", "The server has stopped answering.");
      socket.send(JSON.stringify({ api_key: currentKey() ?? undefined }));
      if (signal.aborted) finish();
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      // The first frame may find the model's networks cold.
      expectAnswer(message.type === "ready" ? START_S : SILENCE_S);
      if (message.type === "ready" && !signal.aborted) sender = setInterval(frameSender(video, socket), 1000 / FRAMES_PER_S);
      if (message.type === "error") failure = explain(message);
      else onMessage(message);
    };
    socket.onclose = end;
    expectAnswer(START_S);
  });
}

function frameSender(video, socket) {
  const canvas = element("canvas");
  return () => {
    // A frame that had to wait would only add lag.
    if (socket.bufferedAmount || socket.readyState !== WebSocket.OPEN || !video.videoWidth) return;
    const time_s = performance.now() / 1000;
    const jpeg = grabJpeg(video, canvas);
    const message = new Uint8Array(TIMESTAMP_BYTES + jpeg.length);
    new DataView(message.buffer).setFloat64(0, time_s);
    for (let index = 0; index < jpeg.length; index++) message[TIMESTAMP_BYTES + index] = jpeg.charCodeAt(index);
    socket.send(message);
  };
}

/** One character per byte. Not `toBlob`: Chromium runs that in idle time, and without any gives one frame a second. */
function grabJpeg(video, canvas) {
  canvas.width = Math.min(WIDTH_PX, video.videoWidth);
  canvas.height = Math.round((canvas.width * video.videoHeight) / video.videoWidth);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return atob(canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1]);
}
