// Teach: opens the model that is named, for the steps below it.

import { addressOf, rememberModel } from "../address.js";
import { requestJson } from "../api.js";
import { connection } from "../connection.js";
import { byId, element, fill } from "../dom.js";
import { clearErrors, reporting } from "../feedback.js";
import { Latest } from "../tasks.js";
import { count } from "../wording.js";
import { showActions } from "./actions.js";
import { TrainingSet } from "./training-set.js";
import { offerRecipes } from "./recipe.js";
import { resumeTraining, switchTraining } from "./training.js";

const name = byId("teach-name");
const opening = new Latest();
let opened;

name.addEventListener("change", open);

export function enterTeach(model, signal) {
  signal.addEventListener("abort", () => opening.cancel());
  connection.addEventListener("back", () => opened.isWhole || load(), { signal });
  // Another tab may have changed the clips.
  document.addEventListener("visibilitychange", () => document.hidden || loadClips(opened).catch(() => {}), { signal });
  if (model) name.value = model;
  return open();
}

function open() {
  opened = { trainingSet: TrainingSet.of(name.value), signal: opening.begin(), isWhole: false };
  clearErrors(byId("teach"));
  // The steps stay usable while they load, or the click that left the name's field would be lost.
  showActions(opened.trainingSet, opened.signal);
  switchTraining(opened.trainingSet, opened.signal);
  setUsable(true);
  return load();
}

function load() {
  const current = opened;
  const { trainingSet, signal } = current;
  return reporting(byId("teach-error"), async () => {
    if (!name.checkValidity()) refuse(`A model needs a name of ${name.title.toLowerCase()}.`);
    rememberModel(trainingSet.name);
    await loadClips(current);
    const models = await requestJson("models", { signal });
    const stored = models.find((each) => each.name === trainingSet.name);
    if (stored?.built_in) refuse(`${trainingSet.name} is built in and cannot be changed. Choose another name.`);
    await offerRecipes(trainingSet.name, models, signal);
    await resumeTraining(stored);
    current.isWhole = true;
  });
}

async function loadClips({ trainingSet, signal }) {
  const taught = await trainingSet.load(signal);
  const others = taught.filter(({ model }) => model !== trainingSet.name);
  const link = ({ model, examples }) =>
    element("a", { class: "chip", href: addressOf("teach", model) }, `${model} · ${count(examples, "clip")}`);
  fill(byId("teach-others"), others.length && ["Go on with", ...others.map(link)]);
}

function refuse(reason) {
  setUsable(false);
  throw new Error(reason);
}

function setUsable(usable) {
  for (const step of document.querySelectorAll(".needs-model")) step.disabled = !usable;
}
