// A bar for each action's score.

import { byId, element, fill } from "../dom.js";

const KINDS = {
  svm: { meaning: "Higher is better. A bar to the right of the line speaks for the action.", length: (score) => score },
  similarity: { meaning: "Similarity to each action’s words. Higher is better.", length: (score) => score, full: 1 },
  hausdorff: {
    meaning: "Distance from each action’s examples. Lower is better, so the nearest has the longest bar.",
    length: (distance, all) => (distance ? Math.min(...all) / distance : 1),
  },
};

export function showScores({ scores, score_type, status, best_match }) {
  const { meaning, length, full = 0 } = KINDS[score_type];
  // Sorted again, because JavaScript moves keys that look like numbers to the front.
  const rows = Object.entries(scores)
    .map(([label, score]) => ({ label, score, reach: length(score, Object.values(scores)) }))
    .sort((a, b) => b.reach - a.reach);
  const low = Math.min(0, ...rows.map(({ reach }) => reach));
  const span = Math.max(full, ...rows.map(({ reach }) => reach)) - low || 1;
  const bars = rows.map(({ label, score, reach }) =>
    element(
      "li",
      { class: label === best_match ? `best ${status}` : "" },
      element("span", { class: "clipped", title: label }, label),
      element("span", {
        class: "bar",
        "--zero": -low / span,
        "--from": (Math.min(reach, 0) - low) / span,
        "--length": Math.abs(reach) / span,
      }),
      element("span", { class: "figure" }, score.toFixed(2).replace("-", "−")),
    ),
  );
  fill(byId("score-bars"), bars);
  byId("score-meaning").textContent = meaning;
  byId("scores").hidden = !rows.length;
}
