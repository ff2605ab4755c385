// The progress bar and the cancel button of a file upload.

import { fill, h } from "./dom.js";

// A shorter upload ends before the bar could be read.
const DISPLAY_DELAY_MS = 250;

/**
 * Shows the progress of `file` until `remove` is called; `signal` aborts if the user cancels. The server
 * acts once it has the whole body, so from then on only a request that `storesNothing` can be cancelled.
 */
export function showUploadProgress(file, storesNothing) {
  const controller = new AbortController();
  const label = h("span.grow", `Uploading ${file.name}`);
  const bar = h("progress", { value: 0, ariaLabel: `Upload of ${file.name}` });
  const cancelButton = h(
    "button.button",
    { type: "button", onclick: () => controller.abort() },
    "Cancel upload",
  );
  const element = h(".upload.stack", h(".row.tight", label, cancelButton), bar);
  const attachElement = () => {
    // A modal dialog makes the rest of the page inert.
    const dialogBody = [...document.querySelectorAll("dialog[open] > .stack")].at(-1);
    (dialogBody ?? document.getElementById("uploads")).append(element);
  };
  const timer = setTimeout(attachElement, DISPLAY_DELAY_MS);
  return {
    signal: controller.signal,
    setProgress(fraction) {
      bar.value = fraction;
      if (fraction < 1) return;
      bar.removeAttribute("value");
      fill(label, `Processing ${file.name}`);
      cancelButton.disabled = !storesNothing;
    },
    remove() {
      clearTimeout(timer);
      element.remove();
    },
  };
}
