// Marks stretches of a longer video, each of which becomes a clip.

import { requestBlob } from "../api.js";
import { byId, element, fill, onSubmit, openDialog } from "../dom.js";
import { reporting } from "../feedback.js";
import { checkIsClip } from "../file-intake.js";
import { Picture } from "../picture.js";
import { labelText, seconds } from "../wording.js";
import { whoIsActing } from "./uploading.js";

const SHORTEST_S = 0.4;
// The server's preview has its clock, so it is preferred. Of a very long video there is none.
const TOO_LONG = ["limit_exceeded", "request_timeout"];

const picture = new Picture(byId("marker-picture"));
const [form, from, to, action, marked, curtain, error] = ["form", "from", "to", "action", "marked", "curtain", "error"].map((part) =>
  byId(`marker-${part}`),
);
let session;

for (const field of [from, to]) {
  byId(`${field.id}-now`).addEventListener("click", () => {
    field.value = picture.video.currentTime.toFixed(1);
    error.textContent = "";
  });
}
onSubmit(form, () => reporting(error, addStretch));

export async function openMarker(trainingSet, file) {
  await checkIsClip(file);
  const signal = openDialog(byId("marker"));
  session = { trainingSet, file };
  form.reset();
  fill(marked);
  listActions();
  byId("marker-title").textContent = `Mark the actions in ${file.name}`;
  curtain.textContent = "Preparing the playback…";
  await reporting(error, async () => {
    const preview = await requestBlob("preview", { method: "POST", form: { file }, signal })
      .catch((failure) => (TOO_LONG.includes(failure.code) ? file : Promise.reject(failure)))
      .finally(() => signal.aborted || (curtain.textContent = ""));
    if (!(await picture.load(preview, signal))) throw new Error("This browser cannot play this video. Type the times, or split it.");
  });
}

const listActions = () =>
  fill(
    byId("marker-actions"),
    [...session.trainingSet.labels].map((label) => new Option(labelText(label))),
  );

async function addStretch() {
  const { trainingSet, file } = session;
  const [start_s, end_s] = [from.valueAsNumber, to.valueAsNumber];
  if (end_s - start_s < SHORTEST_S) throw new Error(`A stretch must end at least ${SHORTEST_S} s after it starts.`);
  if (start_s >= picture.video.duration) throw new Error(`The video ends at ${seconds(picture.video.duration)}.`);
  const label = trainingSet.addAction(action.value);
  const item = element("li", { class: "chip" }, `${labelText(label)}: ${start_s.toFixed(1)}–${seconds(end_s)}`);
  marked.append(item);
  listActions();
  [from.value, to.value] = [to.value, ""];
  await trainingSet.send({ file, label, subject: whoIsActing(), start_s, end_s }).catch((failure) => {
    item.remove();
    throw failure;
  });
}
