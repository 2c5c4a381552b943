// Models: every version with its accuracy, and the way to promote or roll back.

import { addressOf } from "../address.js";
import { requestJson } from "../api.js";
import { confusionMatrix } from "../confusion.js";
import { button, byId, element, errorRegion, fill, paragraph } from "../dom.js";
import { reporting } from "../feedback.js";
import { ensureKey } from "../key-dialog.js";
import { currentKey, keyChanges } from "../key.js";
import { labelChips } from "../model-picker.js";
import { makeDefault } from "../rollout.js";
import { count, dateAndTime, percent } from "../wording.js";

byId("models-unlock").addEventListener("click", async () => (await ensureKey()) && reporting(byId("page-error"), list));

export async function enterModels(_, signal) {
  keyChanges.addEventListener("change", () => currentKey() || reporting(byId("page-error"), list), { signal });
  await list(signal);
}

async function list(signal) {
  // Only those who have the key may see what is being taught.
  const [models, taught] = await Promise.all([requestJson("models", { signal }), currentKey() ? requestJson("examples", { signal }) : []]);
  const untrained = taught.filter(({ model }) => !models.some(({ name }) => name === model));
  const own = [...untrained.map(untrainedCard), ...models.filter((model) => !model.built_in).map(card)];
  fill(byId("own-models"), own);
  fill(byId("built-in-models"), models.filter((model) => model.built_in).map(card));
  byId("models-empty").hidden = own.length > 0;
  byId("models-locked").hidden = Boolean(currentKey());
}

function frame(name, links, ...content) {
  const link = ([view, text]) =>
    element("a", { class: "button small", href: addressOf(view, name), "aria-label": `${text}: ${name}` }, text);
  const header = element(
    "header",
    { class: "row spread" },
    element("h3", {}, name),
    element("div", { class: "row" }, Object.entries(links).map(link)),
  );
  return element("article", { class: "card", "aria-label": name }, header, ...content);
}

const untrainedCard = ({ model, examples, labels }) =>
  frame(
    model,
    { teach: "Go on teaching" },
    element("p", { class: "chips" }, `Not trained yet. It has ${count(examples, "clip")}:`, labelChips(Object.keys(labels))),
  );

function card(model) {
  const links = { try: "Try a clip", live: "Try it live", ...(!model.built_in && { teach: "Teach more" }) };
  return frame(
    model.name,
    links,
    element(
      "ul",
      { class: "versions" },
      model.versions.toReversed().map((version) => row(model, version)),
    ),
  );
}

function row(model, summary) {
  const { version, method, labels, created_at, accuracy, damage } = summary;
  const aliases = Object.keys(model.aliases).filter((alias) => model.aliases[alias] === version);
  const origin = [method, created_at && dateAndTime(created_at)].filter(Boolean);
  const movable = !model.built_in && !damage && !aliases.includes("default");
  const error = errorRegion();
  return element(
    "li",
    { id: rowId(model.name, version), tabindex: -1 },
    element(
      "div",
      {},
      element("strong", {}, `Version ${version}`),
      origin.map((text) => paragraph(text, "hint")),
    ),
    damage
      ? paragraph(`This version cannot be used. ${damage}`, "error damage")
      : [element("div", { class: "chips" }, labelChips(labels)), accuracyOf(summary)],
    element(
      "div",
      { class: "row end" },
      aliases.map((alias) => element("span", { class: "badge" }, alias)),
      movable && moveButton(model, version, error),
    ),
    accuracy !== null && mistakes(model.name, version, error),
    error,
  );
}

const rowId = (name, version) => `version-${name}:${version}`;

function accuracyOf({ accuracy, optimistic }) {
  const [figure, caption] =
    accuracy === null
      ? ["No accuracy", "too few clips or actions"]
      : [percent(accuracy), optimistic ? "optimistic: not tested on new people" : "right on people held out of training"];
  return element("div", {}, element("strong", {}, figure), paragraph(caption, "hint"));
}

function mistakes(name, version, error) {
  const summary = element("summary", { class: "hint" }, "Confusion matrix");
  const toggle = ({ target }) =>
    target.open &&
    reporting(error, async () => {
      const { confusion } = (await requestJson(`models/${name}/versions/${version}`)).cross_validation;
      fill(target, summary, confusion ? confusionMatrix(confusion) : paragraph("This version was stored without one.", "hint"));
      summary.focus();
    });
  return element("details", { toggle }, summary);
}

function moveButton({ name, aliases }, version, error) {
  const text = version < aliases.default ? "Roll back" : "Promote";
  const move = async () => {
    const warning = await makeDefault({ name, version });
    if (warning === null) return;
    await list();
    const moved = byId(rowId(name, version));
    moved?.append(element("p", { class: "notice", role: "alert" }, warning));
    moved?.focus();
  };
  return button(text, () => reporting(error, move), { "aria-label": `${text} to version ${version}` });
}
