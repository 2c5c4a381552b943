// Try: one clip in, and its verdict, timeline and explanation out.

import { requestBlob, requestJson } from "../api.js";
import { byId } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { acceptFiles } from "../file-intake.js";
import { ModelPicker } from "../model-picker.js";
import { Latest, temporaryUrl } from "../tasks.js";
import { SAMPLE, showCurl } from "./curl.js";
import { followTimeline, loadClip, pause } from "./player.js";
import { showVerdict } from "./verdict.js";

const picker = new ModelPicker(byId("try-model"), byId("try-knows"), () => clip && analyse(clip));
const analysis = new Latest();
let clip;

acceptFiles({ zone: byId("try"), button: byId("try-choose") }, ([file]) => analyse({ file }));
byId("try-sample").addEventListener("click", () =>
  reporting(byId("try-error"), async () => {
    await analyse({ file: new File([await requestBlob(SAMPLE)], "sample.mp4"), isSample: true });
  }),
);
byId("try-cancel").addEventListener("click", () => {
  analysis.cancel();
  byId("try-busy").hidden = true;
  byId("try-choose").focus();
  announce("Cancelled.");
});

export async function enterTry(model, signal) {
  signal.addEventListener("abort", pause);
  const before = picker.value;
  const listed = picker.refresh(model, signal);
  if (clip && picker.value !== before) analyse(clip);
  await listed;
}

function analyse(chosen) {
  const { file } = (clip = chosen);
  const signal = analysis.begin();
  const upload = (model) => ({ method: "POST", query: { model }, form: { file }, signal });
  byId("try").classList.add("has-clip");
  byId("try-name").textContent = file.name;
  byId("try-hint").textContent = "Drop another video to replace it.";
  byId("try-result").hidden = true;
  byId("try-busy").hidden = false;
  announce(`Recognising ${file.name}.`);
  return reporting(byId("try-error"), async () => {
    const recognition = await requestJson("recognize", upload(picker.value)).finally(() => {
      if (!signal.aborted) byId("try-busy").hidden = true;
    });
    picker.answeredBy(recognition.model);
    showVerdict(recognition);
    showCurl(chosen, picker.value);
    loadClip(file, signal);
    byId("try-result").hidden = false;
    // By number, so that a promotion meanwhile cannot mix two versions' answers.
    const again = upload(`${recognition.model.name}:${recognition.model.version}`);
    await Promise.all([showTimeline(again), showExplanation(again, recognition)]);
  });
}

function showTimeline(upload) {
  return whileWaiting(byId("timeline-note"), "Following each person…", upload.signal, async () => {
    const timeline = await requestJson("timeline", upload);
    followTimeline(timeline, upload.signal);
    return timeline.segments.length ? "" : "Nobody moves for long enough to appear here.";
  });
}

function showExplanation(upload, { status }) {
  const link = byId("explanation-link");
  link.hidden = true;
  byId("explanation").hidden = status === "no_motion";
  if (status === "no_motion") return;
  return whileWaiting(byId("explanation-note"), "Drawing…", upload.signal, async () => {
    link.href = link.firstElementChild.src = temporaryUrl(await requestBlob("explain", upload), upload.signal);
    link.hidden = false;
    return "";
  });
}

/** `note` shows `text`, then what `work` returns or why it failed. The verdict stands either way. */
async function whileWaiting(note, text, signal, work) {
  note.textContent = text;
  const outcome = await work().catch((error) => error.message);
  if (!signal.aborted) note.textContent = outcome;
}
