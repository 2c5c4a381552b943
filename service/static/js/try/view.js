// Try: one clip in, and its verdict, timeline and explanation out.

import { requestBlob, requestJson } from "../api.js";
import { connection } from "../connection.js";
import { byId } from "../dom.js";
import { announce, reporting, showError } from "../feedback.js";
import { acceptDrops, checkIsClip, chooseFiles } from "../file-intake.js";
import { ModelPicker } from "../model-picker.js";
import { Latest, temporaryUrl } from "../tasks.js";
import { SAMPLE, showCurl } from "./curl.js";
import { followTimeline, loadClip, pause } from "./player.js";
import { showVerdict } from "./verdict.js";

const picker = new ModelPicker(byId("try-model"), byId("try-knows"), () => clip && analyse(clip));
const analysis = new Latest();
let clip;
let answeredBy;

acceptDrops(byId("try"), take);
chooseFiles(byId("try-choose"), take);
byId("try-sample").addEventListener("click", () => analyse({ isSample: true }));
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
  if (answeredBy && picker.hasMovedFrom(answeredBy)) analyse(clip);
}

function take(chosen) {
  const files = chosen.filter(({ folders }) => !folders.length).map(({ file }) => file);
  if (files.length) analyse({ file: files[0], hadCompany: chosen.length > 1 });
  else showError(byId("try-error"), new Error("That is a folder. Drop one video here, or drop the folder on Teach to learn from it."));
}

function analyse(chosen) {
  const signal = analysis.begin();
  const name = chosen.file?.name ?? "sample.mp4";
  const upload = (model) => ({ method: "POST", query: { model }, form: { file: chosen.file }, signal });
  const recognize = async () => {
    chosen.file ??= new File([await requestBlob(SAMPLE, { signal })], name);
    await checkIsClip(chosen.file).finally(() => signal.throwIfAborted());
    return requestJson("recognize", upload(picker.value));
  };
  [clip, answeredBy] = [chosen, null];
  byId("try").classList.add("has-clip");
  byId("try-name").textContent = name;
  byId("try-hint").textContent =
    `${chosen.hadCompany ? "Try takes one video at a time, so this is the first of those. " : ""}Drop another video to replace it.`;
  byId("try-result").hidden = true;
  byId("try-busy").hidden = false;
  announce(`Recognising ${name}.`);
  return reporting(byId("try-error"), async () => {
    const recognition = await recognize()
      .catch((error) => {
        if (error.isUnreachable) connection.addEventListener("back", () => analyse(chosen), { signal });
        throw error;
      })
      .finally(() => {
        if (!signal.aborted) byId("try-busy").hidden = true;
      });
    answeredBy = recognition.model;
    picker.answeredBy(answeredBy);
    showVerdict(recognition);
    showCurl(chosen, picker.value);
    byId("try-result").hidden = false;
    // By number, so that a promotion meanwhile cannot mix two versions' answers.
    const again = upload(`${answeredBy.name}:${answeredBy.version}`);
    await Promise.all([loadClip(chosen.file, recognition.video, signal), showTimeline(again), showExplanation(again, recognition)]);
  });
}

function showTimeline(upload) {
  return whileWaiting(byId("timeline-note"), "Following each person…", upload.signal, async () => {
    const timeline = await requestJson("timeline", { ...upload, query: { ...upload.query, keypoints: true } });
    followTimeline(timeline, upload.signal);
    return timeline.segments.length ? "" : "Nobody acts for long enough to appear here.";
  });
}

function showExplanation(upload, { best_match }) {
  const link = byId("explanation-link");
  link.hidden = true;
  byId("explanation").hidden = best_match === null;
  if (best_match === null) return;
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
