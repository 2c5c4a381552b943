// The list of actions that have started, newest first.

import { colourOf } from "../colours.js";
import { byId, element, fill } from "../dom.js";
import { actionName, actorName, clock, seconds } from "../wording.js";

const MAX_EVENTS = 100;
const list = byId("events");
// For each actor in mid-action, where its length will go.
const running = new Map();

export function clearEvents() {
  fill(list);
  running.clear();
  byId("events-empty").hidden = false;
}

export function startEvent(event) {
  const length = element("span", { class: "figure hint" }, "now");
  running.set(event.actor, length);
  list.prepend(
    element(
      "li",
      { "--colour": colourOf(event.label) },
      element("strong", { class: "clipped grow" }, actionName(event)),
      element("span", { class: "hint" }, `${actorName(event.actor)} · ${clock(event.start_s)}`),
      length,
    ),
  );
  list.children[MAX_EVENTS]?.remove();
  byId("events-empty").hidden = true;
}

export function endEvent({ actor, start_s, end_s }) {
  running.get(actor)?.replaceChildren(seconds(end_s - start_s));
  running.delete(actor);
}

/** A broken stream never says how its last actions ended. */
export function abandonEvents() {
  for (const length of running.values()) length.textContent = "";
  running.clear();
}
