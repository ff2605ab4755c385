// The accuracy target, and the choice between a model's two reports.

import * as ui from "../lib/ui.js";

const BASIS_LABELS = { test: "The test walks", held_out: "Held-out places of its surveys" };
const basisBySite = new Map();

/** Test walks are the better evidence, so they are shown unless the user has chosen otherwise. */
export const isTestReportSelected = (site, model) =>
  Boolean(model.test_report) && basisBySite.get(site.id) !== "held_out";

export function createBasisChoice({ site, reload }, model) {
  const onchange = ({ target }) => {
    basisBySite.set(site.id, target.value);
    reload();
  };
  const value = isTestReportSelected(site, model) ? "test" : "held_out";
  const labels = { ...BASIS_LABELS, ...(model.calibration === "model" && { held_out: "Simulated scans" }) };
  return model.test_report && ui.choice("Measured on", "basis", labels, { value, onchange });
}

export async function editAccuracyTarget({ api, reload }, targetM) {
  const field = ui.numberField("Target in metres", "target", {
    value: targetM,
    min: 0.1,
    max: 100,
    hint: "The site is good enough when 90% of fixes are within this distance. No retraining is needed.",
  });
  const submit = ({ target }) => api.patch("training", { json: { accuracy_target_m: Number(target) } });
  if (await ui.ask("Accuracy target", field, "Save target", submit)) reload();
}
