// A picture that needs the key, and so cannot be an <img> with an address.

import { connection } from "./connection.js";
import { element } from "./dom.js";
import { Queue } from "./tasks.js";

// One at a time, or a long list would fill the server's queue.
const requests = new Queue();

export async function drawPicture(canvas, blob) {
  const picture = await createImageBitmap(blob);
  Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
  picture.close();
  canvas.classList.add("drawn");
}

/** A canvas that draws what `fetchBlob` gives, once it is scrolled to. It stays blank if there is none. */
export function lazyPicture(fetchBlob) {
  const canvas = element("canvas");
  const draw = async () => canvas.isConnected && drawPicture(canvas, await fetchBlob());
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    requests.add(draw).catch(({ isUnreachable }) => {
      if (isUnreachable) connection.addEventListener("back", () => observer.observe(canvas), { once: true });
    });
  });
  observer.observe(canvas);
  return canvas;
}
