// Building and finding elements. A string only ever becomes a text node or an attribute's value.

export const byId = (id) => document.getElementById(id);

/** A function among `attributes` listens to the event of its name, and `--name` sets a CSS variable. */
export const element = (tag, ...content) => build(document.createElement(tag), ...content);

export const svg = (tag, ...content) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...content);

function build(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

/** Replace the children. Arrays are flattened and empty values left out, which allows `condition && child`. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

/** As `fill`, but children that stay are not moved, so they keep the focus and a click that has begun. */
export function arrange(node, children) {
  const wanted = new Set(children);
  for (const child of [...node.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, index) => node.children[index] === child || node.insertBefore(child, node.children[index] ?? null));
}

export const button = (text, click, attributes = {}) => element("button", { type: "button", class: "small", click, ...attributes }, text);

export const paragraph = (text, style = "") => element("p", { class: style }, text);

export const errorRegion = () => element("p", { class: "error", role: "alert" });

export function onSubmit(form, handle) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

/** Show a dialog, and return a signal that aborts when it closes. */
export function openDialog(dialog) {
  const open = new AbortController();
  dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close(), { signal: open.signal });
  dialog.addEventListener("close", () => open.abort(), { once: true });
  dialog.showModal();
  return open.signal;
}
