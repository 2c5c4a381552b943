// One stored example: a thumbnail that opens the clip, and a button that removes it.

import { requestBlob } from "../api.js";
import { byId, element, openDialog } from "../dom.js";
import { reporting } from "../feedback.js";
import { Picture } from "../picture.js";
import { temporaryUrl } from "../tasks.js";
import { seconds } from "../wording.js";
import { drawThumbnailWhenSeen } from "./thumbnail.js";

const picture = new Picture(byId("preview-picture"));

export function exampleTile(example, clipPath, onRemove) {
  const { filename, subject, video, start_s, end_s } = example;
  const detail = [seconds((end_s ?? video.duration_s) - (start_s ?? 0)), subject].filter(Boolean).join(" · ");
  const canvas = element("canvas", { width: 240, height: 180 });
  const click = () => play(example, clipPath, detail);
  drawThumbnailWhenSeen(canvas, example, clipPath);
  return element(
    "li",
    {},
    element("button", { type: "button", class: "thumbnail", "aria-label": `Play ${filename}`, click }, canvas),
    element("button", { type: "button", class: "remove", title: "Remove", "aria-label": `Remove ${filename}`, click: onRemove }, "×"),
    element("p", { class: "clipped", title: filename }, filename),
    element("p", { class: "clipped hint" }, detail),
  );
}

function play({ filename, label, start_s, end_s }, clipPath, detail) {
  const signal = openDialog(byId("preview"));
  const error = byId("preview-error");
  byId("preview-title").textContent = filename;
  byId("preview-detail").textContent = `${label} · ${detail}`;
  return reporting(error, async () => {
    const url = temporaryUrl(await requestBlob(clipPath, { signal }), signal);
    picture.load(`${url}#t=${start_s ?? 0}${end_s ? `,${end_s}` : ""}`, signal, () => {
      error.textContent = "This browser cannot play this format. The server can still learn from it.";
    });
  });
}
