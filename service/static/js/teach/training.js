// Starts, follows and cancels a training job.

import { request, requestJson } from "../api.js";
import { connection } from "../connection.js";
import { byId, onSubmit } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { Latest, sleep } from "../tasks.js";
import { count, quotedList } from "../wording.js";
import { trainingOptions } from "./recipe.js";
import { clearReport, showReport, showStoredReport } from "./report.js";

const POLL_S = 0.4;
const ADVISED_CLIPS = 3;
const STAGES = {
  reading: "Reading the clips",
  extracting: "Studying the motion",
  fitting: "Learning and testing",
  watching: "Testing on whole videos",
};
const OUT_OF_TOUCH = "The server is not answering, so the training may have stopped";

const [form, start, running, cancel, error, note, forget] = ["form", "start", "running", "cancel", "error", "note", "forget"].map((part) =>
  byId(`train-${part}`),
);
const waiting = new Latest();
let opened;
let jobPath;

const isActive = ({ status }) => status === "queued" || status === "running";

onSubmit(form, () => train());
forget.addEventListener("click", () => train({ examples_only: true }));
cancel.addEventListener("click", () =>
  reporting(error, async () => (jobPath ? request(await jobPath, { method: "DELETE" }) : waiting.cancel())),
);
connection.addEventListener("lost", () => running.hidden || showStage(OUT_OF_TOUCH));

/** `signal` ends the following of this training set's jobs, but not the jobs. */
export function switchTraining(trainingSet, signal) {
  opened = { trainingSet, signal, hasBegun: false };
  note.textContent = "";
  forget.hidden = true;
  setRunning(false);
  clearReport();
  advise();
  trainingSet.addEventListener("change", advise, { signal });
}

/** Picks up where the stored `model` was left: a training that runs or went wrong, or the newest version's result. */
export async function resumeTraining(model) {
  const { trainingSet, signal } = opened;
  const [job] = await trainingsOf(trainingSet, signal);
  const newest = model?.versions.findLast(({ damage }) => !damage);
  const isLatest = job && !(new Date(newest?.created_at) > new Date(job.finished_at ?? Date.now()));
  if (opened.hasBegun) return;
  if (isLatest && (isActive(job) || job.error)) {
    occupy(() => follow(Promise.resolve(job), signal));
  } else if (newest) {
    const result = job?.status === "succeeded" && (await requestJson(`jobs/${job.id}`, { signal })).result;
    const manifest = await requestJson(`models/${model.name}/versions/${newest.version}`, { signal });
    const isDefault = newest.version === model.aliases.default;
    if (opened.hasBegun) return;
    // Only the job names the misread clips, and it expires.
    if (result?.model?.version === newest.version) showReport({ ...result, is_default: isDefault });
    else showStoredReport(manifest, isDefault);
  }
}

const trainingsOf = async ({ name }, signal) =>
  (await requestJson("jobs", { signal })).filter(({ kind, model }) => kind === "train" && model === name);

function advise() {
  const { trainingSet } = opened;
  const clips = trainingSet.inState("stored", "waiting");
  const short = [...trainingSet.labels].filter((label) => clips.filter((clip) => clip.label === label).length < ADVISED_CLIPS);
  let advice = `Ready: ${count(clips.length, "clip")} of ${count(trainingSet.labels.size, "action")}. Each training makes a new version.`;
  if (short.length) advice = `${ADVISED_CLIPS} clips of each action work better than fewer. Add more of ${quotedList(short)} if you can.`;
  if (trainingSet.labels.size === 1) advice = "You can train on one action. With a second, the model can also be tested.";
  byId("train-advice").textContent = clips.length ? advice : trainingSet.isLoaded ? "Add some clips first." : "";
  start.disabled = !clips.length;
  // Changing the clips is the remedy for most of what a training is refused for.
  const contents = [clips.length, trainingSet.unsaved.length, ...trainingSet.labels].join();
  if (trainingSet.isLoaded && contents !== opened.contents) {
    opened.contents = contents;
    error.textContent = "";
    forget.hidden = true;
  }
}

function train(options) {
  const { trainingSet, signal } = opened;
  return occupy(async () => {
    const wanted = AbortSignal.any([signal, waiting.begin()]);
    jobPath = null;
    showStage(trainingSet.inState("waiting").length ? "Waiting for the uploads to finish" : "Starting");
    await new Promise((resolve, reject) => {
      wanted.addEventListener("abort", () => reject(wanted.reason));
      trainingSet.settled().then(resolve, reject);
    });
    const begun = requestJson(`models/${trainingSet.name}/train`, {
      method: "POST",
      json: { ...trainingOptions(trainingSet.name), ...options },
      signal,
    });
    await follow(begun, signal);
  });
}

/** Show progress in place of the form for as long as `work` takes. */
function occupy(work) {
  const { signal } = Object.assign(opened, { hasBegun: true });
  note.textContent = "";
  forget.hidden = true;
  setRunning(true);
  return reporting(error, async () => {
    try {
      await work();
    } catch (failure) {
      if (failure.code !== "missing_clips") throw failure;
      forget.hidden = false;
      throw new Error(
        "This model also learned from clips that are not on this page, and that the server cannot find. A new version would forget what they taught. Add them here, or train without them.",
      );
    } finally {
      if (!signal.aborted) setRunning(false);
    }
  });
}

async function follow(begun, signal) {
  // A promise, so that Cancel works even before the server has named the job.
  const path = (jobPath = begun.then(({ id }) => `jobs/${id}`));
  let [job] = await Promise.all([begun, path]);
  // An earlier version's figures would pass for this training's.
  clearReport();
  showProgress(job);
  while (isActive(job)) {
    await sleep(POLL_S, signal);
    try {
      showProgress((job = await requestJson(await path, { signal })));
    } catch (failure) {
      // The job may go on without this page.
      if (!failure.isPassing) throw failure;
      showStage(OUT_OF_TOUCH);
    }
  }
  if (job.status === "interrupted")
    throw new Error("The server stopped during the last training, so that made no new version. Your clips are still here: train again.");
  if (job.error) throw Object.assign(new Error(`The last training failed. ${job.error.detail}`), { code: job.error.code });
  if (job.status === "cancelled") {
    note.textContent = "Training was cancelled. Your clips are still here.";
    return;
  }
  showReport(job.result);
  announce(`Training is done: version ${job.result.model.version}.`);
  if (running.contains(document.activeElement)) byId("report-title").focus();
}

function showProgress({ status, progress }) {
  if (progress) showStage(STAGES[progress.stage] ?? "Working", progress.fraction);
  else showStage(status === "queued" ? "Waiting for its turn" : "Starting");
}

function showStage(stage, fraction) {
  if (byId("train-stage").textContent !== `${stage}…`) announce(stage);
  byId("train-stage").textContent = `${stage}…`;
  if (fraction === undefined) byId("train-progress").removeAttribute("value");
  else byId("train-progress").value = fraction;
}

function setRunning(isRunning) {
  const hadFocus = (isRunning ? form : running).contains(document.activeElement);
  form.hidden = isRunning;
  running.hidden = !isRunning;
  if (hadFocus) (isRunning ? cancel : start).focus();
}
