// The table of a site's models, and the reasons to train again.

import { h } from "../lib/dom.js";
import { count, metres, number, percent, when } from "../lib/format.js";
import * as ui from "../lib/ui.js";

const CHANGE_LABELS = {
  added: "New survey",
  extended: "More scans in",
  revised: "Findings reviewed in",
  removed: "No longer used",
};
const MAX_LISTED_CHANGES = 5;

function describeChanges(changes) {
  const labels = changes
    .slice(0, MAX_LISTED_CHANGES)
    .map(({ kind, name }) => `${CHANGE_LABELS[kind]}: ${name}.`);
  const omittedCount = changes.length - labels.length;
  return [...labels, ...(omittedCount > 0 ? [`And ${count(omittedCount, "more change")}.`] : [])].join(" ");
}

/** Says why the active model is out of date, from the response of GET training. Null if it is up to date. */
export function createRetrainingNote(status, ...extraContent) {
  const { active_model, serving_model, survey_changes } = status;
  const reasons = [...status.retraining_reasons];
  if (active_model !== serving_model) {
    const fallback = serving_model ? `model ${serving_model} answers instead` : "no model answers";
    reasons.unshift(`Model ${active_model} failed to load, and ${fallback}.`);
  }
  if (reasons.length === 0) return null;
  return h(
    ".note.warn",
    reasons.map((reason) => h("p", h("strong", reason))),
    survey_changes.length > 0 && h("p", describeChanges(survey_changes)),
    extraContent,
  );
}

/** Says that `model` has no conformal guarantee. Null if it is calibrated on a survey. */
export function createCalibrationNote({ href }, model) {
  if (model?.calibration !== "model") return null;
  const neededCount = model.report?.layout?.check_points_needed;
  const checkPoints = neededCount ? count(neededCount, "more check point") : "a few check points";
  return h(
    "p.note.warn",
    h("strong", `Model ${model.number} is not calibrated on a survey. `),
    "Its circles come from a noise model, and carry no guarantee. ",
    h("a", { href: href(model.report ? "surveys" : "accuracy") }, `Survey ${checkPoints}`),
    " and train again to get one.",
  );
}

/** Names the APs whose stated positions `model` found to be wrong. Null if there is none. */
export function createLayoutNote({ href }, model) {
  const findings = model?.report?.layout?.findings ?? [];
  if (findings.length === 0) return null;
  return h(
    ".note.warn",
    findings.map(({ message }) => h("p", `Model ${model.number}: ${message}`)),
    h("a", { href: href("ap-positions") }, "Check the AP positions"),
  );
}

export function downloadReport({ site, api }, modelNumber, isTestReport = false) {
  const path = `models/${modelNumber}/report.html${isTestReport ? "?basis=test" : ""}`;
  return api.download(path, `${site.id}-model-${modelNumber}${isTestReport ? "-test" : ""}.html`);
}

const getActivationLabel = (model, site) => (model.number < site.active_model ? "Roll back" : "Activate");

async function activateModel(model, { site, api, reload }) {
  const fields = [
    h("p.note.warn", model.held_back),
    h("p", "Every fix will come from it within moments. You can switch back at any time."),
  ];
  const submit = () => api.post(`models/${model.number}/activate`);
  if (await ui.ask(`Switch to model ${model.number}?`, fields, getActivationLabel(model, site), submit))
    reload();
}

async function deleteModel(model, { api, reload }) {
  const text = "You can no longer roll back to it. Its surveys stay.";
  const submit = () => api.delete(`models/${model.number}`);
  if (await ui.confirm(`Delete model ${model.number}?`, text, "Delete model", submit)) reload();
}

function createSurveyDetails({ surveys, survey_changes }) {
  if (!surveys) return h("small", "Its surveys were not recorded.");
  return h(
    "details.compact",
    h(
      "summary",
      `Trained on ${count(surveys.length, "survey")}`,
      survey_changes.length > 0 && ", changed since",
    ),
    surveys.map(({ name, scans }) => h("small", `${name} (${count(scans, "scan")})`)),
    survey_changes.length > 0 && h("small", describeChanges(survey_changes)),
  );
}

function createStateBadge(model, servingModel) {
  if (model.damaged) return ui.badge("Damaged", "bad");
  if (model.number === servingModel) return ui.badge("Active", "good");
  if (model.active) return ui.badge("Failed to load", "bad");
  return model.held_back && ui.badge("Held back", "warn");
}

const describeTestScore = (test) => (test ? `90% within ${metres(test.error_p90_m)}` : "Not graded");

/** The list omits a score that is not computed yet. Fetching a model computes it, so they go one at a time. */
async function fillTestScores(cellsByModel, { api, signal }) {
  for (const [model, cell] of cellsByModel) {
    try {
      const { test } =
        model.test || model.damaged ? model : await api.get(`models/${model.number}`, { signal });
      cell.textContent = describeTestScore(test);
    } catch (error) {
      cell.textContent = error.message;
    }
  }
}

function createActions(model, page) {
  const label = getActivationLabel(model, page.site);
  return h(
    ".row",
    !model.active &&
      !model.damaged &&
      ui.button(label, () => activateModel(model, page), { ariaLabel: `${label}: model ${model.number}` }),
    ui.button("Report", () => downloadReport(page, model.number), {
      ariaLabel: `Report of model ${model.number}`,
    }),
    !model.active && ui.iconButton("trash", `Delete model ${model.number}`, () => deleteModel(model, page)),
  );
}

export function createModelTable(page, models, { servingModel, hasTestWalks }) {
  const scoreCells = new Map(models.map((model) => [model, h("span", "Grading…")]));
  if (hasTestWalks) fillTestScores(scoreCells, page);
  const columns = {
    Model: (model) => [
      h(
        ".row",
        h("strong", `Model ${model.number}`),
        createStateBadge(model, servingModel),
        model.calibration === "model" && ui.badge("Not calibrated", "warn"),
        model.outdated_format && ui.badge("Earlier release"),
      ),
      h("small", `${model.method} · ${when(model.created_at)}`),
      !model.active && model.held_back && h("small", model.held_back),
      createSurveyDetails(model),
    ],
    Scans: (model) => number(model.scans),
    "Error (RMSE)": (model) => (model.calibration === "model" ? "Not measured" : metres(model.rmse_m)),
    ...(hasTestWalks && { "Test walks": (model) => scoreCells.get(model) }),
    "Highest confidence": (model) => percent(Math.floor(model.max_confidence * 100) / 100),
    "": (model) => createActions(model, page),
  };
  return ui.table(
    Object.keys(columns),
    models.map((model) => Object.values(columns).map((createCell) => createCell(model))),
  );
}
