// Making a version the one that callers get.

import { requestJson } from "./api.js";
import { announce } from "./feedback.js";
import { ensureKey } from "./key-dialog.js";
import { quotedList } from "./wording.js";

/** Resolves to a warning of what callers have lost, or "". Resolves to null if the key was asked for and not given. */
export async function makeDefault({ name, version }) {
  if (!(await ensureKey())) return null;
  const { lost_labels } = await requestJson(`models/${name}/aliases/default`, { method: "PUT", json: { version } });
  announce(`Version ${version} is now the default of ${name}.`);
  return lost_labels.length
    ? `${name} no longer answers ${quotedList(lost_labels)}. To undo that, make the other version its default again.`
    : "";
}
