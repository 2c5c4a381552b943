// The command that makes the same request, for a POSIX shell.

import { apiUrl } from "../api.js";
import { offerCopy } from "../clipboard.js";
import { byId } from "../dom.js";
import { server } from "../server.js";

export const SAMPLE = "static/sample.mp4";

const line = byId("curl");
const resetCopy = offerCopy(byId("curl-copy"), line);

const forShell = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** curl has a syntax of its own inside -F, where `;` and `,` separate and `-` is standard input. */
const forForm = (name) => (/^\w[\w.-]*$/.test(name) ? name : `"./${name.replace(/["\\]/g, "\\$&")}"`);

export function showCurl({ file, isSample }, model) {
  const words = [
    "curl",
    ...(server.requiresKey ? ['-H "Authorization: Bearer $ACTREC_API_KEY"'] : []),
    `-F ${forShell(`file=@${forForm(file.name)}`)}`,
    forShell(apiUrl("recognize", { model }).href),
  ];
  line.textContent = (isSample ? `curl -O ${forShell(apiUrl(SAMPLE).href)}\n` : "") + words.join(" ");
  resetCopy();
}
