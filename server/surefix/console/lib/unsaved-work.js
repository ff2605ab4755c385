// Asks before navigation, or another action, discards what the user has drawn or typed.

import { h } from "./dom.js";
import { button, dialog } from "./ui.js";

let unsavedDescription = null;

/** `description` completes "Your changes to ... are not saved", for example "the plan". */
export function markUnsaved(description) {
  unsavedDescription = description;
}

export const clearUnsaved = () => markUnsaved(null);
export const hasUnsavedWork = () => unsavedDescription !== null;

/** Resolves to true if there is no unsaved work, or the user agrees to discard it. */
export async function confirmDiscard() {
  if (!hasUnsavedWork()) return true;
  const isConfirmed = await dialog("Discard your changes?", (close) => [
    h("p", `Your changes to ${unsavedDescription} are not saved.`),
    h(
      ".row",
      button("Keep editing", () => close(false), { kind: "primary" }),
      button("Discard", () => close(true), { kind: "risky" }),
    ),
  ]);
  if (isConfirmed) clearUnsaved();
  return Boolean(isConfirmed);
}

/** Whether a submitted form is waiting for the server. Its result, such as a new key, is shown only once. */
export const hasPendingSubmission = () => document.querySelector("form [aria-busy=true], .upload") !== null;

addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork() || hasPendingSubmission()) event.preventDefault();
});
