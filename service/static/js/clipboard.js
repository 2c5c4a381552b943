// A button that copies a block of text.

import { announce } from "./feedback.js";

/** Returns a function to call when the text has changed. */
export function offerCopy(button, block) {
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    } catch {
      // An insecure origin has no clipboard.
      getSelection().selectAllChildren(block);
      button.textContent = "Selected: copy it now";
    }
    announce(button.textContent);
  });
  return () => (button.textContent = "Copy");
}
