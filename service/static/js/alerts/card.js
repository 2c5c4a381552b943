// One alert: its snapshot and clip, and the three answers to whether it was right.

import { request, requestBlob, requestJson } from "../api.js";
import { button, byId, element, errorRegion, onSubmit, openDialog, paragraph } from "../dom.js";
import { reporting } from "../feedback.js";
import { lazyPicture } from "../lazy-picture.js";
import { Picture } from "../picture.js";
import { actionText, actorName, BACKGROUND, dateAndTime, seconds } from "../wording.js";

const picture = new Picture(byId("alert-picture"));

/** `labels` are its model's. `onChange` gets the event once it is answered, or nothing once it is deleted. */
export function alertCard(event, labels, onChange) {
  const { id, alert, camera, time, label, actor, duration_s, zones, detail, snapshot, clip } = event;
  const title = `${alert} · ${camera}`;
  const error = errorRegion();
  const facts = label
    ? [
        `${actorName(actor)}: ${actionText(event)}`,
        duration_s >= 1 && `for ${seconds(duration_s)}`,
        zones.length && `in ${zones.join(", ")}`,
      ]
    : [detail];
  const still = snapshot && lazyPicture(() => requestBlob(`events/${id}/snapshot`));
  const remove = async () => {
    if (!confirm(`Delete this alert of ${camera}, with its snapshot and clip?`)) return;
    await request(`events/${id}`, { method: "DELETE" });
    onChange();
  };
  return element(
    "li",
    { class: "card alert", "aria-label": `${title}, ${dateAndTime(time)}` },
    clip
      ? button(still, () => play(id, title), { class: "thumbnail", "aria-label": "Play the clip" })
      : element("div", { class: "thumbnail" }, still || paragraph("No picture", "hint")),
    element(
      "div",
      { class: "stack" },
      element(
        "header",
        { class: "row spread" },
        element("h2", {}, title),
        element("time", { class: "hint", datetime: time }, dateAndTime(time)),
      ),
      paragraph(facts.filter(Boolean).join(" ")),
      label && clip && review(event, labels, error, onChange),
      error,
      button("Delete", () => reporting(error, remove), { class: "plain start" }),
    ),
  );
}

function review(event, labels, error, onChange) {
  const status = element("p", { class: "hint", role: "status" });
  const other = element("input", { required: "", maxlength: 100, pattern: ".*\\S.*", size: 12 });
  const choices = element(
    "form",
    { class: "stack", hidden: "" },
    element(
      "div",
      { class: "chips" },
      labels.filter((label) => label !== event.label).map((label) => button(label, () => answer(label))),
    ),
    element("div", { class: "row bottom" }, element("label", { class: "field" }, "Another action", other), element("button", {}, "Save")),
  );
  const showChoices = (isOpen) => {
    if (choices.contains(document.activeElement)) otherwise.focus();
    choices.hidden = !isOpen;
    otherwise.ariaExpanded = isOpen;
  };
  const right = button("Right", () => answer(event.label));
  const otherwise = button("It was something else", () => showChoices(choices.hidden), { "aria-expanded": false });
  const nothing = button("Nothing happened", () => answer(BACKGROUND));
  const show = (example) => {
    const pressed = example && (example.label === event.label ? right : example.label === BACKGROUND ? nothing : otherwise);
    for (const each of [right, otherwise, nothing]) each.ariaPressed = each === pressed;
    status.textContent = example
      ? `Saved for ${example.model} as ${example.label === BACKGROUND ? "none of its actions" : `“${example.label}”`}.`
      : "";
  };
  const answer = (label) =>
    reporting(error, async () => {
      status.textContent = "Saving, once the clip is complete…";
      try {
        // A second answer corrects the first, in the same model.
        const example = await requestJson(`events/${event.id}/example`, { method: "POST", json: { label, model: event.example?.model } });
        onChange((event = { ...event, example }));
        showChoices(false);
      } finally {
        show(event.example);
      }
    });
  onSubmit(choices, () => answer(other.value));
  show(event.example);
  return element("div", { class: "stack" }, element("div", { class: "row" }, right, otherwise, nothing), choices, status);
}

function play(id, title) {
  const signal = openDialog(byId("alert-clip"));
  const curtain = byId("alert-curtain");
  byId("alert-title").textContent = title;
  curtain.textContent = "Fetching the clip. A new one is still being recorded for a few seconds…";
  return reporting(byId("alert-error"), async () => {
    const clip = await requestBlob(`events/${id}/clip`, { signal }).finally(() => signal.aborted || (curtain.textContent = ""));
    if (!(await picture.load(clip, signal))) throw new Error("This browser cannot play H.264 video.");
  });
}
