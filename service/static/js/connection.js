// Notices that the server has gone, says so, and tells the page when it is back.

import { byId } from "./dom.js";
import { sleep } from "./tasks.js";

const PATIENCE_MS = 4000;
const RETRY_S = 1;
let checking = false;

/** Dispatches `lost` and `back`. */
export const connection = new EventTarget();

// This route answers however busy the server is, which tells a slow answer from none.
const answers = () =>
  fetch(new URL("health/live", document.baseURI), { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    ({ ok }) => ok,
    () => false,
  );

export async function checkConnection() {
  if (checking) return;
  checking = true;
  if (!(await answers())) {
    byId("offline").textContent = "The server is not answering. Check that it is running; this page goes on when it is back.";
    connection.dispatchEvent(new Event("lost"));
    do await sleep(RETRY_S);
    while (!(await answers()));
    byId("offline").textContent = "";
    connection.dispatchEvent(new Event("back"));
  }
  checking = false;
}

/** A server that hangs fails no request, so check on it for as long as `pending` takes. */
export function watching(pending) {
  const timer = setInterval(checkConnection, PATIENCE_MS);
  return pending.finally(() => clearInterval(timer));
}
