// Alerts: the cameras' events, newest first, and the way from a wrong one to a better model.

import { addressOf, readAddress } from "../address.js";
import { requestJson } from "../api.js";
import { arrange, byId, element, fill } from "../dom.js";
import { announce, keepDoing, reporting } from "../feedback.js";
import { Latest } from "../tasks.js";
import { BACKGROUND, count } from "../wording.js";
import { alertCard } from "./card.js";

const POLL_S = 2;
const PAGE = 24;
const filters = { camera: byId("alerts-camera"), label: byId("alerts-label") };
const [list, older, error] = ["list", "older", "error"].map((part) => byId(`alerts-${part}`));
const listing = new Latest();
let shown;
let models = [];
let hasCameras = false;

const wanted = () => ({ camera: filters.camera.value, label: filters.label.value });

for (const select of Object.values(filters)) {
  select.addEventListener("change", () => {
    history.replaceState(null, "", addressOf("alerts", null, wanted()));
    follow();
  });
}
older.addEventListener("click", () => reporting(error, () => fetchPage(shown, shown.next)));

export async function enterAlerts(_, signal) {
  signal.addEventListener("abort", () => listing.cancel());
  for (const [name, select] of Object.entries(filters)) {
    const value = readAddress().query.get(name) ?? "";
    offer(select, [value]);
    select.value = value;
  }
  let cameras;
  [cameras, models] = await Promise.all([requestJson("cameras", { signal }), requestJson("models", { signal })]);
  hasCameras = cameras.length > 0;
  offer(
    filters.camera,
    cameras.map(({ name }) => name),
  );
  offer(
    filters.label,
    cameras.flatMap(({ model }) => labelsOf(model)),
  );
  follow();
}

const labelsOf = (model) =>
  (models.find(({ name }) => name === model?.name)?.versions.find(({ version }) => version === model.version)?.labels ?? []).filter(
    (label) => label !== BACKGROUND,
  );

function offer(select, values) {
  const [all, ...others] = select.options;
  const fresh = new Set(values.filter((value) => value && !others.some((option) => option.value === value)));
  arrange(select, [all, ...[...others, ...[...fresh].map((value) => new Option(value))].sort((a, b) => a.value.localeCompare(b.value))]);
}

function follow() {
  const current = (shown = { signal: listing.begin(), query: wanted(), events: new Map(), cards: new Map(), next: undefined });
  fill(list);
  keepDoing(error, POLL_S, current.signal, () => fetchPage(current));
}

/** Without `before`, the newest page. */
async function fetchPage(current, before) {
  const { signal, query, events, cards } = current;
  const page = await requestJson("events", { query: { ...query, before, limit: PAGE }, signal });
  const fresh = page.events.filter(({ id }) => !events.has(id));
  if (!before && fresh.length && current.next !== undefined) announce(`${count(fresh.length, "new alert")}.`);
  // After a page of only new ones there may be a gap, which paging on from here fills.
  if (before || current.next === undefined || fresh.length === PAGE) current.next = page.next;
  for (const event of fresh) {
    const onChange = (changed) => {
      if (changed) events.set(event.id, changed);
      else cards.delete(event.id);
      draw(current);
    };
    events.set(event.id, event);
    cards.set(event.id, alertCard(event, labelsOf(event.model), onChange));
  }
  offer(
    filters.camera,
    fresh.map(({ camera }) => camera),
  );
  offer(
    filters.label,
    fresh.map(({ label }) => label),
  );
  draw(current);
}

function draw({ signal, query, events, cards, next }) {
  if (signal.aborted) return;
  arrange(
    list,
    [...cards.keys()]
      .sort()
      .reverse()
      .map((id) => cards.get(id)),
  );
  older.hidden = !next;
  byId("alerts-empty").hidden = cards.size > 0;
  byId("alerts-none").textContent =
    query.camera || query.label
      ? "No alert matches these filters."
      : `No alerts yet. They appear here when a camera sees what a rule in the cameras file asks for${hasCameras ? "" : ", and this server has no cameras"}.`;
  const taught = [...new Set([...events.values()].map(({ example }) => example?.model).filter(Boolean))];
  const lead = byId("alerts-next");
  // Redrawn only when it changes, or its link would lose the focus at each poll.
  if (lead.dataset.models === taught.join()) return;
  lead.dataset.models = taught.join();
  const link = (model) => element("a", { class: "button primary small", href: addressOf("teach", model) }, `Train ${model}`);
  fill(
    lead,
    taught.length && [
      element("span", { class: "grow" }, "Your answers are saved as clips. The cameras learn once you train and promote."),
      ...taught.map(link),
    ],
  );
}
