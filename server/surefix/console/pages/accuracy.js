import { h } from "../lib/dom.js";
import { at90, floorName, metres, percent } from "../lib/format.js";
import { pin, tip } from "../lib/leaflet.js";
import { SiteMap } from "../lib/map.js";
import * as ui from "../lib/ui.js";
import { createBasisChoice, editAccuracyTarget, isTestReportSelected } from "./accuracy-controls.js";
import { createCalibrationNote, createRetrainingNote, downloadReport } from "./model-list.js";

const RAMP = ["#fbe38e", "#f9b25b", "#ee7a45", "#cf3f4c", "#8c1d58"]; // darker is worse, also without colour
const GRADES = { good: "good", fair: "warn", poor: "bad" };
const NEXT = "#1d4ed8";

export default async function accuracyPage(page) {
  const { site, api } = page;
  if (!site.active_model) {
    const text =
      "Train one to see how accurate it is at each place, and where more surveying would help most.";
    return ui.page(
      "Accuracy",
      "How good the fixes are, and where.",
      null,
      ui.untrained(page, "accuracy", text),
    );
  }
  const status = await api.get("training");
  const model = await api.get(`models/${status.serving_model ?? site.active_model}`);
  const isTestReport = isTestReportSelected(site, model);
  const report = isTestReport ? model.test_report : model.report;
  const { verdict, errors, error_map: spots, survey_next: next } = report;
  const isExpected = report.basis === "model";
  const map = new SiteMap(page);
  map.include([...spots, ...next]);

  const sorted = spots.map((spot) => spot.error_m).sort((a, b) => a - b);
  const worst_m = Math.max(0.1, sorted[Math.floor(sorted.length * 0.95)] ?? 0);
  const shade = (error_m) =>
    RAMP[Math.min(RAMP.length - 1, Math.floor((error_m / worst_m) * (RAMP.length - 1)))];
  const errorDot = (spot) =>
    tip(
      map.dot(spot, shade(spot.error_m), { radius: 7, color: "#7b8a99", interactive: true }),
      `${isExpected ? "Expected" : "Mean"} error ${metres(spot.error_m)}`,
    );
  map.draw((floor) => [
    spots.filter((spot) => spot.floor === floor).map(errorDot),
    next.map((spot, i) => spot.floor === floor && tip(pin(spot, i + 1, NEXT), spot.reason)),
  ]);
  const ramp = h("span.ramp", { style: { background: `linear-gradient(to right, ${RAMP})` } });
  map.legend(
    h("span", isExpected ? "Expected error 0" : "Error 0", ramp, `${metres(worst_m, 1)}+`),
    next.length > 0 && h("span", ui.swatch(NEXT), "Survey next"),
  );

  const suggestion = (spot, i) =>
    ui.item(
      h("span.step", { style: { background: NEXT, color: "#fff" } }, i + 1),
      h(
        "button.text-button",
        { onclick: () => map.goTo(spot) },
        `${floorName(site, spot.floor)}, x ${spot.x_m.toFixed(1)}, y ${spot.y_m.toFixed(1)}`,
      ),
      spot.reason,
    );
  const panel = ui.panel(
    createRetrainingNote(status, h("a", { href: page.href("models") }, "Go to models")),
    createCalibrationNote(page, model),
    createBasisChoice(page, model),
    h(`p.note.${GRADES[verdict.grade]}`, h("strong", verdict.headline)),
    errors && isExpected && h("h2", "Expected, not measured"),
    errors &&
      h(
        ".stats.pair",
        ui.stat(metres(errors.median_m), "typical error"),
        ui.stat(percent(errors.right_floor), "on the right floor"),
        ui.stat(metres(at90(report)?.radius_m), "typical radius of the 90% circle"),
        ui.stat(
          percent(at90(report)?.circle),
          `of those circles ${isExpected ? "should hold" : "held"} the truth`,
        ),
      ),
    next.length > 0 && [h("h2", "Where to survey next"), ui.list(next.map(suggestion))],
    verdict.advice.length > 0 && [h("h2", "Advice"), verdict.advice.map((text) => h("p.muted", text))],
  );
  return ui.page(
    "Accuracy",
    isExpected
      ? `Model ${model.number}, on simulated scans.`
      : `Model ${model.number}, checked ${isTestReport ? "on test walks" : "at places"} that it had not learnt from.`,
    [
      ui.button(
        `Target: ${status.accuracy_target_m} m`,
        () => editAccuracyTarget(page, status.accuracy_target_m),
        { glyph: "edit" },
      ),
      ui.button("Full report", () => downloadReport(page, model.number, isTestReport), { glyph: "download" }),
    ],
    ui.workspace(map, panel),
  );
}
