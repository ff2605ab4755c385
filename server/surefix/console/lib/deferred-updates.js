// Holds back updates of an element while a control in it is pressed. Browsers fire `click` on release, and
// only if the pressed element is still in the document.

// A touch fires `click` shortly after `pointerup`; a drag fires none.
const CLICK_TIMEOUT_MS = 350;

const pendingUpdates = new Map();
let pressedElement = null;
let releaseTimer;

function startPress({ target }) {
  clearTimeout(releaseTimer);
  pressedElement = target;
}

function endPress() {
  clearTimeout(releaseTimer);
  pressedElement = null;
  setTimeout(() => {
    for (const [element, update] of [...pendingUpdates]) runOrDeferUpdate(element, update);
  });
}

function scheduleEndOfPress() {
  clearTimeout(releaseTimer);
  releaseTimer = setTimeout(endPress, CLICK_TIMEOUT_MS);
}

addEventListener("pointerdown", startPress, true);
addEventListener("keydown", (event) => event.key === " " && startPress(event), true);
addEventListener("click", endPress, true);
addEventListener("blur", endPress);
for (const type of ["pointerup", "pointercancel", "contextmenu", "keyup"]) {
  addEventListener(type, scheduleEndOfPress, true);
}

/** Calls `update` now, or after the current press if that is inside `element`. Only the latest is kept. */
export function runOrDeferUpdate(element, update) {
  if (element.contains(pressedElement)) {
    pendingUpdates.set(element, update);
  } else {
    pendingUpdates.delete(element);
    update();
  }
}

export const cancelDeferredUpdate = (element) => pendingUpdates.delete(element);
