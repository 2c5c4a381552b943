// One clip in an action's card, in whichever state it is.

import { addressOf } from "../address.js";
import { requestBlob } from "../api.js";
import { button, element, paragraph } from "../dom.js";
import { announce } from "../feedback.js";
import { lazyPicture } from "../lazy-picture.js";
import { labelText, seconds } from "../wording.js";
import { openClip } from "./clip-dialog.js";

/** `attempt` runs a change, and shows why it failed. */
export function clipTile(trainingSet, clip, attempt) {
  const { filename, state } = clip;
  const named = (text, work, attributes) => button(text, () => attempt(work), { "aria-label": `${text} ${filename}`, ...attributes });
  const face = (...parts) => element("div", { class: "face" }, ...parts);
  const faces = {
    waiting: () => face("Uploading…"),
    // The button is at the bottom, so that the second half of a double click on × meets nothing.
    // An upload cannot say which person an alert was about, so only the alert can bring its clip back.
    removed: () =>
      face(
        "Removed",
        clip.person
          ? element("a", { href: addressOf("alerts") }, "Answer its alert to undo")
          : named("Undo", () => trainingSet.send(clip), { "aria-label": `Undo removing ${filename}` }),
      ),
    failed: () =>
      face(
        element("span", { role: "alert" }, whyFailed(clip)),
        element(
          "div",
          { class: "row" },
          clip.twin ? named("Move it here", () => trainingSet.moveTwin(clip)) : named("Retry", () => trainingSet.send(clip)),
          named("Discard", () => trainingSet.discard(clip)),
        ),
      ),
    stored: () => [
      button(
        lazyPicture(() => requestBlob(`${trainingSet.path}/${clip.id}/thumbnail`)),
        () => openClip(trainingSet, clip),
        { class: "thumbnail", title: "Play or move", "aria-label": `Play or move ${filename}` },
      ),
      named("×", () => trainingSet.remove(clip).then(() => announce(`Removed ${filename}.`)), {
        class: "remove",
        title: "Remove",
        "aria-label": `Remove ${filename}`,
      }),
    ],
  };
  return element(
    "li",
    { class: state },
    faces[state](),
    element("p", { class: "clipped", title: filename }, filename),
    paragraph(details(clip), "clipped hint"),
  );
}

function whyFailed({ error, twin }) {
  if (twin) return `This clip is already under “${labelText(twin.label)}”${twin.subject ? `, by ${twin.subject}` : ""}.`;
  if (error.code === "example_conflict") return "This clip is already stored under another action or person.";
  return `Not saved. ${error.message}`;
}

function details({ subject, video, start_s, end_s }) {
  const length = end_s ? `${(start_s ?? 0).toFixed(1)}–${seconds(end_s)}` : video && seconds(video.duration_s);
  return [length, subject].filter(Boolean).join(" · ");
}
