// Numbers, times and names as the console writes them.

const NONE = "–";

export const number = (value) => value.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const metres = (value, digits = value < 10 ? 2 : 1) =>
  Number.isFinite(value) ? `${value.toFixed(digits)}\u00a0m` : NONE;
export function percent(share) {
  if (share == null) return NONE;
  if (share > 0 && share < 0.005) return "<1%";
  const isNearlyAll = share > 0.95 && share < 1; // truncated to a tenth, so that only 1 reads as 100%
  return `${isNearlyAll ? Math.min(999, Math.floor(share * 1000 + 1e-6)) / 10 : Math.round(share * 100)}%`;
}
export const position = ({ x_m, y_m }) => `x ${metres(x_m, 1)}, y ${metres(y_m, 1)}`;
export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const floorName = (site, floor) =>
  site.floors.find((one) => one.floor === floor)?.name || `Floor ${floor}`;

// All dark enough to carry white text.
const PALETTE = ["#0b7a75", "#c2410c", "#6d28d9", "#1d4ed8", "#be185d", "#a16207", "#4d7c0f", "#475569"];
export const colour = (index) => PALETTE[index % PALETTE.length];

/** A report's figures for its 90% regions, if it has any. */
export const at90 = (report) => report.coverage.find((row) => row.confidence === 0.9);
