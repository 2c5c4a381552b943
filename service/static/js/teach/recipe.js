// How to train: from another model, or afresh with one of the methods that the server has installed.

import { requestJson } from "../api.js";
import { byId, fill } from "../dom.js";
import { labelChips } from "../model-picker.js";

const [method, base] = [byId("train-method"), byId("teach-base")];
// What the user chose for each model, by its name.
const choices = new Map();
let methods;
let shown;

for (const select of [method, base]) {
  select.addEventListener("change", () => {
    choices.set(shown.name, { method: method.value, base: base.value });
    explain();
  });
}

const usualMethod = () => methods.find((each) => each.default).name;

const defaultVersion = (model) => model?.versions.find(({ version }) => version === model.aliases.default);

/** The body of a request to train. What it leaves out, the server does as it did before. */
export function trainingOptions(name) {
  if (shown?.name !== name) return {};
  if (base.value) return { from: base.value };
  // Unnamed, the usual method gives way to another where the clips show no person. Named, it drops an earlier base.
  return method.value === usualMethod() && !shown.earlierBase ? {} : { method: method.value };
}

/** Until the user chooses, the model `name` keeps the base and the method of its default version. */
export async function offerRecipes(name, models, signal) {
  methods ??= await requestJson("methods", { signal });
  const current = defaultVersion(models.find((model) => model.name === name));
  const usable = models.filter((model) => model.built_in && defaultVersion(model)?.method === usualMethod()).map((model) => model.name);
  const earlierBase =
    current && !current.damage
      ? (await requestJson(`models/${name}/versions/${current.version}`, { signal })).parameters.base
      : usable.find((each) => name === `${each}-corrected`);
  const kept = usable.find((each) => earlierBase?.startsWith(`${each}:`)) ?? earlierBase;
  shown = { name, models, earlierBase };
  fill(
    method,
    methods.map((each) => new Option(each.name)),
  );
  fill(
    base,
    base.options[0],
    [...new Set([...usable, kept])].map((each) => each && new Option(each)),
  );
  base.value = choices.get(name)?.base ?? kept ?? "";
  method.value = choices.get(name)?.method ?? methods.find((each) => each.name === current?.method)?.name ?? usualMethod();
  explain();
}

function explain() {
  method.disabled = Boolean(base.value);
  if (base.value) method.value = usualMethod();
  const { name, summary } = methods[method.selectedIndex];
  const labels = defaultVersion(shown.models.find((model) => model.name === base.value))?.labels;
  byId("train-method-hint").textContent =
    `${name} ${summary}.${base.value ? ` A model that starts from ${base.value} keeps its method.` : ""}`;
  fill(byId("teach-base-knows"), labels && ["It will also know", ...labelChips(labels)]);
}
