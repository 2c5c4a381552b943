// Plays the clip, and keeps its boxes and the timeline's playhead in step.

import { requestBlob } from "../api.js";
import { byId } from "../dom.js";
import { Picture } from "../picture.js";
import { clearTimeline, drawTimeline, movePlayhead } from "./timeline.js";

const picture = new Picture(byId("player"));
const { video } = picture;
const curtain = byId("player-curtain");
// Sound often outlasts the picture by a few hundredths of a second.
const SAME_LENGTH_S = 0.1;
const SAME_SHAPE = 0.02;

export const pause = () => video.pause();

export function seek(time_s) {
  video.currentTime = time_s;
}

/** Play the file itself if the browser sees in it what the server saw, and otherwise the server's preview. */
export async function loadClip(file, decoded, signal) {
  clearTimeline();
  picture.drawBoxes([]);
  video.autoplay = !byId("try").hidden && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  setCurtain("Preparing the playback…");
  if (!(await picture.load(file, signal)) || !agreesWith(decoded)) return loadPreview(file, signal);
  setCurtain("");
  // Some files fail only once they are decoded.
  video.addEventListener("error", () => loadPreview(file, signal), { signal, once: true });
}

/** A picture that starts late, or that the browser turns or stretches differently, would put the boxes elsewhere. */
const agreesWith = ({ width, height, duration_s }) =>
  Math.abs(video.duration - duration_s) < SAME_LENGTH_S &&
  Math.abs((video.videoWidth * height) / (video.videoHeight * width) - 1) < SAME_SHAPE;

async function loadPreview(file, signal) {
  setCurtain("Preparing the playback…");
  try {
    const playable = await picture.load(await requestBlob("preview", { method: "POST", form: { file }, signal }), signal);
    setCurtain(playable ? "" : "This browser cannot play H.264 video. The result is complete without it.");
  } catch (error) {
    if (!signal.aborted) setCurtain(`There is no playback, but the result is complete. ${error.message}`);
  }
}

function setCurtain(text) {
  curtain.textContent = text;
  byId("player").classList.toggle("veiled", Boolean(text));
}

export function followTimeline(timeline, signal) {
  let frame;
  const draw = () => {
    cancelAnimationFrame(frame);
    if (signal.aborted) return;
    const time_s = video.currentTime;
    const current = timeline.segments.filter((each) => each.boxes.length && each.start_s <= time_s && time_s < each.end_s);
    picture.drawBoxes(
      current.map((segment) => ({ ...segment, box: boxAt(segment.boxes, time_s) })),
      timeline.video,
    );
    movePlayhead(
      time_s / timeline.video.duration_s,
      current.map(({ actor }) => actor),
    );
    if (!video.paused) frame = requestAnimationFrame(draw);
  };
  drawTimeline(timeline, seek);
  for (const type of ["play", "seeking", "loadeddata"]) video.addEventListener(type, draw, { signal });
  draw();
}

/** A timeline has about five boxes a second, and the screen needs sixty. */
function boxAt(boxes, time_s) {
  const next = boxes.findIndex((box) => box.time_s > time_s);
  if (next <= 0) return boxes.at(next);
  const [before, after] = [boxes[next - 1], boxes[next]];
  return between(before, after, (time_s - before.time_s) / (after.time_s - before.time_s));
}

/** Works on every number, however deep. What only `before` has stays as it is. */
function between(before, after, share) {
  if (typeof before === "number") return before + share * ((after ?? before) - before);
  if (!before || typeof before !== "object") return before;
  return Object.fromEntries(Object.entries(before).map(([name, value]) => [name, between(value, after?.[name], share)]));
}
