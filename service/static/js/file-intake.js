// Taking files by drop or from the system's picker.

import { element } from "./dom.js";

// A drop that misses would otherwise replace the page with the video.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

export function acceptFiles({ zone, button, multiple = false }, onFiles) {
  // No `accept`: the server reads more formats than a browser counts as video.
  const input = element("input", { type: "file", hidden: "" });
  const deliver = (files) => files.length && onFiles([...files]);
  input.multiple = multiple;
  input.addEventListener("change", () => {
    deliver(input.files);
    input.value = ""; // Or choosing the same file again would go unnoticed.
  });
  zone.append(input);
  button.addEventListener("click", () => input.click());
  zone.addEventListener("dragover", () => zone.classList.add("dragged-over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("dragged-over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dragged-over");
    deliver(event.dataTransfer.files);
  });
}
