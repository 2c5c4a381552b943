// A stick figure through a person's joints.

import { svg } from "./dom.js";

const SEEN = 0.5;
const SIDE = [
  ["shoulder", "elbow"],
  ["elbow", "wrist"],
  ["shoulder", "hip"],
  ["hip", "knee"],
  ["knee", "ankle"],
  ["ankle", "foot_index"],
];
const BONES = [
  ["left_shoulder", "right_shoulder"],
  ["left_hip", "right_hip"],
  ...["left", "right"].flatMap((side) => [["nose", `${side}_ear`], ...SIDE.map((bone) => bone.map((joint) => `${side}_${joint}`))]),
];

/** `keypoints` are in a picture of this size. A hidden joint's place is a guess, so its bones are left out. */
export function skeleton(keypoints, colour, { width, height }) {
  const lines = BONES.map((bone) => bone.map((joint) => keypoints[joint]))
    .filter((ends) => ends.every((end) => end?.visibility >= SEEN))
    .map(([from, to]) => `M${from.x} ${from.y}L${to.x} ${to.y}`);
  const path = () => svg("path", { d: lines.join("") });
  // Twice: a dark line beneath the coloured one keeps it visible on any ground.
  return (
    lines.length &&
    svg("svg", { class: "skeleton", viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "--colour": colour }, path(), path())
  );
}
