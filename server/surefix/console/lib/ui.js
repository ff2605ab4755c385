// The parts that pages are made of: buttons, forms, dialogs, tables and empty states.

import { ApiError } from "./api.js";
import { fill, h, icon } from "./dom.js";

export function toast(message, kind = "good") {
  const note = h(`.toast.${kind}`, { onclick: () => note.remove() }, message);
  fill(document.getElementById("toasts"), note);
  setTimeout(() => note.remove(), kind === "good" ? 4000 : 15_000);
}

/** Runs an action once at a time, with `control` marked busy; a refusal goes to `report`. */
export async function attempt(control, action, report = (message) => toast(message, "bad")) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (error.cancelled) toast(error.message);
    else report(error.message);
    if (!(error instanceof ApiError)) throw error;
  } finally {
    control.ariaBusy = null;
  }
}

export function button(label, action, { kind = "plain", glyph, ...properties } = {}) {
  const onclick = () => attempt(element, action);
  const element = h(
    `button.button.${kind}`,
    { type: "button", onclick, ...properties },
    glyph && icon(glyph),
    label,
  );
  return element;
}

export const iconButton = (glyph, label, action) =>
  button(null, action, { kind: "bare", glyph, title: label, ariaLabel: label });

export const link = (label, href, kind = "plain") => h(`a.button.${kind}`, { href }, label);

function chooseFile(accept, multiple, onFiles) {
  const input = h("input", {
    type: "file",
    accept,
    multiple,
    onchange: () => input.files[0] && onFiles([...input.files]),
  });
  input.click();
}

/** With `multiple`, `onFile` is given an array of files; so too in dropZone. */
export function fileButton(label, accept, onFile, { multiple = false } = {}) {
  const onclick = () =>
    chooseFile(accept, multiple, (files) => attempt(element, () => onFile(multiple ? files : files[0])));
  const element = h("button.button", { type: "button", onclick }, icon("upload"), label);
  return element;
}

/** A place to drop a file, which is also a button that asks for one. */
export function dropZone(label, hint, accept, onFile, { multiple = false } = {}) {
  const take = (files) => {
    if (zone.ariaBusy === "true") toast("Wait for the current file, then add this one again.", "bad");
    else if (files.length > 1 && !multiple) toast(`Drop one file here, not ${files.length}.`, "bad");
    else if (files.length > 0) attempt(zone, () => onFile(multiple ? files : files[0]));
  };
  const hover = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") take([...event.dataTransfer.files]);
  };
  const handlers = { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) };
  const zone = h(
    "button.drop",
    { type: "button", onclick: () => chooseFile(accept, multiple, take), ...handlers },
    icon("upload"),
    h("strong", label),
    h("span", hint),
  );
  return zone;
}

function labelled(label, control, hint) {
  control.ariaDescription = hint ?? null;
  return h(".field", h("label.field", h("span", label), control), hint && h("small", hint));
}

export const field = (label, name, { hint, ...properties } = {}) =>
  labelled(label, h("input", { name, required: true, autocomplete: "off", ...properties }), hint);

export const numberField = (label, name, properties) =>
  field(label, name, { type: "number", step: "any", ...properties });

/** `options` maps each value to its text. */
export function choice(label, name, options, { value: chosen, ...properties } = {}) {
  const items = Object.entries(options).map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return labelled(label, h("select", { name, ...properties }, items));
}

export const toggle = (label, checked, onChange) =>
  h(
    "label.toggle",
    h("input", {
      type: "checkbox",
      checked,
      onchange: (event) => onChange(event.target.checked),
    }),
    label,
  );

