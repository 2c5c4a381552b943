// Telling people what happened, whether they see the screen or hear it.

import { connection } from "./connection.js";
import { byId } from "./dom.js";
import { sleep } from "./tasks.js";

export function announce(text) {
  byId("announcer").textContent = text;
}

export function showError(region, error) {
  region.textContent = error.message;
  region.classList.toggle("unreachable", Boolean(error.isUnreachable));
  region.scrollIntoView({ block: "nearest" });
}

/** Run `work`, and put the cause in `region` if it fails. Work that was called off has not failed. */
export async function reporting(region, work) {
  region.textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") showError(region, error);
  }
}

/** Run `work` again and again while the tab is in view, until `signal` aborts. `region` says why it last failed. */
export async function keepDoing(region, pause_s, signal, work) {
  while (!signal.aborted) {
    try {
      if (!document.hidden) await work();
      region.textContent = "";
    } catch (error) {
      if (!signal.aborted && region.textContent !== error.message) showError(region, error);
    }
    await sleep(pause_s);
  }
}

export function clearErrors(root, kind = "") {
  for (const region of root.querySelectorAll(`.error[role=alert]${kind}`)) region.textContent = "";
}

connection.addEventListener("back", () => clearErrors(document, ".unreachable"));
// Typing in a dialog is the remedy for whatever it complained of.
addEventListener("input", ({ target }) => target.closest("dialog") && clearErrors(target.closest("dialog")));
