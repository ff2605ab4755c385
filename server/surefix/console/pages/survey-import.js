// Importing scan files one after another, each with a preview in which its units and columns can be set.

import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { at, planBounds } from "../lib/leaflet.js";
import * as ui from "../lib/ui.js";
import { clearUnsaved, markUnsaved } from "../lib/unsaved-work.js";
import {
  createColumnMenus,
  describeColumns,
  FIELD_NAMES,
  formatMapping,
  IGNORE,
  parseMappingEntry,
} from "./survey-columns.js";
import { createFindingNote } from "./survey-findings.js";

const RANGE_UNITS = { "": "the unit that the file names", m: "metres", cm: "centimetres", mm: "millimetres" };
const MAX_NAME_LENGTH = 200; // the API's limit

const capitalize = (text) => text[0].toUpperCase() + text.slice(1);

export class SurveyImport {
  #page;
  #panel;
  #files;
  #onPreview;
  #onEnd;
  #index = -1;
  #savedCount = 0;
  #values = {}; // of the form; the units carry over to the next file
  #mapping = new Map();

  /** `onPreview(result)` draws a preview, or none if given null; `onEnd(savedCount)` comes last. */
  constructor(page, panel, files, { onPreview, onEnd }) {
    this.#page = page;
    this.#panel = panel;
    this.#files = files;
    this.#onPreview = onPreview;
    this.#onEnd = onEnd;
  }

  async openNextFile() {
    this.#index += 1;
    if (this.#index === this.#files.length) return this.#end();
    const name = this.#file.name.replace(/(\.(csv|tsv|txt|gz))+$/i, "").slice(0, MAX_NAME_LENGTH);
    this.#values = { name, grid_m: this.#values.grid_m, range_unit: this.#values.range_unit };
    this.#mapping = new Map();
    return this.#preview();
  }

  get #file() {
    return this.#files[this.#index];
  }

