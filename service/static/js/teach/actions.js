// The model's actions. One without clips exists only on this page, since the server knows labels by their examples.

import { byId, fill, onSubmit } from "../dom.js";
import { announce } from "../feedback.js";
import { ActionCard } from "./action-card.js";
import { adviseOn } from "./training.js";

const input = byId("action-name");
const cards = new Map();
let model;

input.addEventListener("input", () => input.setCustomValidity(""));
onSubmit(byId("action-form"), () => {
  // Spelt as the server will store it.
  const label = input.value.normalize("NFC").trim().replace(/\s+/g, " ");
  const twin = [...cards.keys()].find((other) => other.toLowerCase() === label.toLowerCase());
  if (!label) input.setCustomValidity("Give the action a name.");
  if (twin) input.setCustomValidity(`There already is an action named “${twin}”.`);
  if (!input.reportValidity()) return;
  addCard(label);
  reportCounts();
  input.value = "";
  announce(`Added ${label}. Record or add its clips above, or name another action.`);
});

export function switchModel(name) {
  for (const card of cards.values()) card.clear();
  if (name === model) return;
  model = name;
  cards.clear();
  fill(byId("actions"));
  reportCounts();
}

export function showExamples(examples) {
  for (const { label } of examples) if (!cards.has(label)) addCard(label);
  for (const [label, card] of cards) card.show(examples.filter((example) => example.label === label));
  reportCounts();
}

function addCard(label) {
  const card = new ActionCard(model, label, {
    onChange: reportCounts,
    onDismiss() {
      cards.delete(label);
      card.root.remove();
      input.focus();
      reportCounts();
    },
  });
  cards.set(label, card);
  byId("actions").append(card.root);
}

function reportCounts() {
  adviseOn(new Map([...cards].map(([label, card]) => [label, card.size])));
}
