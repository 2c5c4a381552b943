// Telling people what happened, whether they see the screen or hear it.

import { byId } from "./dom.js";

export function announce(text) {
  byId("announcer").textContent = text;
}

/** Run `work`, and put the cause in `region` if it fails. Work that was called off has not failed. */
export async function reporting(region, work) {
  region.textContent = "";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") region.textContent = error.message;
  }
}
