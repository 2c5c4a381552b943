// One model's actions and clips: those on the server, and those on their way there.

import { request, requestBlob, requestJson } from "../api.js";
import { connection } from "../connection.js";
import { checkIsClip } from "../file-intake.js";
import { Queue } from "../tasks.js";
import { labelText, quotedList } from "../wording.js";

// Sending such a file again would not help.
const FILE_FAULTS = ["unreadable_video", "no_video_track", "still_image", "clip_too_short", "limit_exceeded", "upload_too_large"];

const trainingSets = new Map();
// One change at a time, which keeps them in order and leaves the server's workers free for others.
const changes = new Queue();

addEventListener("beforeunload", (event) => [...trainingSets.values()].some((each) => each.unsaved.length) && event.preventDefault());
connection.addEventListener("back", () => {
  for (const each of trainingSets.values()) for (const clip of each.clips) if (clip.error?.isUnreachable) each.send(clip);
});

// `key` stays the same through a clip's states.
const stored = (example) => ({ ...example, state: "stored", key: {} });

/** Spelt as the server will store it. */
const cleanLabel = (text) => text.normalize("NFC").trim().replace(/\s+/g, " ");

/**
 * Dispatches `change`. A clip is an example's fields with a `state`, and is replaced rather than changed:
 * `waiting` and `failed` ones hold their `file`, as does a `removed` one, so that it can be put back.
 */
export class TrainingSet extends EventTarget {
  /** An action without clips exists only here, since the server knows labels by their examples. */
  labels = new Set();
  clips = [];
  isLoaded = false;

  /** A training set outlives a change of the model's name, so that its uploads go on and nothing in it is lost. */
  static of(name) {
    if (!trainingSets.has(name)) trainingSets.set(name, Object.assign(new TrainingSet(), { name, path: `models/${name}/examples` }));
    return trainingSets.get(name);
  }

  get unsaved() {
    return this.inState("waiting", "failed");
  }

  inState(...states) {
    return this.clips.filter(({ state }) => states.includes(state));
  }

  /** Catch up with the server. Resolves to its summary of every model that has examples. */
  async load(signal) {
    const before = new Set(this.clips);
    const taught = await requestJson("examples", { signal });
    // Asked only of a model that has examples, since any other would be a 404.
    const listed = taught.some(({ model }) => model === this.name) ? await requestJson(this.path, { signal }) : [];
    const examples = new Map(listed.map((each) => [each.id, each]));
    this.clips = this.clips.flatMap((clip) => {
      const example = examples.get(clip.id);
      examples.delete(clip.id);
      // What changed while the list was on its way is newer than the list.
      if (clip.state !== "stored" || !before.has(clip)) return clip;
      if (!example) return [];
      return example.label === clip.label && example.subject === clip.subject ? clip : stored(example);
    });
    this.clips.push(...[...examples.values()].map(stored));
    this.isLoaded = true;
    this.#changed();
    return taught;
  }

  /** The action of this name, whatever its case. */
  find(text) {
    return [...this.labels].find((label) => labelText(label).toLowerCase() === labelText(cleanLabel(text)).toLowerCase());
  }

  addAction(text) {
    const label = this.find(text) ?? cleanLabel(text);
    this.labels.add(label);
    this.#changed();
    return label;
  }

  removeAction(label) {
    this.labels.delete(label);
    this.clips = this.clips.filter((clip) => clip.label !== label);
    this.#changed();
  }

  /** Renaming to another action's name merges the two. If it fails halfway, doing it again moves the rest. */
  renameAction(label, text) {
    return changes.add(async () => {
      const twin = this.find(text);
      const name = twin && twin !== label ? twin : cleanLabel(text);
      if (name === label) return;
      for (const clip of this.clips.filter((each) => each.label === label)) await this.#refile(clip, { label: name });
      this.labels = new Set([...this.labels].map((each) => (each === label ? name : each)));
      this.#changed();
    });
  }

  /** Give a clip another `label` or `subject`. */
  refile(clip, fields) {
    return changes.add(() => this.#refile(clip, fields));
  }

  /**
   * Upload a new clip, or a failed or removed one again. Resolves to `added`, `known` or `failed`.
   * Rejects only for a file that is no use, which is dropped. So is a new action that is left without a clip.
   */
  send(clip, { isNewAction = false } = {}) {
    const { file, label, subject, start_s, end_s, fps } = clip;
    const waiting = { state: "waiting", key: clip.key ?? {}, filename: file.name, file, label, subject, start_s, end_s, fps };
    this.#put(waiting);
    return changes.add(async () => {
      // Its action may have been renamed while it waited.
      const current = this.#current(waiting);
      try {
        await checkIsClip(file);
        const example = await requestJson(this.path, {
          method: "POST",
          form: { label: current.label, subject, start_s, end_s, fps, file },
        });
        const twin = this.inState("stored").find(({ id }) => id === example.id);
        this.clips = this.clips.filter((each) => each.id !== example.id);
        this.#put({ ...stored(example), key: waiting.key });
        return twin ? "known" : "added";
      } catch (error) {
        if (!error.code || FILE_FAULTS.includes(error.code)) {
          this.discard(waiting);
          if (isNewAction && !this.clips.some((each) => each.label === label)) this.removeAction(label);
          throw error;
        }
        this.#put({ ...current, state: "failed", error, twin: this.#twinIn(error) });
        return "failed";
      }
    });
  }

  /** Settle a failed clip that is stored already under another action or person, by moving that one. */
  async moveTwin(clip) {
    await this.refile(clip.twin, { label: clip.label, subject: clip.subject || clip.twin.subject });
    this.discard(clip);
  }

  remove(clip) {
    return changes.add(async () => {
      if (this.#current(clip)?.state !== "stored") return;
      const path = `${this.path}/${clip.id}`;
      const file = new File([await requestBlob(`${path}/clip`)], clip.filename);
      await request(path, { method: "DELETE" });
      this.#put({ ...this.#current(clip), state: "removed", file });
    });
  }

  discard({ key }) {
    this.clips = this.clips.filter((clip) => clip.key !== key);
    this.#changed();
  }

  /** Resolves once nothing is on its way. Rejects if a training now would lack something that is on the page. */
  async settled() {
    do await changes.add(() => {});
    while (this.inState("waiting").length);
    const taught = new Set(this.inState("stored").map(({ label }) => label));
    const empty = [...this.labels].filter((label) => !taught.has(label));
    const failed = new Set(this.inState("failed").map(({ label }) => label));
    if (failed.size) throw new Error(`Some clips of ${quotedList([...failed])} are not saved. Deal with those first, or discard them.`);
    if (empty.length) throw new Error(`There are no clips of ${quotedList(empty)}. Add some, or remove the action.`);
  }

  async #refile(clip, fields) {
    const current = this.#current(clip);
    if (!current) return;
    const isStored = current.state === "stored";
    this.#put({ ...current, ...(isStored ? await requestJson(`${this.path}/${current.id}`, { method: "PATCH", json: fields }) : fields) });
  }

  #twinIn({ code, detail }) {
    return code === "example_conflict" ? this.inState("stored").find(({ id }) => detail.includes(id)) : undefined;
  }

  #current({ key }) {
    return this.clips.find((clip) => clip.key === key);
  }

  #put(clip) {
    const index = this.clips.findIndex(({ key }) => key === clip.key);
    this.clips[index < 0 ? this.clips.length : index] = clip;
    this.#changed();
  }

  #changed() {
    for (const { label } of this.clips) this.labels.add(label);
    this.dispatchEvent(new Event("change"));
  }
}
