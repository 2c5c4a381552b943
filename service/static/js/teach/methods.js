// The choice of a method, among those that the server has installed.

import { requestJson } from "../api.js";
import { byId, fill } from "../dom.js";

const select = byId("train-method");
let methods;
let isChosen = false;

select.addEventListener("change", () => {
  isChosen = true;
  explainChoice();
});

/** The default is left unnamed, which lets the server use another method where the clips show no person. */
export const chosenMethod = () => methods?.find((method) => method.name === select.value && !method.default)?.name;

/** Until the user chooses, a stored `model` keeps the method of its default version. */
export async function listMethods(model, signal) {
  if (!methods) {
    methods = await requestJson("methods", { signal });
    fill(select, methods.map(({ name }) => new Option(name)));
  }
  const used = model?.versions.find(({ version }) => version === model.aliases.default)?.method;
  if (!isChosen) select.value = (methods.find(({ name }) => name === used) ?? methods.find((method) => method.default)).name;
  explainChoice();
}

function explainChoice() {
  const { name, summary } = methods[select.selectedIndex];
  byId("train-method-hint").textContent = `${name} ${summary}.`;
}
