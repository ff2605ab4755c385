// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

import { cancelDeferredUpdate, runOrDeferUpdate } from "./deferred-updates.js";

/** h("a.button.primary", { href, onclick }, ...children); the properties are optional. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...rest);
}

/** Replaces an element's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  cancelDeferredUpdate(element);
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Like fill, but the control with the same data-focus as the focused one gets the keyboard back. */
export function refill(element, ...children) {
  const getFocusKey = (control) => control.dataset.focus ?? control.ariaLabel ?? control.textContent;
  runOrDeferUpdate(element, () => {
    const focusKey = element.contains(document.activeElement) ? getFocusKey(document.activeElement) : null;
    fill(element, ...children);
    if (focusKey === null) return;
    const controls = [...element.querySelectorAll("a, button, input, select, summary, [tabindex]")];
    controls.find((control) => getFocusKey(control) === focusKey)?.focus({ preventScroll: true });
  });
}

const ICONS = {
  live: "M12 3v3M12 18v3M3 12h3M18 12h3M6 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0M11 12a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  devices: "M4 4h7l9 9-7 7-9-9zM8.5 8.5v.01",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  floors: "M12 4l9 4.5-9 4.5-9-4.5zM3 12.5l9 4.5 9-4.5M3 16.5l9 4.5 9-4.5",
  zones: "M4 5h9v6h7v8H4zM13 11v8",
  surveys:
    "M4 18a2 2 0 1 0 4 0a2 2 0 1 0-4 0M16 6a2 2 0 1 0 4 0a2 2 0 1 0-4 0M8 18h7a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h7",
  models: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  accuracy: "M4 4v16h16M8 16v-4M12.5 16V7M17 16v-6",
  aps: "M2.5 9a14 14 0 0 1 19 0M6 12.7a9 9 0 0 1 12 0M9.3 16.2a4 4 0 0 1 5.4 0M12 19.5v.01",
  keys: "M8 3h8a1.5 1.5 0 0 1 1.5 1.5v15A1.5 1.5 0 0 1 16 21H8a1.5 1.5 0 0 1-1.5-1.5v-15A1.5 1.5 0 0 1 8 3M11 17.5h2",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  sites: "M5 21V4h10v17M15 10h4v11M3 21h18M9 8h2M9 12h2M9 16h2",
  plus: "M12 5v14M5 12h14",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  pin: "M12 21s-7-6.5-7-11a7 7 0 0 1 14 0c0 4.5-7 11-7 11M10 10a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  ruler: "M3 16L16 3l5 5L8 21zM7.5 11.5l2 2M11.5 7.5l2 2",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  "ap-positions": "M4 4h16v16H4zM7.5 10.5a6.5 6.5 0 0 1 9 0M9.8 13.2a3.2 3.2 0 0 1 4.4 0M12 16v.01",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  return fill(element, ...children);
}

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));
