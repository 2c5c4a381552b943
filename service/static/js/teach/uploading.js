// Files on their way into a training set.

import { byId } from "../dom.js";
import { announce } from "../feedback.js";
import { count } from "../wording.js";

const MAX_NAMED = 8;

/** Read when a clip is dropped or recorded, since the field may have changed by its turn to be uploaded. */
export const whoIsActing = () => byId("teach-subject").value.trim();

/**
 * A folder of videos is an action, and a folder of folders holds an action in each. With `label`, files and folders
 * of files go to that action. One bad file does not stop the rest, and the error names them all.
 */
export async function uploadAll(trainingSet, chosen, label) {
  if (!chosen.length) throw new Error("That folder holds no files.");
  const nested = new Set(chosen.filter(({ folders }) => folders.length > 1).map(({ folders }) => folders[0]));
  const [subject, known] = [whoIsActing(), new Set(trainingSet.labels)];
  const outcomes = await Promise.all(
    chosen.map(async ({ file, folders }) => {
      const action = nested.has(folders[0]) ? folders[1] : (label ?? folders[0]);
      if (!action) return `${file.name} is not in the folder of an action. If it is a clip, drop it on its action.`;
      const clip = { file, label: trainingSet.addAction(action), subject };
      return trainingSet.send(clip, { isNewAction: !known.has(trainingSet.find(action)) }).then(
        (outcome) => outcome === "known" && `${file.name} is here already.`,
        ({ message }) => (message.includes(file.name) ? message : `${file.name}: ${message}`),
      );
    }),
  );
  announce(`${trainingSet.name} has ${count(trainingSet.inState("stored").length, "clip")}.`);
  const faults = outcomes.filter(Boolean);
  if (faults.length > MAX_NAMED) faults.splice(MAX_NAMED, Infinity, `And ${faults.length - MAX_NAMED} more.`);
  if (faults.length) throw new Error(faults.join("\n"));
}
