// Teach: opens the model that is named, for the steps below it.

import { rememberModel } from "../address.js";
import { requestJson } from "../api.js";
import { byId, fill } from "../dom.js";
import { reporting } from "../feedback.js";
import { Latest } from "../tasks.js";
import { showExamples, switchModel } from "./actions.js";
import { resumeTraining, switchTraining } from "./training.js";

const name = byId("teach-name");
const lesson = new Latest();

name.addEventListener("change", open);

export async function enterTeach(model, signal) {
  signal.addEventListener("abort", () => lesson.cancel());
  if (model) name.value = model;
  await open();
}

function open() {
  const signal = lesson.begin();
  const model = name.value;
  // The steps stay usable while they load, or the click that left the name's field would be lost.
  switchModel(model);
  switchTraining(model, signal);
  setUsable(true);
  return reporting(byId("teach-error"), async () => {
    if (!name.checkValidity()) refuse(`A model needs a name of ${name.title.toLowerCase()}.`);
    const taught = await requestJson("examples", { signal });
    fill(byId("teach-names"), taught.map((each) => new Option(each.model)));
    // Asked only of a model that has examples, since any other would be a 404.
    if (taught.some((each) => each.model === model)) showExamples(await requestJson(`models/${model}/examples`, { signal }));
    const stored = (await requestJson("models", { signal })).find((each) => each.name === model);
    if (stored?.built_in) refuse(`${model} is built in and cannot be changed. Choose another name.`);
    rememberModel(model);
    await resumeTraining(stored?.aliases.default);
  });
}

function refuse(reason) {
  setUsable(false);
  throw new Error(reason);
}

function setUsable(usable) {
  for (const step of document.querySelectorAll(".needs-model")) step.disabled = !usable;
}
