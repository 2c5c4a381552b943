// Shows the view that the address names, or asks for the key that it needs.

import { readAddress } from "./address.js";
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
const VIEWS = { try: enterTry, live: enterLive, teach: enterTeach, models: enterModels };

const visit = new Latest();
let shown;
let isLoaded = false;

function destination() {
  const { view: named, model } = readAddress();
  const view = Object.hasOwn(VIEWS, named) ? named : "try";
  const locked = !currentKey() && (view === "teach" || server.requiresKey);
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
  byId("gate-reason").textContent =
    view === "teach"
      ? "Teaching stores clips and models on the server, so it asks for the server’s key. The next step shows where to find it."
      : "This server recognises actions only for those who have its key.";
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
