// Plays the clip, and keeps its boxes and the timeline's playhead in step.

import { byId } from "../dom.js";
import { Picture } from "../picture.js";
import { temporaryUrl } from "../tasks.js";
import { clearTimeline, drawTimeline, movePlayhead } from "./timeline.js";

const picture = new Picture(byId("player"));
const { video } = picture;

export const pause = () => video.pause();

export function loadClip(file, signal) {
  const setPlayable = (playable) => {
    video.hidden = !playable;
    byId("unplayable").hidden = playable;
    picture.drawBoxes([]);
  };
  setPlayable(true);
  clearTimeline();
  video.autoplay = !byId("try").hidden && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  picture.load(temporaryUrl(file, signal), signal, () => setPlayable(false));
}

export function followTimeline(timeline, signal) {
  let frame;
  const draw = () => {
    cancelAnimationFrame(frame);
    if (signal.aborted || video.hidden) return;
    const time_s = video.currentTime;
    const current = timeline.segments.filter((each) => each.boxes.length && each.start_s <= time_s && time_s < each.end_s);
    picture.drawBoxes(current.map((segment) => ({ ...segment, box: boxAt(segment.boxes, time_s) })), timeline.video);
    movePlayhead(time_s / timeline.video.duration_s);
    if (!video.paused) frame = requestAnimationFrame(draw);
  };
  drawTimeline(timeline, (time_s) => (video.currentTime = time_s));
  for (const type of ["play", "seeking"]) video.addEventListener(type, draw, { signal });
  draw();
}

/** A timeline has about five boxes a second, and the screen needs sixty. */
function boxAt(boxes, time_s) {
  const next = boxes.findIndex((box) => box.time_s > time_s);
  if (next <= 0) return boxes.at(next);
  const [before, after] = [boxes[next - 1], boxes[next]];
  const share = (time_s - before.time_s) / (after.time_s - before.time_s);
  return Object.fromEntries(Object.entries(before).map(([side, value]) => [side, value + share * (after[side] - value)]));
}
