// A video with labelled boxes over it.

import { colourOf } from "./colours.js";
import { element, fill } from "./dom.js";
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

  /** Play `url` until `signal` aborts. `onUnplayable` is called if this browser cannot show it. */
  load(url, signal, onUnplayable) {
    const { video } = this;
    video.addEventListener("error", onUnplayable, { signal });
    // A browser that knows only the sound's codec plays the sound, and reports no error.
    video.addEventListener("loadedmetadata", () => video.videoWidth || onUnplayable(), { signal });
    signal.addEventListener("abort", () => {
      video.removeAttribute("src");
      video.load();
    });
    video.src = url;
  }

  /** Each of `actors` has a `label`, a `confidence` and a `box` in a picture of the given size. */
  drawBoxes(actors, { width, height } = {}) {
    const boxes = actors.map(({ box, ...actor }) =>
      element(
        "div",
        {
          // With no room above, the caption goes inside.
          class: box.y < 0.08 * height ? "box topmost" : "box",
          "--colour": colourOf(actor.label),
          "--x": share(box.x, width),
          "--y": share(box.y, height),
          "--width": share(box.width, width),
          "--height": share(box.height, height),
        },
        element("span", {}, actionText(actor)),
      ),
    );
    fill(this.#root.querySelector(".boxes"), boxes);
  }
}
