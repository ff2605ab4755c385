// A site's AP positions, saved as they change, and the forms and notes that change them.

import { h } from "../lib/dom.js";
import { floorName } from "../lib/format.js";
import * as ui from "../lib/ui.js";

const APPLIED_TOLERANCE_M = 0.01;

export class ApPositionStore {
  #api;
  #onChange;
  #lastRequest = Promise.resolve();

  /** `onChange` runs after each request, also a failed one, so that a dragged marker returns to its position. */
  constructor(api, positions, onChange) {
    [this.#api, this.positions, this.#onChange] = [api, positions, onChange];
  }

  findPosition(ap) {
    return this.positions.find((position) => position.ap === ap);
  }

  /** An absent `z_m` keeps the stored height. */
  savePosition({ ap, ...fields }) {
    return this.#enqueueRequest(async () => {
      const json = { z_m: this.findPosition(ap)?.z_m, ...fields };
      const saved = await this.#api.put(`ap-positions/${encodeURIComponent(ap)}`, { json });
      const others = this.positions.filter((position) => position.ap !== saved.ap);
      this.positions = [...others, saved].sort((first, second) => first.ap.localeCompare(second.ap));
    });
  }

  deletePosition(ap) {
    return this.#enqueueRequest(async () => {
      await this.#api.delete(`ap-positions/${encodeURIComponent(ap)}`);
      this.positions = this.positions.filter((position) => position.ap !== ap);
    });
  }

  waitUntilSaved() {
    return this.#lastRequest;
  }

  /** Requests run in order, so that the last of two quick drags wins. */
  #enqueueRequest(sendRequest) {
    const request = this.#lastRequest.then(sendRequest).finally(this.#onChange);
    this.#lastRequest = request.catch(() => {});
    return request;
  }
}

/** Opens a form for the coordinates of `position`, and for its BSSID if it has no `ap`. */
export function askForPosition(store, site, position) {
  const roundToCentimetres = (value) => value && Number(value.toFixed(2));
  const floors = [...new Set([position.floor, ...site.floors.map(({ floor }) => floor)])];
  const floorLabels = Object.fromEntries(floors.map((floor) => [floor, floorName(site, floor)]));
  const fields = [
    !position.ap && ui.field("BSSID", "ap", { maxLength: 128, placeholder: "58:cb:52:d7:b4:d9" }),
    ui.choice("Floor", "floor", floorLabels, { value: String(position.floor) }),
    h(
      ".pair",
      ui.numberField("x in metres", "x_m", { value: roundToCentimetres(position.x_m) }),
      ui.numberField("y in metres", "y_m", { value: roundToCentimetres(position.y_m) }),
    ),
    ui.numberField("Height above the floor in metres", "z_m", {
      value: position.z_m,
      required: false,
      placeholder: "Unknown",
    }),
  ];
  const submit = ({ ap = position.ap, floor, x_m, y_m, z_m }) =>
    store.savePosition({
      ap,
      floor: Number(floor),
      x_m: Number(x_m),
      y_m: Number(y_m),
      z_m: z_m === "" ? null : Number(z_m),
    });
  return ui.ask(position.ap ? `Position of ${position.ap}` : "Add an AP", fields, "Save position", submit);
}

/** A note for each misplaced, swapped or unheard AP that training found, unless its correction is applied. */
export function createFindingNotes(model, store) {
  const isApplied = ({ ap, floor, x_m, y_m }) => {
    const stored = store.findPosition(ap);
    return stored?.floor === floor && Math.hypot(stored.x_m - x_m, stored.y_m - y_m) < APPLIED_TOLERANCE_M;
  };
  const isOpen = ({ aps, suggested }) =>
    aps.some((ap) => store.findPosition(ap)) && !(suggested.length > 0 && suggested.every(isApplied));
  const createNote = ({ aps, message, suggested }) => {
    const applySuggestion = () =>
      Promise.all(suggested.map(({ ap, floor, x_m, y_m }) => store.savePosition({ ap, floor, x_m, y_m })));
    return h(
      ".note.warn.stack",
      h("p", `Model ${model.number}: ${message}`),
      suggested.length > 0 &&
        h(
          ".row",
          ui.button("Apply the correction", applySuggestion, {
            ariaLabel: `Apply the correction of ${aps.join(", ")}`,
          }),
        ),
    );
  };
  return (model?.report.layout?.findings ?? []).filter(isOpen).map(createNote);
}
