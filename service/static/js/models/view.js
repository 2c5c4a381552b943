// Models: every version with its accuracy, and the way to promote or roll back.

import { addressOf } from "../address.js";
import { requestJson } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { reporting } from "../feedback.js";
import { labelChips } from "../model-picker.js";
import { makeDefault } from "../rollout.js";
import { percent } from "../wording.js";

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export async function enterModels(_, signal) {
  byId("models-error").textContent = "";
  await list(signal);
}

async function list(signal) {
  const models = await requestJson("models", { signal });
  const own = models.filter((model) => !model.built_in);
  fill(byId("own-models"), own.map(card));
  fill(byId("built-in-models"), models.filter((model) => model.built_in).map(card));
  byId("models-empty").hidden = own.length > 0;
}

function card(model) {
  const { name, built_in, versions } = model;
  const link = (view, text) =>
    element("a", { class: "button small", href: addressOf(view, name), "aria-label": `${text}: ${name}` }, text);
  return element(
    "article",
    { class: "card", "aria-label": name },
    element(
      "header",
      { class: "row spread" },
      element("h3", {}, name),
      element("div", { class: "row" }, link("try", "Try a clip"), link("live", "Try it live"), !built_in && link("teach", "Teach more")),
    ),
    element("ul", { class: "versions" }, versions.toReversed().map((version) => row(model, version))),
  );
}

function row(model, summary) {
  const { version, method, labels, created_at, damage } = summary;
  const aliases = Object.keys(model.aliases).filter((alias) => model.aliases[alias] === version);
  const origin = [method, created_at && DATE.format(new Date(created_at))].filter(Boolean);
  const movable = !model.built_in && !damage && !aliases.includes("default");
  return element(
    "li",
    { id: rowId(model.name, version), tabindex: -1 },
    element("div", {}, element("strong", {}, `Version ${version}`), origin.map((text) => element("p", { class: "hint" }, text))),
    damage
      ? element("p", { class: "error damage" }, `This version cannot be used. ${damage}`)
      : [element("div", { class: "chips" }, labelChips(labels)), accuracyOf(summary)],
    element(
      "div",
      { class: "row end" },
      aliases.map((alias) => element("span", { class: "badge" }, alias)),
      movable && moveButton(model, version),
    ),
  );
}

const rowId = (name, version) => `version-${name}:${version}`;

function accuracyOf({ accuracy, optimistic }) {
  const [figure, caption] =
    accuracy === null
      ? ["No accuracy", "too few clips or actions"]
      : [percent(accuracy), optimistic ? "optimistic: not tested on new people" : "right on people held out of training"];
  return element("div", {}, element("strong", {}, figure), element("p", { class: "hint" }, caption));
}

function moveButton({ name, aliases }, version) {
  const text = version < aliases.default ? "Roll back" : "Promote";
  const click = () =>
    reporting(byId("models-error"), async () => {
      if (!(await makeDefault({ name, version }))) return;
      await list();
      byId(rowId(name, version))?.focus();
    });
  return element("button", { type: "button", class: "small", "aria-label": `${text} to version ${version}`, click }, text);
}
