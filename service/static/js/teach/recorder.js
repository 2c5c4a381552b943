// Records clips from the webcam, several in a row so that nobody has to walk back to the keyboard.

import { openCamera } from "../camera.js";
import { byId, onSubmit, openDialog } from "../dom.js";
import { reporting } from "../feedback.js";
import { Picture } from "../picture.js";
import { Latest, sleep } from "../tasks.js";
import { count } from "../wording.js";

const { video } = new Picture(byId("recorder-picture"));
const [form, start, cue, status, error] = ["form", "start", "cue", "status", "error"].map((part) => byId(`recorder-${part}`));
const series = new Latest();
let session;
let recording = false;

onSubmit(form, () => (recording ? series.cancel() : reporting(error, recordSeries)));

/** `save` is given each clip as a file, and resolves to `failed` if it keeps the clip to send again. */
export function openRecorder(label, save) {
  const signal = openDialog(byId("recorder"));
  signal.addEventListener("abort", () => series.cancel());
  byId("recorder-title").textContent = `Record “${label}”`;
  status.textContent = "Waiting for the camera…";
  start.disabled = true;
  return reporting(error, async () => {
    const stream = await openCamera(video, signal).finally(() => (status.textContent = ""));
    session = { stream, save, saved: 0, failed: 0 };
    status.textContent = "Step back until the whole action is in view. Repeat it for as long as the red sign shows.";
    start.disabled = false;
    start.focus();
  });
}

async function recordSeries() {
  const signal = series.begin();
  const current = session;
  const { countdown, seconds, takes } = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, Number(value)]));
  setRecording(true);
  try {
    for (let take = 1; take <= takes; take++) {
      status.textContent = `Clip ${take} of ${takes}.`;
      for (let left = countdown; left > 0; left--) {
        showCue(left, "counting");
        await sleep(1, signal);
      }
      showCue("Recording", "recording");
      const file = await record(current.stream, seconds, signal);
      showCue("Saving…");
      current[(await current.save(file)) === "failed" ? "failed" : "saved"] += 1;
    }
  } finally {
    showCue("");
    setRecording(false);
    const kept = current.failed ? ` ${current.failed} could not be uploaded, and can be retried from the action’s list.` : "";
    status.textContent = `${count(current.saved, "clip")} saved.${kept} Record more, or close this to go on.`;
  }
}

async function record(stream, seconds, signal) {
  if (!stream.active) throw new Error("The camera has stopped. Check its connection, then close this and record again.");
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  await sleep(seconds, signal).finally(() => recorder.stop());
  const data = await recorded;
  const time = new Date().toTimeString().slice(0, 8).replaceAll(":", "-");
  return new File([data], `camera-${time}.${data.type.includes("mp4") ? "mp4" : "webm"}`);
}

function showCue(text, state = "") {
  cue.textContent = text;
  cue.dataset.state = state;
}

function setRecording(value) {
  recording = value;
  start.textContent = value ? "Stop recording" : "Start recording";
}
