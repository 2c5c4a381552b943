// How figures and verdicts read, wherever they are shown.

export const percent = (share) => `${Math.round(100 * share)}%`;

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const seconds = (time_s) => `${time_s.toFixed(1)} s`;

export function clock(time_s) {
  const whole = Math.floor(time_s);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** The label of clips that show none of the actions. */
export const BACKGROUND = "_background";

export const labelText = (label) => (label === BACKGROUND ? "None of these" : label);

export const quotedList = (labels) => new Intl.ListFormat("en").format(labels.map((label) => `“${labelText(label)}”`));

export const dateAndTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** With its count, if the movement repeats. */
export const actionName = ({ label, repetitions }) => (label === null ? "unknown" : repetitions > 1 ? `${label} ×${repetitions}` : label);

/** An unknown action's confidence is left out, since it belongs to a match that is not shown. */
export const actionText = (action) => (action.label === null ? "unknown" : `${actionName(action)} ${percent(action.confidence)}`);

export const actorName = (actor) => `Person ${actor}`;

export const versionName = ({ name, version }) => `${name}, version ${version}`;
