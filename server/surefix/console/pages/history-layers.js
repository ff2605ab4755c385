// What the history page draws on the map: a heat map and a device's path.

import { h } from "../lib/dom.js";
import { at, pin, tip } from "../lib/leaflet.js";

const HEAT_COLOURS = ["#fde68a", "#fbbf24", "#f97316", "#dc2626", "#7f1d1d"]; // lightness falls with time
const PATH_COLOUR = "#1d4ed8";

export function formatDuration(durationS) {
  const minutes = Math.round(durationS / 60);
  if (Math.round(durationS) < 60) return `${Math.round(durationS)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The scale is logarithmic, since one long stay would otherwise make every other cell look empty. */
export function createHeatMapLayers({ cell_m, cells }, floor, renderer) {
  const maxLevel = Math.log1p(cells[0]?.duration_s ?? 0) || 1;
  const half_m = cell_m / 2;
  return cells
    .filter((cell) => cell.floor === floor)
    .map(({ x_m, y_m, duration_s }) => {
      const index = Math.round((Math.log1p(duration_s) / maxLevel) * (HEAT_COLOURS.length - 1));
      const bounds = [
        [y_m - half_m, x_m - half_m],
        [y_m + half_m, x_m + half_m],
      ];
      const style = { stroke: false, fillColor: HEAT_COLOURS[index], fillOpacity: 0.65 };
      return L.rectangle(bounds, { renderer, interactive: false, ...style });
    });
}

export function createHeatMapLegend({ cell_m, cells }) {
  if (!(cells[0]?.duration_s >= 1)) return null;
  const ramp = h("span.ramp", { style: { background: `linear-gradient(90deg, ${HEAT_COLOURS})` } });
  return h("span", "0 s", ramp, `${formatDuration(cells[0].duration_s)} per ${cell_m} m cell`);
}

/** The line breaks where the device stopped sharing or changed floor. */
export function createPathLayers(points, floor) {
  const segments = [];
  points.forEach((point, index) => {
    if (point.floor !== floor) return;
    if (point.duration_s === 0 || points[index - 1]?.floor !== floor) segments.push([]);
    segments.at(-1).push(at(point));
  });
  const createMarker = (point, letter, label) =>
    point?.floor === floor &&
    tip(pin(point, letter, PATH_COLOUR), `${label}: ${new Date(point.at).toLocaleString()}`);
  const style = { className: "history-path", color: PATH_COLOUR, weight: 2, opacity: 0.75 };
  return [
    segments.length > 0 && L.polyline(segments, { interactive: false, ...style }),
    createMarker(points[0], "A", "First point"),
    createMarker(points.at(-1), "B", "Last point"),
  ];
}
