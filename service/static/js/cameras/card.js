// One camera: its picture with its zones, its state, and who is in view.

import { addressOf } from "../address.js";
import { requestBlob } from "../api.js";
import { button, element, fill, paragraph } from "../dom.js";
import { drawPicture } from "../lazy-picture.js";
import { captionedBox } from "../picture.js";
import { actionName, versionName } from "../wording.js";
import { openZoneEditor, outlines } from "./zones.js";

const STATES = {
  starting: "Starting",
  connected: "Watching",
  disconnected: "Disconnected",
  frozen: "Frozen",
  finished: "Finished",
  failed: "Failed",
};

export class CameraCard {
  #camera;
  #canvas = element("canvas", { role: "img" });
  #zones = element("div", { class: "zones" });
  #captions = element("div", { class: "boxes captions", "aria-hidden": true });
  #frame = element("div", { class: "picture veiled" }, this.#canvas, this.#zones, this.#captions);
  #curtain = paragraph("", "curtain");
  #state = element("span", { class: "badge", role: "status" });
  #people = paragraph("", "clipped");
  #detail = paragraph("", "notice");
  #about = paragraph("", "hint");

  constructor(name) {
    this.#canvas.ariaLabel = `What ${name} sees`;
    const buttons = element(
      "div",
      { class: "row" },
      button("Zones", () => openZoneEditor(this.#camera), { "aria-label": `Zones of ${name}` }),
      element(
        "a",
        { class: "button small", href: addressOf("alerts", null, { camera: name }), "aria-label": `Alerts of ${name}` },
        "Alerts",
      ),
    );
    const header = element(
      "header",
      { class: "row spread" },
      element("div", { class: "row" }, element("h2", {}, name), this.#state),
      buttons,
    );
    this.root = element(
      "article",
      { class: "card flush", "aria-label": name },
      element("div", { class: "stage" }, this.#frame, this.#curtain),
      element("div", { class: "padded" }, header, this.#detail, this.#people, this.#about),
    );
  }

  show(camera) {
    const { state, detail, model, source, fps, zones, alerts, actors } = (this.#camera = camera);
    const isWatched = state === "connected";
    this.#setState(STATES[state] ?? state, isWatched);
    this.#detail.textContent = detail ?? "";
    const people = `${actors.length} ${actors.length === 1 ? "person" : "people"}: ${[...new Set(actors.map(({ label }) => actionName({ label })))].join(", ")}`;
    this.#people.textContent = isWatched ? (actors.length ? people : "Nobody in view") : "";
    // The server draws the boxes and skeletons, which keeps them in step with its picture.
    fill(
      this.#captions,
      actors.map((actor) => captionedBox(actor, camera)),
    );
    fill(this.#zones, outlines(zones));
    const facts = [
      source,
      model && versionName(model),
      isWatched && `${Math.round(fps)} pictures a second`,
      alerts.length && `alerts: ${alerts.join(", ")}`,
    ];
    this.#about.textContent = facts.filter(Boolean).join(" · ");
  }

  showUnknown() {
    this.#setState("Unknown", false);
    this.#people.textContent = "";
  }

  /** Only while it is on the screen, because each picture costs the server time that its cameras need. */
  async refreshPicture(signal) {
    const { name, state } = this.#camera;
    const { top, bottom } = this.root.getBoundingClientRect();
    if (state !== "connected" || bottom < 0 || top > innerHeight) return;
    try {
      await drawPicture(this.#canvas, await requestBlob(`cameras/${name}/snapshot`, { query: { people: true }, signal }));
      this.#frame.style.setProperty("--aspect", this.#canvas.width / this.#canvas.height);
      this.#setCurtain("");
    } catch (error) {
      if (!signal.aborted) this.#setCurtain(error.message);
    }
  }

  #setState(text, isWatched) {
    if (this.#state.textContent !== text) this.#state.textContent = text;
    this.#state.classList.toggle("alarming", !isWatched && text !== STATES.starting);
    if (!isWatched) this.#setCurtain("No picture");
  }

  #setCurtain(text) {
    this.#curtain.textContent = text;
    this.#frame.classList.toggle("veiled", Boolean(text));
  }
}
