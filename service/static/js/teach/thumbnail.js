// A still from a stored clip. The API has no thumbnails, so the browser fetches the clip and takes one.

import { requestBlob } from "../api.js";
import { element } from "../dom.js";

const MAX_BYTES = 16 * 2 ** 20;
const INTO_CLIP_S = 0.3;

export function drawThumbnailWhenSeen(canvas, example, clipPath) {
  if (example.size_bytes > MAX_BYTES) return;
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    // Without a still, the tile keeps its plain play symbol.
    draw(canvas, example, clipPath).catch(() => {});
  });
  observer.observe(canvas);
}

async function draw(canvas, { start_s }, clipPath) {
  const url = URL.createObjectURL(await requestBlob(clipPath));
  const video = element("video", { preload: "auto", src: url });
  try {
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = () => (video.currentTime = (start_s ?? 0) + INTO_CLIP_S);
      video.onseeked = resolve;
      video.onerror = reject;
    });
    canvas.height = (canvas.width * video.videoHeight) / video.videoWidth;
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  } finally {
    // A browser allows only so many loaded videos.
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(url);
  }
}
