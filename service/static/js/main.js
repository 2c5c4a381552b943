// Shows the view that the address names, or asks for the key that it needs.

import { readAddress } from "./address.js";
import { enterAlerts } from "./alerts/view.js";
import { enterCameras } from "./cameras/view.js";
import { connection } from "./connection.js";
import { byId } from "./dom.js";
import { announce, clearErrors, reporting } from "./feedback.js";
import { ensureKey } from "./key-dialog.js";
import { currentKey, keyChanges, setKey } from "./key.js";
import { enterLive } from "./live/view.js";
import { enterModels } from "./models/view.js";
import { learnAboutServer, server } from "./server.js";
import { Latest } from "./tasks.js";
import { enterTeach } from "./teach/view.js";
import { enterTry } from "./try/view.js";

// Each is called with the model in the address, and a signal that aborts when the view is left.
const VIEWS = { try: enterTry, live: enterLive, cameras: enterCameras, alerts: enterAlerts, teach: enterTeach, models: enterModels };
const WHY_LOCKED = {
  cameras: "Only those who have the server’s key may look through its cameras.",
  alerts: "Alerts hold pictures of people, so only those who have the server’s key may see them.",
  teach: "Teaching stores clips and models on the server, so it asks for the server’s key.",
};

const visit = new Latest();
let shown;
let isLoaded = false;

function destination() {
  const { view: named, model } = readAddress();
  const view = Object.hasOwn(VIEWS, named) ? named : "try";
  const locked = !currentKey() && (view in WHY_LOCKED || server.requiresKey);
  return { view, model, section: byId(locked ? "gate" : view) };
}

function show() {
  const { view, section } = destination();
  clearErrors(document);
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  for (const each of document.querySelectorAll("main > section")) each.hidden = each !== section;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · actrec`;
  }
  const reason = WHY_LOCKED[view] ?? "This server recognises actions only for those who have its key.";
  byId("gate-reason").textContent = `${reason} The next step shows where to find it.`;
  if (shown) section.querySelector("h1").focus();
  shown = section;
  enter();
}

function enter() {
  const { view, model, section } = destination();
  const signal = visit.begin();
  isLoaded = false;
  reporting(byId("page-error"), async () => {
    if (section.id === view) await VIEWS[view](model, signal);
    isLoaded = !signal.aborted || isLoaded;
  });
}

function begin() {
  reporting(byId("page-error"), async () => {
    await learnAboutServer();
    addEventListener("hashchange", show);
    show();
  });
}

byId("gate-open").addEventListener("click", ensureKey);
byId("key-forget").addEventListener("click", () => {
  setKey(null);
  shown.querySelector("h1").focus();
  announce("The key is forgotten.");
});
keyChanges.addEventListener("change", () => {
  byId("key-forget").hidden = !currentKey();
  if (destination().section !== shown) show();
});
connection.addEventListener("back", () => {
  if (!server.isKnown) begin();
  else if (!isLoaded) enter();
});

begin();
