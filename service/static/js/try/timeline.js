// One lane per person, with a button for each thing that they did.

import { colourOf } from "../colours.js";
import { byId, element, fill } from "../dom.js";
import { actionName, actionText, actorName, clock, seconds } from "../wording.js";

const root = byId("timeline");
const lanes = byId("lanes");
const TICKS = [0, 0.25, 0.5, 0.75, 1];
// A browser rounds a seek down, which would land just before the segment.
const NUDGE_S = 0.01;
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };
let rows = new Map();
let inView = "";

// The segments are one stop for Tab, and the arrow keys move among them.
lanes.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(STEPS, event.key)) return;
  event.preventDefault();
  const all = [...lanes.querySelectorAll(".segment")];
  const next = all[Math.max(0, Math.min(all.length - 1, all.indexOf(event.target) + STEPS[event.key]))];
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
});
lanes.addEventListener("focusin", ({ target }) => {
  if (target.matches(".segment")) for (const each of lanes.querySelectorAll(".segment")) each.tabIndex = each === target ? 0 : -1;
});

export function clearTimeline() {
  root.hidden = true;
}

/** The lanes of `actors`, who are in the picture now, stand out and are scrolled to. */
export function movePlayhead(share, actors) {
  root.style.setProperty("--playhead", Math.min(share, 1));
  if (inView === actors.join()) return;
  inView = actors.join();
  for (const [actor, row] of rows) row.classList.toggle("present", actors.includes(actor));
  const first = lanes.querySelector(".present");
  if (first && !lanes.matches(":hover, :has(:focus-visible)")) lanes.scrollTop = first.offsetTop;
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
        tabindex: -1,
        title: description,
        "aria-label": description,
        "--colour": colourOf(segment.label),
        "--from": segment.start_s / duration_s,
        "--length": (segment.end_s - segment.start_s) / duration_s,
        // A key's click has no place, and `detail` counts only a pointer's.
        click: ({ detail }) => detail || seek(segment.start_s + NUDGE_S),
      },
      actionName(segment),
    );
  };
  const seekToPointer = ({ detail, clientX, currentTarget: lane }) => {
    if (detail) seek((duration_s * (clientX - lane.getBoundingClientRect().left)) / lane.clientWidth);
  };
  const row = (actor, own) =>
    element("div", {}, element("span", {}, actorName(actor)), element("div", { class: "lane", click: seekToPointer }, own.map(button)));
  const byActor = [...Map.groupBy(segments, ({ actor }) => actor)].sort(([a], [b]) => a - b);
  rows = new Map(byActor.map(([actor, own]) => [actor, row(actor, own)]));
  inView = "";
  fill(lanes, [...rows.values()]);
  fill(
    byId("axis"),
    TICKS.map((share) => element("span", {}, time(share * duration_s))),
  );
  lanes.querySelector(".segment")?.setAttribute("tabindex", 0);
  root.hidden = !rows.size;
}
