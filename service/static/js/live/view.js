// Live: the webcam, with what each person is doing.

import { cameraObstacle, openCamera } from "../camera.js";
import { byId } from "../dom.js";
import { reporting } from "../feedback.js";
import { ModelPicker } from "../model-picker.js";
import { Picture } from "../picture.js";
import { Latest } from "../tasks.js";
import { percent, versionName } from "../wording.js";
import { abandonEvents, clearEvents, endEvent, startEvent } from "./events.js";
import { streamFrames } from "./stream.js";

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
  error.textContent = "";
  await picker.refresh(model, signal);
}

function start() {
  const signal = (current = sessions.begin());
  signal.addEventListener("abort", () => setOn(false));
  setOn(true);
  clearEvents();
  return reporting(error, async () => {
    try {
      const [track] = (await openCamera(picture.video, signal)).getTracks();
      track.addEventListener("ended", () => {
        sessions.cancel();
        error.textContent = "The camera has stopped. Check its connection, and start it again.";
      });
      byId("live-curtain").hidden = true;
      status.textContent = "Connecting…";
      await streamFrames(picture.video, picker.value, signal, (message) => signal === current && receive(message));
    } finally {
      if (signal === current) {
        sessions.cancel();
        abandonEvents();
      }
    }
  });
}

function receive(message) {
  if (message.type === "start") startEvent(message);
  if (message.type === "end") endEvent(message);
  if (!isOn) return;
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
    const labels = new Set(known.map(({ label }) => label));
    return [[...labels].join(", "), `${known.map(({ confidence }) => percent(confidence)).join(", ")} confident.`, true];
  }
  return actors.length
    ? ["Unknown action", "Something moves, but it is not clearly an action that this model knows."]
    : ["No motion", "Nobody is moving. Do an action for a second or two."];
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
