// Draws a camera's zones, and gives the lines for the cameras file. Only that file changes a camera.

import { requestBlob } from "../api.js";
import { offerCopy } from "../clipboard.js";
import { button, byId, element, fill, onSubmit, openDialog, svg } from "../dom.js";
import { reporting } from "../feedback.js";
import { drawPicture } from "../lazy-picture.js";

const STEP = 0.01;
const MIN_CORNERS = 3;
const MOVES = { ArrowLeft: [-STEP, 0], ArrowRight: [STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP] };
// YAML would read these as numbers, truth values or null.
const NOT_TEXT = /^(\d.*|y|n|yes|no|on|off|true|false|null)$/i;

const [frame, ground, shapes, handles, list, name, lines, hint] = [
  "picture",
  "ground",
  "shapes",
  "handles",
  "list",
  "name",
  "lines",
  "hint",
].map((part) => byId(`zone-${part}`));
const resetCopy = offerCopy(byId("zone-copy"), lines);
let camera;
let zones;
let chosen;

const snap = (share) => Math.round(100 * Math.min(1, Math.max(0, share))) / 100;

/** `zones` maps each name to its corners, as fractions of the picture. */
export function outlines(zones, chosen) {
  const drawn = Object.entries(zones).filter(([, corners]) => corners.length);
  const polygons = drawn.map(([zone, corners]) => svg("polygon", { points: corners.join(" "), class: zone === chosen ? "chosen" : "" }));
  const middle = (corners, axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length;
  const names = drawn.map(([zone, corners]) => element("span", { "--x": middle(corners, 0), "--y": middle(corners, 1) }, zone));
  return [svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, polygons), ...names];
}

export function openZoneEditor(status) {
  const signal = openDialog(byId("zone-editor"));
  const canvas = frame.querySelector("canvas");
  // Drafts stay until the page is reloaded or another camera's zones are opened.
  if (camera?.name !== status.name || JSON.stringify(camera.zones) !== JSON.stringify(status.zones)) zones = structuredClone(status.zones);
  camera = status;
  byId("zone-title").textContent = `Zones of ${camera.name}`;
  canvas.width = 0;
  choose(Object.keys(zones)[0]);
  return reporting(byId("zone-error"), async () => {
    await drawPicture(canvas, await requestBlob(`cameras/${camera.name}/snapshot`, { signal }));
    frame.style.setProperty("--aspect", canvas.width / canvas.height);
  });
}

onSubmit(byId("zone-form"), () => {
  if (!Object.hasOwn(zones, name.value)) zones[name.value] = [];
  choose(name.value);
  name.value = "";
  ground.focus();
});
byId("zone-remove").addEventListener("click", () => {
  delete zones[chosen];
  choose(Object.keys(zones)[0]);
  name.focus();
});
byId("zone-undo").addEventListener("click", () => {
  zones[chosen].pop();
  choose(chosen);
});
ground.addEventListener("click", (event) => {
  if (chosen === undefined) return name.reportValidity();
  // A key's click has no place, so that corner starts in the middle and the arrow keys move it.
  zones[chosen].push(event.detail ? placeOf(event) : [0.5, 0.5]);
  choose(chosen);
  if (!event.detail) handles.lastChild.focus();
});

function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  return [snap((clientX - left) / width), snap((clientY - top) / height)];
}

function choose(zone) {
  chosen = zone;
  const pick = (each) => () => {
    choose(each);
    list.querySelector("[aria-pressed=true]").focus();
  };
  fill(
    list,
    Object.keys(zones).map((each) => button(each, pick(each), { "aria-pressed": each === chosen })),
  );
  fill(handles, zones[chosen]?.map(handle));
  byId("zone-remove").hidden = byId("zone-undo").hidden = chosen === undefined;
  redraw();
}

function handle(corner, index) {
  const move = ([x, y]) => {
    corner.splice(0, 2, snap(x), snap(y));
    node.style.setProperty("--x", corner[0]);
    node.style.setProperty("--y", corner[1]);
    redraw();
  };
  const node = element("button", {
    type: "button",
    class: "corner",
    "aria-label": `Corner ${index + 1}. The arrow keys move it.`,
    "--x": corner[0],
    "--y": corner[1],
    pointerdown: ({ pointerId }) => node.setPointerCapture(pointerId),
    pointermove: (event) => node.hasPointerCapture(event.pointerId) && move(placeOf(event)),
    keydown(event) {
      if (!Object.hasOwn(MOVES, event.key)) return;
      event.preventDefault();
      move(MOVES[event.key].map((step, axis) => corner[axis] + step * (event.shiftKey ? 10 : 1)));
    },
  });
  return node;
}

function redraw() {
  const key = (text) => (NOT_TEXT.test(text) ? `"${text}"` : text);
  const whole = Object.entries(zones).filter(([, corners]) => corners.length >= MIN_CORNERS);
  const rows = whole.map(([zone, corners]) => `      ${key(zone)}: ${JSON.stringify(corners).replaceAll(",", ", ")}`);
  fill(shapes, outlines(zones, chosen));
  lines.textContent = [rows.length ? "    zones:" : "    zones: {}", ...rows].join("\n");
  hint.textContent =
    chosen === undefined
      ? "Name a zone, then press the picture at each of its corners."
      : `Press the picture at each corner of ${chosen}, at least ${MIN_CORNERS} in all. Drag a corner to move it. A person is in the zone when the middle of their box is.`;
  byId("zone-where").textContent = `Put these lines under “${camera.name}:” in the cameras file. The server picks up the change.`;
  resetCopy();
}
