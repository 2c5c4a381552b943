// Starts, follows and cancels a training job.

import { request, requestJson } from "../api.js";
import { byId, fill, onSubmit } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { server } from "../server.js";
import { sleep } from "../tasks.js";
import { count } from "../wording.js";
import { clearReport, showReport } from "./report.js";

const POLL_S = 0.4;
const ADVISED_CLIPS = 3;
const STAGES = { reading: "Reading the clips", extracting: "Studying the motion", fitting: "Learning and testing" };
// The job goes on without this page, so losing touch for a moment is no failure.
const PASSING = ["unreachable", "unavailable", "not_ready", "overloaded"];

const [form, start, method, running, cancel, error, note] = ["form", "start", "method", "running", "cancel", "error", "note"].map(
  (part) => byId(`train-${part}`),
);
let lesson;
let jobPath;

const isActive = ({ status }) => status === "queued" || status === "running";

onSubmit(form, () =>
  reporting(error, async () => {
    const { model, signal } = lesson;
    await follow(() => requestJson(`models/${model}/train`, { method: "POST", json: { method: method.value }, signal }), signal);
  }),
);
cancel.addEventListener("click", () => reporting(error, async () => request(await jobPath, { method: "DELETE" })));

/** `signal` ends the following of this model's jobs, but not the jobs. */
export function switchTraining(model, signal) {
  lesson = { model, signal };
  if (!method.length) fill(method, server.methods.map((name) => new Option(name, name, false, name === server.defaultMethod)));
  error.textContent = note.textContent = "";
  setRunning(false);
  clearReport();
}

/** Picks up where the model was left: a training that still runs, or the last one's result. */
export async function resumeTraining(defaultVersion) {
  const { model, signal } = lesson;
  const jobs = (await requestJson("jobs", { signal })).filter((job) => job.kind === "train" && job.model === model);
  const active = jobs.find(isActive);
  const last = jobs.find(({ status }) => status === "succeeded");
  if (active) {
    reporting(error, () => follow(async () => active, signal));
  } else if (last && defaultVersion) {
    const { result } = await requestJson(`jobs/${last.id}`, { signal });
    showReport({ ...result, is_default: result.model.version === defaultVersion });
  }
}

/** `counts` maps each action to its number of clips. */
export function adviseOn(counts) {
  const total = [...counts.values()].reduce((sum, clips) => sum + clips, 0);
  const short = [...counts].filter(([, clips]) => clips < ADVISED_CLIPS).map(([label]) => `“${label}”`);
  let advice = `Ready: ${count(total, "clip")} of ${count(counts.size, "action")}. Each training makes a new version.`;
  if (short.length) advice = `You can train now, but ${ADVISED_CLIPS} clips of each action work better. Add more of ${new Intl.ListFormat("en").format(short)}.`;
  if (counts.size === 1) advice = "You can train on one action, but a second gives the model something to tell it from.";
  byId("train-advice").textContent = total ? advice : "Add some clips first.";
  start.disabled = !total;
}

async function follow(begin, signal) {
  note.textContent = "";
  showProgress({});
  setRunning(true);
  const begun = begin();
  // A promise, so that Cancel works even before the server has named the job.
  const path = (jobPath = begun.then(({ id }) => `jobs/${id}`));
  let [job] = await Promise.all([begun, path]).catch(stopOn(signal));
  while (isActive(job)) {
    showProgress(job);
    await sleep(POLL_S, signal);
    job = await requestJson(await path, { signal }).catch((failure) => (PASSING.includes(failure.code) ? job : stopOn(signal)(failure)));
  }
  setRunning(false);
  if (job.error) throw new Error(`Training failed. ${job.error.detail}`);
  if (job.status === "cancelled") {
    note.textContent = "Training was cancelled. Your clips are still here.";
    return;
  }
  showReport(job.result);
  announce(`Training is done: version ${job.result.model.version}.`);
  if (form.contains(document.activeElement)) byId("report-title").focus();
}

const stopOn = (signal) => (failure) => {
  if (!signal.aborted) setRunning(false);
  throw failure;
};

function showProgress({ status, progress }) {
  const waiting = status === "queued" ? "Waiting for its turn" : "Starting";
  const stage = `${progress ? (STAGES[progress.stage] ?? "Working") : waiting}…`;
  if (byId("train-stage").textContent !== stage) announce(stage);
  byId("train-stage").textContent = stage;
  if (progress) byId("train-progress").value = progress.fraction;
  else byId("train-progress").removeAttribute("value");
}

function setRunning(isRunning) {
  const hadFocus = (isRunning ? form : running).contains(document.activeElement);
  form.hidden = isRunning;
  running.hidden = !isRunning;
  if (hadFocus) (isRunning ? cancel : start).focus();
}
