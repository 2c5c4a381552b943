// Sends a video's frames to `WS /stream`, and hands on what comes back.

import { apiUrl, explain } from "../api.js";
import { element } from "../dom.js";
import { currentKey } from "../key.js";

const FRAMES_PER_S = 15;
const WIDTH_PX = 640;
const JPEG_QUALITY = 0.8;
const TIMESTAMP_BYTES = 8;

/** Settles when the socket closes. Once `signal` aborts, the server still sends the ends of running actions. */
export function streamFrames(video, model, signal, onMessage) {
  const url = apiUrl("stream", { model });
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  const finish = () => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ type: "finish" }));
  let failure = new Error("The server could not be reached for a live stream. If it is behind a proxy, that must pass WebSockets on.");
  let timer;
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    finish();
  });
  socket.onopen = () => {
    failure = new Error("The connection to the server was lost. Start the camera again.");
    socket.send(JSON.stringify({ api_key: currentKey() ?? undefined }));
    if (signal.aborted) finish();
  };
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "ready" && !signal.aborted) timer = setInterval(frameSender(video, socket), 1000 / FRAMES_PER_S);
    if (message.type === "error") failure = explain(message);
    else onMessage(message);
  };
  return new Promise((resolve, reject) => {
    socket.onclose = () => {
      clearInterval(timer);
      if (signal.aborted) resolve();
      else reject(failure);
    };
  });
}

function frameSender(video, socket) {
  const canvas = element("canvas");
  const started_ms = performance.now();
  return () => {
    // A frame that had to wait would only add lag.
    if (socket.bufferedAmount || socket.readyState !== WebSocket.OPEN || !video.videoWidth) return;
    const time_s = (performance.now() - started_ms) / 1000;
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
