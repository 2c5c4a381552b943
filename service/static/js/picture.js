// A video with labelled boxes and skeletons over it.

import { colourOf } from "./colours.js";
import { element, fill } from "./dom.js";
import { skeleton } from "./skeleton.js";
import { temporaryUrl } from "./tasks.js";
import { actionText } from "./wording.js";

const share = (part, whole) => `${(100 * part) / whole}%`;

export class Picture {
  #root;

  constructor(root) {
    this.#root = root;
    this.video = root.querySelector("video");
    // Boxes are placed in shares of the frame, so the frame must have exactly the video's shape.
    this.video.addEventListener("resize", () => {
      if (this.video.videoWidth) root.style.setProperty("--aspect", this.video.videoWidth / this.video.videoHeight);
    });
  }

  /** Show `blob` until `signal` aborts. Resolves to whether this browser can. */
  load(blob, signal) {
    const { video } = this;
    video.src = temporaryUrl(blob, signal);
    return new Promise((resolve, reject) => {
      video.onerror = () => resolve(false);
      // A browser that knows only the sound's codec plays the sound, and reports no error.
      video.onloadedmetadata = () => resolve(video.videoWidth > 0);
      signal.addEventListener("abort", () => {
        video.removeAttribute("src");
        video.load();
        reject(signal.reason);
      });
    });
  }

  /** Each of `actors` has a number, a `label`, a `confidence` and a `box` in a picture of this `size`. */
  drawBoxes(actors, size) {
    const skeletons = actors.map(({ label, box }) => box.keypoints && skeleton(box.keypoints, colourOf(label), size));
    fill(
      this.#root.querySelector(".boxes"),
      skeletons,
      actors.map((actor) => captionedBox(actor, size)),
    );
  }
}

export function captionedBox({ box, ...actor }, { width, height }) {
  // With no room above or beside, the caption goes inside or the other way.
  const edges = [box.y < 0.08 * height && "topmost", box.x > 0.7 * width && "rightmost", box.x + box.width < 0.3 * width && "leftmost"];
  return element(
    "div",
    {
      class: ["box", ...edges].filter(Boolean).join(" "),
      "--colour": colourOf(actor.label),
      "--x": share(box.x, width),
      "--y": share(box.y, height),
      "--width": share(box.width, width),
      "--height": share(box.height, height),
    },
    element("span", {}, element("span", { class: "number" }, String(actor.actor)), actionText(actor)),
  );
}
