// What a training achieved, and what to do with the new version.

import { addressOf } from "../address.js";
import { byId, element, fill } from "../dom.js";
import { reporting } from "../feedback.js";
import { makeDefault } from "../rollout.js";
import { count, percent, versionName } from "../wording.js";
import { confusionMatrix } from "./confusion.js";

const paragraph = (text, style = "") => element("p", { class: style }, text);

// The API names a clip `filename [id]`.
const clipName = (clip) => clip.replace(/ \[[0-9a-f]+\].*$/, "");

export function clearReport() {
  fill(byId("report"));
  byId("report-empty").hidden = false;
}

export function showReport({ model, is_default, evaluation }) {
  const { accuracy, confusion, misread, skipped, notes } = evaluation;
  const remarks = [
    ...misread
      .filter(({ best_match }) => best_match) // A clip without one is among the skipped.
      .map(({ clip, label, best_match }) => `${clipName(clip)} shows “${label}”, but was taken for “${best_match}”.`),
    ...skipped.map(({ clip, cause }) => `${clipName(clip)} was left out. ${cause}`),
    // These two are said above, in terms of this page's fields rather than of a dataset's columns.
    ...notes.filter((note) => !/^(There is no accuracy|The accuracy is optimistic)/.test(note)),
  ];
  byId("report-empty").hidden = true;
  fill(
    byId("report"),
    element("div", { class: "stack" }, paragraph(versionName(model), "hint"), summary(evaluation)),
    accuracy !== null && confusionMatrix(confusion),
    remarks.length && element("ul", { class: "remarks" }, remarks.map((remark) => element("li", {}, remark))),
    nextSteps(model, is_default),
  );
}

function summary({ accuracy, correct, total, optimistic }) {
  if (accuracy === null) {
    return [
      paragraph("No accuracy yet", "headline quiet"),
      paragraph("The model is trained and ready to try. Testing it means holding clips back, which takes at least two actions with two usable clips each. Add more, and train again."),
    ];
  }
  return [
    paragraph(`${percent(accuracy)} right`, "headline"),
    paragraph(`${correct} of ${count(total, "clip")}, each judged by a model that had not seen ${optimistic ? "it" : "that person"}.`),
    optimistic &&
      paragraph("This figure is optimistic: the model may have been tested on the person who taught it, so expect less on others. For an honest one, have two people or more do every action, and say who is acting in step 1.", "notice"),
  ];
}

function nextSteps(model, isDefault) {
  const { name, version } = model;
  const reference = isDefault ? name : `${name}:${version}`;
  const error = element("p", { class: "error", role: "alert" });
  const promote = () =>
    reporting(error, async () => {
      if (!(await makeDefault(model))) return;
      const promoted = nextSteps(model, true);
      root.replaceWith(promoted);
      promoted.querySelector("a").focus();
    });
  const standing = isDefault
    ? `Version ${version} is the default: callers who ask for ${name} get it.`
    : `Callers who ask for ${name} still get another version, until you promote this one.`;
  const buttons = element(
    "div",
    { class: "row" },
    !isDefault && element("button", { type: "button", class: "primary", click: promote }, `Promote version ${version}`),
    element("a", { class: isDefault ? "button primary" : "button", href: addressOf("live", reference) }, "Try it live"),
    element("a", { class: "button", href: addressOf("try", reference) }, "Try a clip"),
  );
  const root = element("div", { class: "row spread next" }, paragraph(standing), buttons, error);
  return root;
}
