// One action: its clips, and the ways to add and remove them.

import { request, requestJson } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { acceptFiles } from "../file-intake.js";
import { count } from "../wording.js";
import { exampleTile } from "./example-tile.js";
import { openRecorder } from "./recorder.js";

export class ActionCard {
  #path;
  #label;
  #onChange;
  #pending = 0;
  #tiles = new Map();
  #list = element("ul", { class: "examples" });
  #count = element("span", { class: "hint grow" });
  #empty = element("p", { class: "hint" }, "No clips yet. Record some, or drop video files here.");
  #error = element("p", { class: "error", role: "alert" });
  #choose;
  #dismiss;

  constructor(model, label, { onChange, onDismiss }) {
    this.#path = `models/${model}/examples`;
    this.#label = label;
    this.#onChange = onChange;
    const button = (text, listeners) =>
      element("button", { type: "button", class: "small", "aria-label": `${text}: ${label}`, ...listeners }, text);
    const record = button("Record", { click: () => openRecorder(label, (file) => this.#upload(file)) });
    this.#choose = button("Add files");
    this.#dismiss = button("Remove", { click: onDismiss });
    const buttons = element("div", { class: "row" }, record, this.#choose, this.#dismiss);
    const header = element("header", { class: "row" }, element("h3", {}, label), this.#count, buttons);
    this.root = element("div", { class: "action", role: "group", "aria-label": label }, header, this.#empty, this.#list, this.#error);
    acceptFiles({ zone: this.root, button: this.#choose, multiple: true }, (files) => this.#uploadAll(files));
    this.#update();
  }

  get size() {
    return this.#tiles.size;
  }

  clear() {
    this.#tiles.clear();
    fill(this.#list);
    this.#update();
  }

  /** Only adds, because a clip may have been uploaded while this list was on its way. */
  show(examples) {
    for (const example of examples) if (!this.#tiles.has(example.id)) this.#add(example);
    this.#update();
  }

  #add(example) {
    const path = `${this.#path}/${example.id}`;
    const tile = exampleTile(example, `${path}/clip`, () =>
      reporting(this.#error, async () => {
        await request(path, { method: "DELETE" });
        this.#tiles.delete(example.id);
        tile.remove();
        this.#choose.focus();
        this.#update();
        announce(`Removed ${example.filename}.`);
      }),
    );
    this.#tiles.set(example.id, tile);
    this.#list.append(tile);
  }

  async #upload(file) {
    if (/\.zip$/i.test(file.name)) throw new Error("Unpack this zip, and drop its clips on their actions.");
    const form = { label: this.#label, subject: byId("teach-subject").value.trim(), file };
    const example = await requestJson(this.#path, { method: "POST", form });
    if (this.#tiles.has(example.id)) throw new Error("This clip is here already.");
    this.#add(example);
    this.#update();
  }

  /** One bad file does not stop the rest. */
  #uploadAll(files) {
    return reporting(this.#error, async () => {
      const failures = [];
      this.#pending += files.length;
      this.#update();
      for (const file of files) {
        await this.#upload(file).catch(({ message }) => {
          failures.push(message.includes(file.name) ? message : `${file.name}: ${message}`);
        });
        this.#pending -= 1;
        this.#update();
      }
      announce(`${this.#label} has ${count(this.size, "clip")}.`);
      if (failures.length) throw new Error(failures.join("\n"));
    });
  }

  #update() {
    this.#count.textContent = count(this.size, "clip") + (this.#pending ? `, uploading ${this.#pending} more…` : "");
    this.#empty.hidden = this.#dismiss.hidden = this.size + this.#pending > 0;
    this.#onChange();
  }
}
