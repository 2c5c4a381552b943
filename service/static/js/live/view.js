// Live: the webcam, with what each person is doing.

import { cameraObstacle, openCamera } from "../camera.js";
import { checkConnection } from "../connection.js";
import { byId } from "../dom.js";
import { reporting } from "../feedback.js";
import { ModelPicker } from "../model-picker.js";
import { Picture } from "../picture.js";
import { Latest, sleep } from "../tasks.js";
import { actionName, percent, versionName } from "../wording.js";
import { noteGap, StreamEvents } from "./events.js";
import { streamFrames } from "./stream.js";

const RETRY_S = 1;

const picture = new Picture(byId("live-picture"));
const picker = new ModelPicker(byId("live-model"), byId("live-knows"), () => isOn && start());
const [toggle, status, error] = ["toggle", "status", "error"].map((part) => byId(`live-${part}`));
const sessions = new Latest();
let current;
let isOn = false;

toggle.addEventListener("click", () => (isOn ? sessions.cancel() : start()));
byId("live-mirror").addEventListener("change", ({ target }) => byId("live-picture").classList.toggle("mirrored", target.checked));

export async function enterLive(model, signal) {
  signal.addEventListener("abort", () => sessions.cancel());
  byId("live-obstacle").textContent = cameraObstacle();
  toggle.disabled = Boolean(cameraObstacle());
  await picker.refresh(model, signal);
}

function start() {
  const signal = (current = sessions.begin());
  signal.addEventListener("abort", () => setOn(false));
  setOn(true);
  return reporting(error, async () => {
    try {
      const [track] = (await openCamera(picture.video, signal)).getTracks();
      track.addEventListener("ended", () => {
        sessions.cancel();
        error.textContent = "The camera has stopped. Check its connection, and start it again.";
      });
      byId("live-curtain").hidden = true;
      status.textContent = "Connecting…";
      while (!signal.aborted) await (document.hidden ? pauseWhileHidden(signal) : watch(signal));
    } finally {
      if (signal === current) sessions.cancel();
    }
  });
}

/** One stream, until the tab is hidden or the connection breaks. */
async function watch(session) {
  const [events, shown] = [new StreamEvents(), new AbortController()];
  const signal = AbortSignal.any([session, shown.signal]);
  document.addEventListener("visibilitychange", () => shown.abort(), { signal });
  try {
    await streamFrames(picture.video, picker.value, signal, (message) => {
      if (message.type === "start") events.start(message);
      else if (message.type === "end") events.end(message);
      else if (!signal.aborted) show(message);
    });
  } catch (failure) {
    if (!failure.isPassing && failure.code !== "stream_idle") throw failure;
    interrupt("Not watching", `${failure.message} Reconnecting…`, "no connection");
    checkConnection();
    await sleep(RETRY_S, session);
  } finally {
    shown.abort();
    events.abandon();
  }
}

/** A hidden tab's timers run once a second, which is too seldom to see an action. */
async function pauseWhileHidden(signal) {
  interrupt("Paused", "Watching goes on when this tab is in view again.", "the tab was hidden");
  document.title = `Paused · ${document.title}`;
  await new Promise((resolve) => {
    document.addEventListener("visibilitychange", resolve, { once: true });
    signal.addEventListener("abort", resolve);
  });
  document.title = document.title.replace("Paused · ", "");
}

function interrupt(headline, detail, cause) {
  picture.drawBoxes([]);
  showNow(headline, detail);
  status.textContent = `${headline}.`;
  noteGap(cause);
}

function show(message) {
  if (message.type === "ready") {
    picker.answeredBy(message.model);
    status.textContent = `Watching with ${versionName(message.model)}.`;
  }
  if (message.type === "actors") {
    picture.drawBoxes(message.actors, message);
    showNow(...describe(message.actors));
  }
}

function describe(actors) {
  const known = actors.filter(({ label }) => label !== null);
  if (known.length) {
    const labels = new Set(known.map(actionName));
    return [[...labels].join(", "), `${known.map(({ confidence }) => percent(confidence)).join(", ")} confident.`, true];
  }
  return actors.length
    ? ["Unknown action", "This is not clearly an action that this model knows."]
    : ["No motion", "Step into view, and do an action for a second or two."];
}

function showNow(headline, detail = "", recognized = false) {
  byId("live-now").textContent = headline;
  byId("live-now").classList.toggle("quiet", !recognized);
  byId("live-detail").textContent = detail;
}

function setOn(value) {
  isOn = value;
  toggle.textContent = value ? "Stop the camera" : "Start the camera";
  toggle.classList.toggle("primary", !value);
  status.textContent = value ? "Waiting for the camera…" : "";
  byId("live-curtain").hidden = false;
  picture.drawBoxes([]);
  showNow(value ? "Starting…" : "Camera off");
}
