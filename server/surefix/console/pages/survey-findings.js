// What the survey checks found: on the map, and as notes with the admin's choices.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { at } from "../lib/leaflet.js";
import * as ui from "../lib/ui.js";

export const SUSPECT_COLOUR = "#c026d3"; // unlike the orange of a selected survey
const MAX_ARROWS = 200; // more lines would hide the points, and slow the map down

/** The suspect places of the map's floor, with a line to where the other scans put each mistapped one. */
export function drawFindings(map, findings) {
  return findings.map(({ kind, points }) => {
    const shown = points.filter(({ floor }) => floor === map.floor);
    const drawLine = (point) =>
      L.polyline([at(point), at({ x_m: point.matched_x_m, y_m: point.matched_y_m })], {
        className: "suspect-line",
        color: SUSPECT_COLOUR,
        weight: 1.5,
        dashArray: "4 4",
        interactive: false,
      });
    return [
      kind === "mistapped_points" && shown.slice(0, MAX_ARROWS).map(drawLine),
      shown.map((point) => map.dot(point, SUSPECT_COLOUR, { radius: 5 })),
    ];
  });
}

/** `onShow()` selects the finding on the map; `onDecide(trusted)` stores true, false or null. */
export function createFindingNote(finding, { onShow, onDecide } = {}) {
  const scans = count(finding.scans, "scan");
  const createChoice = (label, trusted) => ui.button(label, () => onDecide(trusted));
  const isDecided = finding.trusted !== null;
  const status = isDecided
    ? `You chose to ${finding.trusted ? "train on" : "leave out"} its ${scans}.`
    : `Training leaves out its ${scans} until you decide.`;
  return h(
    `.note.stack.finding.${isDecided ? "neutral" : "warn"}`,
    h("p", finding.message),
    h("strong", status),
    onDecide &&
      h(
        ".row",
        ui.button("Show on the map", onShow),
        isDecided
          ? createChoice("Undo", null)
          : [createChoice("Leave it out", false), createChoice("It is right", true)],
      ),
  );
}
