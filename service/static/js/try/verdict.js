// The verdict on a clip, in plain words.

import { byId } from "../dom.js";
import { announce } from "../feedback.js";
import { percent, seconds, versionName } from "../wording.js";
import { showScores } from "./scores.js";

const WORDS = {
  recognized: ({ label, confidence }) => [label, `${percent(confidence)} confident. If several people move, this is the most prominent one.`],
  unknown: ({ best_match, confidence }) => [
    "Unknown action",
    `Something moves, but the clip as a whole is not clearly one action that this model knows. The closest is “${best_match}”, at ${percent(confidence)} confidence. If it holds several actions, see the timeline.`,
  ],
  no_motion: () => ["No motion", "Nothing moves in this clip, so there is no action to name. Try one where the person is larger or better lit."],
};

export function showVerdict(recognition) {
  const { status, model, video, elapsed_ms } = recognition;
  const [headline, detail] = WORDS[status](recognition);
  const caveat = video.truncated ? " The file is cut short, so this covers only what could be read." : "";
  byId("verdict-label").textContent = headline;
  byId("verdict-label").classList.toggle("quiet", status !== "recognized");
  byId("verdict-detail").textContent = detail + caveat;
  byId("verdict-source").textContent =
    `${versionName(model)} · ${seconds(video.duration_s)} of video in ${Math.round(elapsed_ms)}\u00a0ms`;
  showScores(recognition);
  announce(`${headline}. ${detail}${caveat}`);
}
