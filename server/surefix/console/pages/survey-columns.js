// The mapping step of an import's preview: which column of the file holds which field.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import * as ui from "../lib/ui.js";

export const IGNORE = "ignore";
export const FIELD_NAMES = {
  scan_id: "Scan id",
  walk_id: "Walk id",
  t_s: "Time (s)",
  device: "Phone",
  floor: "Floor",
  x_m: "X position",
  y_m: "Y position",
  ap: "Access point",
  rtt_m: "Range",
  rtt_std_m: "Range deviation",
  rssi_dbm: "Signal strength",
  age_s: "Age of the reading (s)",
  rtt_rssi_dbm: "Signal strength of the range",
  rtt_failed: "Ranging failed",
  frequency_mhz: "Frequency",
  rtt_mode: "Ranging protocol",
  rtt_successes: "Ranging successes",
  rtt_attempts: "Ranging attempts",
  east_m: "Movement east",
  north_m: "Movement north",
  steps: "Steps",
};
const MAX_MENUS = 60; // a file with unrecognized per-AP headings may have thousands of columns

/** `mapping` maps a heading to a field or IGNORE. Returns the values of the API's `column` parameter. */
export const formatMapping = (mapping) =>
  [...mapping].map(([heading, field]) => (field === IGNORE ? `${heading}=${IGNORE}` : `${field}=${heading}`));

/** The inverse of formatMapping for one value: [heading, field]. */
export function parseMappingEntry(entry) {
  if (entry.endsWith(`=${IGNORE}`)) return [entry.slice(0, -IGNORE.length - 1), IGNORE];
  const [field, ...heading] = entry.split("=");
  return [heading.join("="), field];
}

/** Says which headings were used and which were ignored. */
export function describeColumns(columns) {
  const listHeadings = (some) =>
    some
      .map(({ heading, field }) => (field && field !== heading ? `${heading} as ${field}` : heading))
      .join(", ");
  const perAp = columns.filter(({ ap }) => ap);
  const used = listHeadings(columns.filter(({ field, ap }) => field && !ap));
  const ignored = listHeadings(columns.filter(({ field, heading }) => heading && !field));
  const apSummary = perAp.length > 0 && `${count(perAp.length, "AP column")} from ${perAp[0].heading} on`;
  return [
    h("small", `Used: ${[used, apSummary].filter(Boolean).join(", ")}.`),
    ignored && h("p.note.neutral", `Ignored: ${ignored}.`),
  ].filter(Boolean);
}

/** A menu for each column that is not an AP's own, the ignored ones first. A change is written to `mapping`. */
export function createColumnMenus(columns, mapping) {
  const isAdjustable = ({ heading, field, ap }) =>
    heading && (!ap || mapping.has(heading)) && (!field || field in FIELD_NAMES);
  return columns
    .filter(isAdjustable)
    .sort((a, b) => Boolean(a.field) - Boolean(b.field))
    .slice(0, MAX_MENUS)
    .map(({ heading, field, example }) =>
      ui.choice(
        example == null ? heading : `${heading} (e.g. ${example})`,
        null,
        { [IGNORE]: "Ignored", ...FIELD_NAMES },
        {
          value: mapping.get(heading) ?? field ?? IGNORE,
          onchange: ({ target }) => mapping.set(heading, target.value),
        },
      ),
    );
}
