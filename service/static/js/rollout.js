// Making a version the one that callers get.

import { request } from "./api.js";
import { announce } from "./feedback.js";
import { ensureKey } from "./key-dialog.js";

/** Resolves to false if the key was asked for and not given. */
export async function makeDefault({ name, version }) {
  if (!(await ensureKey())) return false;
  await request(`models/${name}/aliases/default`, { method: "PUT", json: { version } });
  announce(`Version ${version} is now the default of ${name}.`);
  return true;
}
