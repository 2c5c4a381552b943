// Teach: opens the model that is named, for the steps below it.

import { rememberModel } from "../address.js";
import { requestJson } from "../api.js";
import { byId, fill, onSubmit } from "../dom.js";
import { reporting } from "../feedback.js";
import { Latest } from "../tasks.js";
import { showActions } from "./actions.js";
import { adviseOn, openTraining } from "./training.js";

const name = byId("teach-name");
const lesson = new Latest();

name.addEventListener("change", open);
onSubmit(byId("teach-model"), open);

export async function enterTeach(model, signal) {
  signal.addEventListener("abort", () => lesson.cancel());
  if (model) name.value = model;
  await open();
}

function open() {
  const signal = lesson.begin();
  const model = name.value;
  setUsable(false);
  return reporting(byId("teach-error"), async () => {
    if (!name.checkValidity()) throw new Error(`This cannot be a model’s name. Use only: ${name.title.toLowerCase()}.`);
    const [models, taught] = await Promise.all(["models", "examples"].map((path) => requestJson(path, { signal })));
    fill(byId("teach-names"), taught.map((each) => new Option(each.model)));
    const stored = models.find((each) => each.name === model);
    if (stored?.built_in) throw new Error(`${model} is built in and cannot be changed. Choose another name.`);
    const isTaught = taught.some((each) => each.model === model);
    const examples = isTaught ? await requestJson(`models/${model}/examples`, { signal }) : [];
    await openTraining(model, stored?.aliases.default, signal);
    showActions(model, examples, adviseOn);
    rememberModel(model);
    setUsable(true);
  });
}

/** Nothing may be added while the steps still show another model. */
function setUsable(usable) {
  for (const step of document.querySelectorAll(".needs-model")) step.disabled = !usable;
}
