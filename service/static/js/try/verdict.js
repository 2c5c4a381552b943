// The verdict on a clip, in plain words.

import { button, byId, fill } from "../dom.js";
import { announce } from "../feedback.js";
import { count, percent, seconds, versionName } from "../wording.js";
import { seek } from "./player.js";
import { showScores } from "./scores.js";

const WORDS = {
  recognized: ({ label, confidence, repetitions }) => [
    label,
    `${percent(confidence)} confident${repetitions > 1 ? `, with ${count(repetitions, "repetition")}` : ""}. If several people act, this is the most prominent one.`,
  ],
  unknown: ({ best_match, confidence }) =>
    best_match === null
      ? ["Nobody seen", "Something moves, but this model looks for people and found none. Try a clip where the whole body is in view."]
      : [
          "Unknown action",
          `The clip as a whole is not clearly one action that this model knows. The closest is “${best_match}”, at ${percent(confidence)} confidence.`,
        ],
  no_motion: () => [
    "No motion",
    "Nothing moves in this clip, so there is no action to name. Try one where the person is larger or better lit.",
  ],
};

export function showVerdict(recognition) {
  const { status, label, actions, crowded, model, video, elapsed_ms } = recognition;
  const [headline, detail] = WORDS[status](recognition);
  const caveat =
    (video.truncated ? " The file is cut short, so this covers only what could be read." : "") +
    (video.low_frame_rate ? " The frame rate is too low to judge movement." : "") +
    (crowded ? " There are too many people at once, so only the most prominent were followed." : "");
  const seen = [...Map.groupBy(actions, (action) => action.label)].map(([name, [first]]) =>
    button(name, () => seek(first.start_s), { title: `First at ${seconds(first.start_s)}` }),
  );
  fill(byId("verdict-actions"), actions.some((action) => action.label !== label) && ["It shows", ...seen]);
  byId("verdict-label").textContent = headline;
  byId("verdict-label").classList.toggle("quiet", status !== "recognized");
  byId("verdict-detail").textContent = detail + caveat;
  byId("verdict-source").textContent = `${versionName(model)} · ${seconds(video.duration_s)} of video in ${Math.round(elapsed_ms)}\u00a0ms`;
  showScores(recognition);
  announce(`${headline}. ${detail}${caveat}`);
}
