// Sends a video's frames to `WS /stream`, and hands on what comes back.

import { apiUrl, explain } from "../api.js";
import { element } from "../dom.js";
import { currentKey } from "../key.js";

const FRAMES_PER_S = 15;
const WIDTH_PX = 640;
const JPEG_QUALITY = 0.8;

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
    if (message.type === "ready" && !signal.aborted) timer = setInterval(frameSender(video, socket, signal), 1000 / FRAMES_PER_S);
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

function frameSender(video, socket, signal) {
  const canvas = element("canvas");
  const started_ms = performance.now();
  let encoding = false;
  return () => {
    // A frame that had to wait would only add lag.
    if (encoding || socket.bufferedAmount || !video.videoWidth) return;
    const header = new DataView(new ArrayBuffer(8));
    header.setFloat64(0, (performance.now() - started_ms) / 1000);
    canvas.width = Math.min(WIDTH_PX, video.videoWidth);
    canvas.height = Math.round((canvas.width * video.videoHeight) / video.videoWidth);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    encoding = true;
    const send = (jpeg) => {
      encoding = false;
      if (jpeg && !signal.aborted && socket.readyState === WebSocket.OPEN) socket.send(new Blob([header, jpeg]));
    };
    canvas.toBlob(send, "image/jpeg", JPEG_QUALITY);
  };
}
