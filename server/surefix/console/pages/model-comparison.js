// Two models side by side: their held-out figures, and how their errors are spread.

import { fill, h, svg } from "../lib/dom.js";
import { at90, colour, metres, number, percent } from "../lib/format.js";
import * as ui from "../lib/ui.js";

const MEASURES = {
  "Scored on": (report) => (report.basis === "model" ? "Simulation" : "Surveys"),
  "Half of fixes within": (report) => metres(report.errors?.median_m),
  "95% of fixes within": (report) => metres(report.errors?.p95_m),
  "Right floor": (report) => percent(report.errors?.right_floor),
  "Typical radius of the 90% circle": (report) => metres(at90(report)?.radius_m),
  "How often it held the truth": (report) => percent(at90(report)?.circle),
  Places: (report) => number(report.survey.places),
  "Access points": (report) => number(report.survey.aps),
};

/** The share of fixes within each distance, a line for each report. */
function errorCurves(reports) {
  const [left, top, width, height] = [42, 10, 300, 190];
  const widest = Math.max(0.1, ...reports.map((report) => report.error_percentiles_m[98] ?? 0));
  const decade = 10 ** Math.floor(Math.log10(widest / 5));
  const step = [1, 2, 5, 10].map((n) => n * decade).find((size) => size * 5 >= widest);
  const ticks = Array.from({ length: Math.ceil(widest / step) + 1 }, (_, i) =>
    Number((i * step).toPrecision(3)),
  );
  const x = (error_m) => left + (error_m / ticks.at(-1)) * width;
  const y = (share) => top + (1 - share / 100) * height;
  const curve = ({ error_percentiles_m: errors }, i) => {
    const points = errors
      .filter((error_m) => error_m <= ticks.at(-1))
      .map((error_m, share) => `${x(error_m)},${y(share)}`);
    return svg("polyline", {
      points: points.join(" "),
      stroke: colour(i),
      "stroke-dasharray": i ? "5 4" : "none",
    });
  };
  return svg(
    "svg",
    {
      class: "chart",
      viewBox: "0 0 364 244",
      role: "img",
      "aria-label": "Share of fixes within each distance of the truth",
    },
    [0, 25, 50, 75, 100].map((share) => [
      svg("line", { x1: left, x2: left + width, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 7, y: y(share) + 4, "text-anchor": "end" }, `${share}%`),
    ]),
    ticks.map((tick) => svg("text", { x: x(tick), y: top + height + 17 }, `${tick} m`)),
    svg("text", { x: left + width / 2, y: 240 }, "Fixes within this distance of the truth"),
    reports.map(curve),
  );
}

export function comparison(api, models) {
  const first = models.find((model) => model.active) ?? models[0];
  const chosen = [first.number, models.find((model) => model !== first).number];
  const [rows, chart] = [h("tbody"), h("div")];

  async function show() {
    const requested = String(chosen);
    for (const cell of rows.querySelectorAll("td")) fill(cell, "…");
    chart.style.visibility = "hidden";
    const reports = (await api.getAll(...chosen.map((n) => `models/${n}`))).map((model) => model.report);
    if (requested !== String(chosen)) return;
    chart.style.visibility = "";
    const row = ([label, read]) =>
      h(
        "tr",
        h("th", { scope: "row" }, label),
        reports.map((report) => h("td", read(report))),
      );
    fill(rows, Object.entries(MEASURES).map(row));
    fill(chart, errorCurves(reports));
  }

  function picker(number, i) {
    const options = models.map((model) =>
      h("option", { value: model.number, selected: model.number === number }, `Model ${model.number}`),
    );
    const onchange = ({ target }) => {
      chosen[i] = target.value;
      show().catch((error) => ui.toast(error.message, "bad"));
    };
    return h(
      "th",
      h(
        ".row.tight",
        ui.swatch(colour(i)),
        h("select", { ariaLabel: `${["First", "Second"][i]} model`, onchange }, options),
      ),
    );
  }

  show().catch((error) => ui.toast(error.message, "bad"));
  return ui.card(
    "Compare",
    h(
      "p.muted",
      "A model is scored at places of its own surveys that it had not learnt from. One with too few places is scored on simulated scans.",
    ),
    h(".comparison", h("table.matrix", h("thead", h("tr", h("td"), chosen.map(picker))), rows), chart),
  );
}
