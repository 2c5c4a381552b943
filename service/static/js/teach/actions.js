// The list of a training set's actions, and the ways to add one.

import { arrange, byId, onSubmit } from "../dom.js";
import { announce, reporting } from "../feedback.js";
import { acceptDrops, chooseFiles } from "../file-intake.js";
import { BACKGROUND, labelText } from "../wording.js";
import { ActionCard } from "./action-card.js";
import { openMarker } from "./marker.js";
import { uploadAll } from "./uploading.js";

const input = byId("action-name");
const error = byId("actions-error");
let cards = new Map();
let trainingSet;

const addFolders = (chosen) => reporting(error, () => byId("teach-actions").disabled || uploadAll(trainingSet, chosen));

acceptDrops(byId("teach"), addFolders);
chooseFiles(byId("add-folder"), addFolders, { folder: true });
chooseFiles(byId("add-marked"), ([{ file }]) => reporting(error, () => openMarker(trainingSet, file)));
byId("add-background").addEventListener("click", () => {
  trainingSet.addAction(BACKGROUND);
  cards.get(BACKGROUND).root.querySelector("button").focus();
});
input.addEventListener("input", () => input.setCustomValidity(""));
onSubmit(byId("action-form"), () => {
  const twin = trainingSet.find(input.value);
  if (!input.value.trim()) input.setCustomValidity("Give the action a name.");
  if (twin) input.setCustomValidity(`There already is an action named “${labelText(twin)}”.`);
  if (!input.reportValidity()) return;
  announce(`Added ${trainingSet.addAction(input.value)}. Record or add its clips above, or name another action.`);
  input.value = error.textContent = "";
});

/** Follow this training set until `signal` aborts. */
export function showActions(shown, signal) {
  if (shown !== trainingSet) cards = new Map();
  trainingSet = shown;
  trainingSet.addEventListener("change", update, { signal });
  update();
}

function update() {
  const list = byId("actions");
  const hadFocus = list.contains(document.activeElement);
  cards = new Map([...trainingSet.labels].map((label) => [label, cards.get(label) ?? new ActionCard(trainingSet, label)]));
  arrange(
    list,
    [...cards.values()].map(({ root }) => root),
  );
  for (const card of cards.values()) card.update();
  if (hadFocus && !list.contains(document.activeElement)) input.focus({ preventScroll: true });
  byId("add-background").hidden = trainingSet.labels.has(BACKGROUND);
  byId("actions-unloaded").hidden = trainingSet.isLoaded;
}
