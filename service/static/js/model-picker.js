// Choosing a model or one of its versions, and showing which actions it knows.

import { rememberModel } from "./address.js";
import { requestJson } from "./api.js";
import { element, fill } from "./dom.js";
import { BACKGROUND } from "./wording.js";

const USUAL_DEFAULT = "basic-actions";

export const labelChips = (labels) =>
  labels.filter((label) => label !== BACKGROUND).map((label) => element("span", { class: "chip" }, label));

export class ModelPicker {
  #select;
  #knows;
  #labels = new Map();
  #models = [];

  constructor(select, knows, onChange) {
    this.#select = select;
    this.#knows = knows;
    select.append(new Option("Server’s default", ""));
    select.addEventListener("change", () => {
      rememberModel(this.value);
      this.#showLabels(this.value);
      onChange();
    });
  }

  /** A reference for the API, or "" for the server's default. */
  get value() {
    return this.#select.value;
  }

  /** Fetch the list again. The choice stays as it was unless `wanted` names another. */
  async refresh(wanted, signal) {
    // At once, so that a quick click gets this model. The server is the one to say if it does not exist.
    if (wanted) this.#choose(wanted);
    this.#models = await requestJson("models", { signal });
    const chosen = this.value;
    this.#labels.clear();
    fill(this.#select, this.#select.options[0], this.#models.map((model) => this.#optionsOf(model)).flat());
    this.#choose(chosen);
    this.#showLabels(chosen);
  }

  /** Whether the choice has come to mean another version since this one answered. */
  hasMovedFrom({ name, version }) {
    const alias = this.value.split("@")[1] ?? "default";
    return !this.value.includes(":") && this.#models.find((model) => model.name === name)?.aliases[alias] !== version;
  }

  /** Only an answer tells which model the server's default is. */
  answeredBy({ name, version }) {
    if (!this.value) this.#select.options[0].text = `Server’s default (${name})`;
    this.#showLabels(`${name}:${version}`);
  }

  #choose(reference) {
    if (![...this.#select.options].some(({ value }) => value === reference)) this.#select.append(new Option(reference));
    this.#select.value = reference;
  }

  #optionsOf({ name, aliases, versions }) {
    const sound = versions.filter(({ damage }) => !damage).reverse();
    for (const { version, labels } of sound) {
      this.#labels.set(`${name}:${version}`, labels);
      if (version === aliases.default) this.#labels.set(name, labels);
    }
    const others = sound.filter(({ version }) => version !== aliases.default);
    return [new Option(name), ...others.map(({ version }) => new Option(`${name}:${version}`))];
  }

  #showLabels(reference) {
    const labels = this.#labels.get(reference || USUAL_DEFAULT);
    const lead = reference ? "This model knows" : `The default is normally ${USUAL_DEFAULT}, which knows`;
    fill(this.#knows, labels && [lead, ...labelChips(labels)]);
  }
}
