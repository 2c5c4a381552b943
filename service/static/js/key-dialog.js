// Asking for the API key, and checking it before it is kept.

import { request } from "./api.js";
import { byId, onSubmit, openDialog } from "./dom.js";
import { reporting } from "./feedback.js";
import { currentKey, setKey } from "./key.js";

const dialog = byId("key-dialog");
const input = byId("key-input");
let open;

onSubmit(byId("key-form"), () =>
  reporting(byId("key-error"), async () => {
    const key = input.value.trim();
    await request("jobs", { key, signal: open });
    dialog.close();
    setKey(key);
  }),
);

/** Resolves to whether there is a key. */
export async function ensureKey() {
  if (currentKey()) return true;
  byId("key-error").textContent = "";
  open = openDialog(dialog);
  await new Promise((resolve) => open.addEventListener("abort", resolve));
  input.value = "";
  return Boolean(currentKey());
}
