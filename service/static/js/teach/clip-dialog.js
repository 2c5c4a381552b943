// Plays a stored clip, and moves it to another action or person.

import { requestBlob } from "../api.js";
import { byId, fill, onSubmit, openDialog } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { Picture } from "../picture.js";
import { labelText } from "../wording.js";

const picture = new Picture(byId("preview-picture"));
const [form, action, subject, error] = ["form", "action", "subject", "error"].map((part) => byId(`preview-${part}`));
let shown;

onSubmit(form, () =>
  reporting(error, async () => {
    const { trainingSet, clip } = shown;
    await trainingSet.refile(clip, { label: action.value, subject: subject.value.trim() || null });
    byId("preview").close();
    announce(`${clip.filename} is now under ${labelText(action.value)}.`);
  }),
);

export function openClip(trainingSet, clip) {
  const signal = openDialog(byId("preview"));
  shown = { trainingSet, clip };
  byId("preview-title").textContent = clip.filename;
  fill(
    action,
    [...trainingSet.labels].map((label) => new Option(labelText(label), label, false, label === clip.label)),
  );
  subject.value = clip.subject ?? "";
  return reporting(error, async () => {
    const playable = await picture.load(await requestBlob(`${trainingSet.path}/${clip.id}/preview`, { signal }), signal);
    if (!playable) throw new Error("This browser cannot play H.264 video. The server can still learn from the clip.");
  });
}
