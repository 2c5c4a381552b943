// Taking files and folders by drop or from the system's picker.

import { byId, element } from "./dom.js";
import { showError } from "./feedback.js";

const CLUTTER = /^(\.|__macosx$|thumbs\.db$|desktop\.ini$)/i;

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

// A drop that misses would otherwise replace the page with the video.
addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  showError(byId("page-error"), new Error("Nothing here takes files. Drop a video on Try, or on an action in Teach."));
});

/** `onFiles` gets a list of `{file, folders}`, where `folders` leads from what was chosen down to the file. */
export function chooseFiles(button, onFiles, { multiple = false, folder = false } = {}) {
  // No `accept`: the server reads more formats than a browser counts as video.
  const input = Object.assign(element("input", { type: "file", hidden: "" }), { multiple, webkitdirectory: folder });
  input.addEventListener("change", () => {
    const chosen = [...input.files].map((file) => ({ file, folders: file.webkitRelativePath.split("/").slice(0, -1) }));
    input.value = ""; // Or choosing the same file again would go unnoticed.
    if (chosen.length) onFiles(withoutClutter(chosen));
  });
  button.after(input);
  button.addEventListener("click", () => input.click());
}

/** As `chooseFiles`. An empty folder gives an empty list. */
export function acceptDrops(zone, onFiles) {
  zone.addEventListener("dragover", () => zone.classList.add("dragged-over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("dragged-over"));
  zone.addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    for (const each of document.querySelectorAll(".dragged-over")) each.classList.remove("dragged-over");
    byId("page-error").textContent = "";
    // The items are gone after the first await.
    const found = [...event.dataTransfer.items]
      .filter(({ kind }) => kind === "file")
      .map((item) =>
        item.webkitGetAsEntry()?.isDirectory ? filesUnder(item.webkitGetAsEntry(), []) : { file: item.getAsFile(), folders: [] },
      );
    onFiles(withoutClutter((await Promise.all(found)).flat()));
  });
}

/** Throws for a file that the server would refuse in a programmer's words, or that the browser cannot send. */
export async function checkIsClip(file) {
  if (!file.size) throw new Error(`${file.name} is empty. Choose a video.`);
  const start = await file
    .slice(0, 4)
    .text()
    .catch(() => {
      throw new Error(`${file.name} cannot be read. It may have been moved or changed, so choose it again.`);
    });
  if (start !== "PK\x03\x04" && start !== "PK\x05\x06") return;
  throw new Error(/\.zip$/i.test(file.name) ? `${file.name} is a zip. Unpack it, and drop what it holds.` : `${file.name} is not a video.`);
}

const withoutClutter = (chosen) =>
  chosen.filter(({ file, folders }) => !folders.length || ![...folders.slice(1), file.name].some((name) => CLUTTER.test(name)));

async function filesUnder(entry, folders) {
  if (entry.isFile) return { file: await new Promise((resolve) => entry.file(resolve, () => resolve(new File([], entry.name)))), folders };
  const [reader, children] = [entry.createReader(), []];
  // A reader gives a hundred entries at a time.
  for (let batch; (batch = await new Promise((resolve) => reader.readEntries(resolve, () => resolve([])))).length;) children.push(...batch);
  children.sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(children.map((child) => filesUnder(child, [...folders, entry.name])))).flat();
}
