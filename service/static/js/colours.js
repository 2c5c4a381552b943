// One colour per action, the same on its boxes, segments and events.

const PALETTE_SIZE = 8;
const places = new Map();

export function colourOf(label) {
  if (label === null) return "var(--action-unknown)";
  if (!places.has(label)) places.set(label, places.size % PALETTE_SIZE);
  return `var(--action-${places.get(label)})`;
}