  #end() {
    clearUnsaved();
    this.#onEnd(this.#savedCount);
  }

  #send(preview) {
    return this.#page.api.post("imports", {
      file: this.#file,
      type: "text/csv",
      query: { ...this.#values, column: formatMapping(this.#mapping), preview },
      storesNothing: preview,
      signal: preview ? this.#page.signal : undefined,
    });
  }

  async #preview() {
    try {
      this.#show(await this.#send(true));
    } catch (error) {
      if (this.#page.signal.aborted) return;
      if (error.status === undefined) throw error;
      if (error.cancelled) this.#end();
      else this.#show(null, error);
    }
  }

  async #save() {
    let stored;
    try {
      stored = await this.#send(false);
    } catch (error) {
      if (!error.problem?.question) throw error;
      return this.#show(null, error);
    }
    this.#savedCount += 1;
    const saved = `Saved ${count(stored.scans, "scan")}.`;
    ui.toast(stored.duplicate ? "The site holds this file already; nothing was added." : saved);
    return this.openNextFile();
  }

  /** Shows either the `result` of a preview or its `error`. */
  #show(result, error) {
    const problem = error?.problem ?? {};
    const columns = result?.columns ?? problem.columns ?? [];
    const remainingCount = this.#files.length - this.#index - 1;
    const run = (action) => () => {
      this.#values = Object.fromEntries(new FormData(form));
      return action();
    };
    const readAgain = run(() => this.#preview());
    const fields = [
      ui.field("Survey name", "name", { value: this.#values.name, maxLength: MAX_NAME_LENGTH }),
      this.#createOptions(columns, problem, result && ui.button("Read again", readAgain)),
    ];
    const onCancel = () => this.#end();
    const form = result
      ? ui.form(
          fields,
          "Save survey",
          run(() => this.#save()),
          { onCancel },
        )
      : ui.form(fields, "Read again", readAgain, { onCancel });
    const canRetry = result || problem.question || error.status !== 422 || this.#hasOptions;

    if (canRetry || remainingCount > 0) markUnsaved("the import");
    this.#onPreview(result);
    fill(
      this.#panel,
      h("h2", { tabIndex: -1 }, this.#file.name),
      this.#files.length > 1 && h("small", `File ${this.#index + 1} of ${this.#files.length}`),
      result ? describeResult(this.#page.site, result) : this.#describeError(error, run),
      canRetry && form,
      h(
        ".row",
        remainingCount > 0 && ui.button("Skip this file", () => this.openNextFile()),
        !canRetry && ui.button("Back", onCancel),
      ),
    );
    this.#panel.querySelector("h2").focus({ preventScroll: true });
  }

  get #hasOptions() {
    return Boolean(this.#values.grid_m || this.#values.range_unit || this.#mapping.size);
  }

  #createOptions(columns, { parameter }, readAgainButton) {
    const { grid_m, range_unit, test_walk, unlabelled } = this.#values;
    const createCheckbox = (label, name, checked) =>
      h(
        "label.toggle",
        h("input", { type: "checkbox", name, value: "true", checked: Boolean(checked) }),
        label,
      );
    const createSection = (title, open, ...children) =>
      h("details", { open }, h("summary", title), h(".stack", children));
    return [
      createCheckbox("Test walk: grade models with it, and never train on it", "test_walk", test_walk),
      createSection(
        "Units, if the file names none",
        Boolean(grid_m || range_unit) || ["grid_m", "range_unit"].includes(parameter),
        ui.numberField("Metres between grid points", "grid_m", {
          required: false,
          min: 0.001,
          value: grid_m,
        }),
        ui.choice("Ranges are in", "range_unit", RANGE_UNITS, { value: range_unit }),
      ),
      columns.length > 0 &&
        createSection(
          "Columns",
          parameter === "column" || Boolean(unlabelled),
          createColumnMenus(columns, this.#mapping),
          createCheckbox("The scans have no positions", "unlabelled", unlabelled),
        ),
      readAgainButton && h(".row", readAgainButton),
    ];
  }

  /** The server's question, with a button for each complete answer that it suggests. */
  #describeError({ message, problem }, run) {
    const createAnswer = (label, apply) =>
      ui.button(
        label,
        run(() => {
          apply();
          return this.#preview();
        }),
      );
    const createMappingAnswer = ([heading, field]) =>
      createAnswer(
        field === IGNORE ? `Ignore ${heading}` : `Read it as ${FIELD_NAMES[field].toLowerCase()}`,
        () => this.#mapping.set(heading, field),
      );
    const answers = {
      column: () =>
        problem.values
          .filter((value) => !value.endsWith("=HEADING"))
          .map(parseMappingEntry)
          .map(createMappingAnswer),
      range_unit: () =>
        problem.values.map((unit) =>
          createAnswer(capitalize(RANGE_UNITS[unit]), () => (this.#values.range_unit = unit)),
        ),
    };
    return [
      h(
        `p.note.${problem.question ? "warn" : "bad"}`,
        { role: "alert" },
        capitalize(problem.question ?? message),
      ),
      h(".row", answers[problem.parameter]?.()),
    ];
  }
}

function describeResult(site, result) {
  const plans = new Map(site.floors.map(({ floor, plan }) => [floor, plan && planBounds(plan)]));
  const offPlanCount = result.points.filter(
    (point) => plans.get(point.floor)?.contains(at(point)) === false,
  ).length;
  const notes = [
    result.duplicate && "The site holds every scan of this file already.",
    result.unlabelled && "These scans have no positions, so they are stored but not trained on as a survey.",
    offPlanCount > 0 &&
      `${offPlanCount} of these places fall outside the floor plan. Check the file's units, or align the plan under Floors.`,
    ...result.notes.map(capitalize),
  ];
  return [
    h(
      ".stats",
      ui.stat(number(result.scans), "scans"),
      ui.stat(number(result.points.length), "places"),
      ui.stat(number(result.aps), "APs"),
    ),
    describeColumns(result.columns),
    notes.filter(Boolean).map((note) => h("p.note.warn", note)),
    result.findings.map((finding) => createFindingNote(finding)),
  ];
}
