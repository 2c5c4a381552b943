// One action: its clips, and the ways to add to it and rename it.

import { arrange, button, element, errorRegion, onSubmit, paragraph } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { acceptDrops, chooseFiles } from "../file-intake.js";
import { BACKGROUND, count, labelText } from "../wording.js";
import { clipTile } from "./clip-tile.js";
import { openRecorder } from "./recorder.js";
import { uploadAll, whoIsActing } from "./uploading.js";

export class ActionCard {
  #trainingSet;
  #label;
  #tiles = new WeakMap();
  #list = element("ul", { class: "examples" });
  #count = element("span", { class: "hint grow" });
  #error = errorRegion();
  #empty;
  #choose;
  #dismiss;

  constructor(trainingSet, label) {
    this.#trainingSet = trainingSet;
    this.#label = label;
    const name = labelText(label);
    const named = (text, click) => button(text, click, { "aria-label": `${text}: ${name}` });
    const add = (chosen) => this.#attempt(() => uploadAll(trainingSet, chosen, label));
    const record = named("Record", () => openRecorder(name, (file) => trainingSet.send({ file, label, subject: whoIsActing() })));
    const rename = label !== BACKGROUND && named("Rename", () => this.#askForName(header, rename));
    this.#choose = named("Add files", () => {});
    this.#dismiss = named("Remove", () => trainingSet.removeAction(label));
    this.#empty = paragraph(
      label === BACKGROUND
        ? "Record or drop whatever else happens in front of the camera. The model learns to name none of it."
        : "No clips yet. Record some, or drop video files here.",
      "hint",
    );
    const buttons = element("div", { class: "row" }, record, this.#choose, rename, this.#dismiss);
    const header = element("header", { class: "row" }, element("h3", {}, name), this.#count, buttons);
    this.root = element("div", { class: "action", role: "group", "aria-label": name }, header, this.#error, this.#empty, this.#list);
    chooseFiles(this.#choose, add, { multiple: true });
    acceptDrops(this.root, add);
  }

  update() {
    const clips = this.#trainingSet.clips.filter(({ label }) => label === this.#label);
    const number = (state) => clips.filter((clip) => clip.state === state).length;
    const focused = [...this.#list.children].findIndex((tile) => tile.contains(document.activeElement));
    for (const clip of clips)
      if (!this.#tiles.has(clip))
        this.#tiles.set(
          clip,
          clipTile(this.#trainingSet, clip, (work) => this.#attempt(work)),
        );
    arrange(
      this.#list,
      clips.map((clip) => this.#tiles.get(clip)),
    );
    if (focused >= 0 && !this.#list.contains(document.activeElement))
      (this.#list.children[focused]?.querySelector("button") ?? this.#choose).focus();
    this.#count.textContent = count(number("stored"), "clip") + (number("waiting") ? `, uploading ${number("waiting")} more…` : "");
    this.#empty.hidden = clips.length > 0;
    this.#dismiss.hidden = clips.length > number("removed");
  }

  #attempt(work) {
    return reporting(this.#error, work);
  }

  #askForName(header, opener) {
    const input = element("input", { value: this.#label, required: "", maxlength: 100, pattern: ".*\\S.*" });
    const close = () => {
      form.replaceWith(header);
      opener.focus();
    };
    const form = element(
      "form",
      { class: "row bottom", keydown: ({ key }) => key === "Escape" && close() },
      element("label", { class: "field grow" }, "New name", input),
      element("button", { class: "primary" }, "Save"),
      button("Cancel", close, { class: "" }),
    );
    onSubmit(form, () =>
      this.#attempt(async () => {
        await this.#trainingSet.renameAction(this.#label, input.value);
        close();
        announce(`Renamed to ${input.value}. Train again for the model to use that name.`);
      }),
    );
    header.replaceWith(form);
    input.select();
    input.focus();
  }
}
