// One lane per person, with a button for each thing that they did.

import { colourOf } from "../colours.js";
import { byId, element, fill } from "../dom.js";
import { actionName, actionText, actorName, clock, seconds } from "../wording.js";

const root = byId("timeline");
const TICKS = [0, 0.25, 0.5, 0.75, 1];
// A browser rounds a seek down, which would land just before the segment.
const NUDGE_S = 0.01;

export const clearTimeline = () => fill(root);

export function movePlayhead(share) {
  root.style.setProperty("--playhead", Math.min(share, 1));
}

export function drawTimeline({ segments, video: { duration_s } }, seek) {
  const time = duration_s < 60 ? seconds : clock;
  const button = (segment) => {
    const description = `${actorName(segment.actor)}: ${actionText(segment)}, ${time(segment.start_s)} to ${time(segment.end_s)}`;
    return element(
      "button",
      {
        type: "button",
        class: "segment",
        title: description,
        "aria-label": description,
        "--colour": colourOf(segment.label),
        "--from": segment.start_s / duration_s,
        "--length": (segment.end_s - segment.start_s) / duration_s,
        click: () => seek(segment.start_s + NUDGE_S),
      },
      actionName(segment),
    );
  };
  const seekToPointer = ({ target, currentTarget: lane, offsetX }) => {
    if (target === lane) seek((duration_s * offsetX) / lane.clientWidth);
  };
  const lanes = [...Map.groupBy(segments, ({ actor }) => actor)].sort(([a], [b]) => a - b).flatMap(([actor, own]) => [
    element("span", {}, actorName(actor)),
    element("div", { class: "lane", click: seekToPointer }, own.map(button)),
  ]);
  const ticks = TICKS.map((share) => element("span", {}, time(share * duration_s)));
  movePlayhead(0);
  fill(root, lanes, lanes.length && element("div", { class: "axis", "aria-hidden": true }, ticks));
}