/** A form that hands its values to `onSubmit` and shows a refusal in place, keeping what was typed. */
export function form(fields, submitLabel, onSubmit, { onCancel, kind = "primary" } = {}) {
  const problem = h("p.note.bad", { role: "alert" });
  const submit = h(`button.button.${kind}`, submitLabel);
  const cancel = onCancel && button("Cancel", onCancel);
  const setCancellable = (isCancellable) => {
    if (cancel) cancel.disabled = !isCancellable;
    element.closest("dialog")?.setAttribute("closedby", isCancellable ? "closerequest" : "none");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    for (const input of element.querySelectorAll("input")) {
      if (input.type === "text") input.value = input.value.trim();
    }
    if (!element.reportValidity()) return;
    const values = Object.fromEntries(new FormData(element));
    attempt(
      submit,
      async () => {
        setCancellable(false);
        try {
          await onSubmit(values);
        } finally {
          setCancellable(true);
        }
      },
      (message) => fill(problem, message),
    );
  };
  const element = h("form.stack", { onsubmit }, fields, problem, h(".row", submit, cancel));
  return element;
}

/** Opens a modal dialog; `content` is given the function that closes it. Resolves to that call's value. */
export function dialog(title, content) {
  return new Promise((resolve) => {
    let result;
    const close = (value) => {
      result = value;
      element.close();
    };
    const onclose = () => {
      element.remove();
      resolve(result);
    };
    const element = h("dialog", { ariaLabel: title, onclose }, h(".stack", h("h2", title), content(close)));
    element.oncancel = (event) => element.getAttribute("closedby") === "none" && event.preventDefault();
    document.body.append(element);
    element.showModal();
  });
}

/** A form in a dialog. Resolves to true once `onSubmit` has succeeded. */
export const ask = (title, fields, submitLabel, onSubmit, kind) =>
  dialog(title, (close) => {
    const submit = async (values) => {
      await onSubmit(values);
      close(true);
    };
    return form(fields, submitLabel, submit, { onCancel: () => close(false), kind });
  });

export const confirm = (title, text, submitLabel, action) =>
  ask(title, h("p", text), submitLabel, action, "danger");

/** Tries `action(false)`. If the server objects with a 409, shows why and offers `action(true)`. */
export async function insisting(title, submitLabel, action) {
  try {
    await action(false);
    return true;
  } catch (error) {
    if (error.status !== 409) throw error;
    return confirm(title, error.message, submitLabel, () => action(true));
  }
}

export const badge = (text, kind = "neutral") => h(`span.badge.${kind}`, text);
export const swatch = (colour) => h("span.swatch", { style: { background: colour } });
export const card = (title, ...children) => h("section.card.stack", title && h("h2", title), children);
export const stat = (value, label) => h(".stat", h("strong", value), h("span", label));
export const list = (items) => h("ul.list", items);

/** A line of a list: a mark, a title over a detail, and controls at the end. */
export const item = (mark, title, detail, ...controls) =>
  h("li", mark, h(".grow", h("strong", title), detail && h("small", detail)), controls);

export const empty = (glyph, title, text, ...actions) =>
  h(".empty", icon(glyph), h("h2", title), h("p", text), actions.length > 0 && h(".row", actions));

/** On a narrow screen each row becomes a card, and its cells carry their headings. */
export function table(headings, rows) {
  const cells = (row) => row.map((cell, i) => h("td", { "data-label": headings[i] }, cell));
  return h(
    "table.records",
    h(
      "thead",
      h(
        "tr",
        headings.map((heading) => h(heading ? "th" : "td", heading)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", cells(row))),
    ),
  );
}

export function copyable(label, text) {
  const input = h("input.mono", {
    value: text,
    readOnly: true,
    ariaLabel: label,
    onfocus: () => input.select(),
  });
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    fill(control, "Copied");
  };
  const control = navigator.clipboard && button("Copy", copy);
  return h(".row.tight", input, control);
}

/** A page: its heading, then a column of cards or a workspace. */
export const page = (title, summary, actions, ...body) => [
  h("header.heading", h(".grow", h("h1", { tabIndex: -1 }, title), h("p", summary)), h(".row", actions)),
  body,
];
export const column = (...cards) => h(".column.stack", cards);
export const workspace = (map, panel) => h(".workspace", map.element, panel);
export const panel = (...children) => h("aside.panel.stack", children);

/** What a page shows in place of anything that needs a trained model. */
export const untrained = (page, glyph, text) =>
  column(
    card(null, empty(glyph, "No model yet", text, link("Go to models", page.href("models"), "primary"))),
  );
