// The list of actions that have started, newest first.

import { colourOf } from "../colours.js";
import { byId, element } from "../dom.js";
import { actionName, actorName, seconds } from "../wording.js";

const MAX_EVENTS = 100;
const list = byId("events");

/** Lists one stream's actions. Each stream has its own clock and its own numbers for people. */
export class StreamEvents {
  // For each actor in mid-action, where its count and length will go.
  #running = new Map();

  start(event) {
    const length = element("span", { class: "figure hint" }, "now");
    const name = element("strong", { class: "clipped grow" }, event.label);
    this.#running.set(event.actor, { name, length });
    // A frame's time counts from the page's loading.
    const time = new Date(Date.now() - performance.now() + 1000 * event.start_s).toLocaleTimeString();
    add({ "--colour": colourOf(event.label) }, name, element("span", { class: "hint" }, `${actorName(event.actor)} · ${time}`), length);
  }

  end(event) {
    const { name, length } = this.#running.get(event.actor) ?? {};
    name?.replaceChildren(actionName(event));
    length?.replaceChildren(seconds(event.end_s - event.start_s));
    this.#running.delete(event.actor);
  }

  /** A broken stream never says how its last actions ended. */
  abandon() {
    for (const { length } of this.#running.values()) length.textContent = "";
  }
}

/** Without this, a time when nobody looked would pass for one when nothing happened. */
export function noteGap(cause) {
  if (list.firstChild?.title === cause) return;
  add({ class: "gap hint", title: cause }, `Not watching from ${new Date().toLocaleTimeString()}: ${cause}`);
}

function add(attributes, ...parts) {
  list.prepend(element("li", attributes, ...parts));
  list.children[MAX_EVENTS]?.remove();
  byId("events-empty").hidden = true;
}
