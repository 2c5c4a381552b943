// What a training achieved, and what to do with the new version.

import { addressOf } from "../address.js";
import { confusionMatrix } from "../confusion.js";
import { byId, element, errorRegion, fill, paragraph } from "../dom.js";
import { reporting } from "../feedback.js";
import { makeDefault } from "../rollout.js";
import { count, labelText, percent, versionName } from "../wording.js";

// The API names a clip `filename [id]`.
const clipName = (clip) => clip.replace(/ \[[0-9a-f]+\].*$/, "");

export function clearReport() {
  fill(byId("report"));
  byId("report-empty").hidden = false;
}

/** A version's own record, which has all but the names of clips. */
export function showStoredReport(manifest, is_default) {
  showReport({ model: manifest, is_default, evaluation: { ...manifest.cross_validation, misread: [], skipped: [] } });
}

export function showReport({ model, is_default, evaluation, candidates = [] }) {
  const { accuracy, confusion, misread, skipped, notes } = evaluation;
  const remarks = [
    ...misread
      .filter(({ best_match }) => best_match) // A clip without one is among the skipped.
      .map(({ clip, label, best_match }) => `${clipName(clip)} shows “${labelText(label)}”, but was taken for “${labelText(best_match)}”.`),
    ...skipped.map(({ clip, cause }) => `${clipName(clip)} was left out. ${cause}`),
    // These two are said above, in terms of this page's fields rather than of a dataset's columns.
    ...notes.filter((note) => !/^(There is no accuracy|The accuracy is optimistic)/.test(note)),
  ];
  byId("report-empty").hidden = true;
  fill(
    byId("report"),
    element(
      "div",
      { class: "stack" },
      paragraph(`${versionName(model)} · ${model.method}`, "hint"),
      summary(evaluation),
      comparison(candidates),
    ),
    accuracy !== null && confusion && confusionMatrix(confusion),
    remarks.length &&
      element(
        "ul",
        { class: "remarks" },
        remarks.map((remark) => element("li", {}, remark)),
      ),
    nextSteps(model, is_default),
  );
}

function comparison(candidates) {
  const chosen = candidates.find((each) => each.chosen);
  const scores = candidates.map(({ method, accuracy }) => `${method} ${percent(accuracy)}`).join(", ");
  return chosen && paragraph(`auto chose ${chosen.method}, the cheapest of the best. It compared ${scores}.`);
}

function summary({ accuracy, correct, total, optimistic }) {
  if (accuracy === null) {
    return [
      paragraph("No accuracy yet", "headline quiet"),
      paragraph(
        "The model is trained and ready to try. Testing it means holding clips back, which takes at least two actions with two usable clips each. Add more, and train again.",
      ),
    ];
  }
  return [
    paragraph(`${percent(accuracy)} right`, "headline"),
    paragraph(`${correct} of ${count(total, "clip")}, each judged by a model that had not seen ${optimistic ? "it" : "that person"}.`),
    optimistic &&
      paragraph(
        "This figure is optimistic: the model may have been tested on the person who taught it, so expect less on others. For an honest one, have two people or more do every action, and say who is acting in step 1.",
        "notice",
      ),
  ];
}

function nextSteps(model, isDefault, warning = "") {
  const { name, version } = model;
  const reference = isDefault ? name : `${name}:${version}`;
  const error = errorRegion();
  const promote = () =>
    reporting(error, async () => {
      const lost = await makeDefault(model);
      if (lost === null) return;
      const promoted = nextSteps(model, true, lost);
      root.replaceWith(promoted);
      promoted.querySelector("a").focus();
    });
  const standing = isDefault
    ? `Version ${version} is the default: callers and cameras that use ${name} get it.`
    : `Callers and cameras that use ${name} still get another version, until you promote this one.`;
  const buttons = element(
    "div",
    { class: "row" },
    !isDefault && element("button", { type: "button", class: "primary", click: promote }, `Promote version ${version}`),
    element("a", { class: isDefault ? "button primary" : "button", href: addressOf("live", reference) }, "Try it live"),
    element("a", { class: "button", href: addressOf("try", reference) }, "Try a clip"),
  );
  const root = element("div", { class: "row spread next" }, paragraph(standing), buttons, error, warning && paragraph(warning, "notice"));
  return root;
}
