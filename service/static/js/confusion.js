// The confusion matrix, as a table.

import { element } from "./dom.js";
import { labelText } from "./wording.js";

export function confusionMatrix({ labels, counts, no_motion }) {
  const anyStill = no_motion.some(Boolean);
  const heading = (scope, label) => element("th", { scope }, element("span", { class: "clipped", title: label }, labelText(label)));
  const rows = labels.map((label, row) => {
    const cells = anyStill ? [...counts[row], no_motion[row]] : counts[row];
    const total = cells.reduce((sum, clips) => sum + clips) || 1;
    const cell = (clips, column) =>
      element("td", { class: clips ? (column === row ? "right" : "wrong") : "", "--share": clips / total }, String(clips));
    return element("tr", {}, heading("row", label), cells.map(cell));
  });
  const columns = (anyStill ? [...labels, "no motion"] : labels).map((label) => heading("col", label));
  const table = element(
    "table",
    { class: "confusion", "aria-label": "Confusion matrix" },
    element("thead", {}, element("tr", {}, element("td"), columns)),
    element("tbody", {}, rows),
  );
  return element(
    "figure",
    { class: "stack", "--columns": columns.length },
    element("div", { class: "scrolls" }, table),
    element(
      "figcaption",
      { class: "hint" },
      "Each row is what the clips show, and each column what the model answered. Counts off the diagonal are mistakes.",
    ),
  );
}
