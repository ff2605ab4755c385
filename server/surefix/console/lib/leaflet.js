// Leaflet in a site's own metres: x to the right, y up.

import { h } from "./dom.js";

const PAN_STEP_PX = 24; // for one press of an arrow key; Shift triples it

export const at = ({ x_m, y_m }) => L.latLng(y_m, x_m);
export const pointOf = ({ lat, lng }) => ({ x_m: lng, y_m: lat });

export function metricMap(element) {
  const map = L.map(element, {
    crs: L.CRS.Simple,
    minZoom: -4,
    maxZoom: 9,
    zoomSnap: 0,
    zoomDelta: 0.75,
    wheelPxPerZoomLevel: 40,
    keyboardPanDelta: PAN_STEP_PX,
    attributionControl: false,
    zoomControl: false,
    trackResize: false,
  });
  // Leaflet ignores arrow keys while it animates the last one, so quick presses would be lost.
  map.panBy = (offset, how) =>
    L.Map.prototype.panBy.call(map, offset, { ...how, animate: how?.animate === true });
  map.createPane("dots").style.zIndex = 350; // over the plan and under shapes
  map.on("zoomend", () => element.style.setProperty("--metre", `${L.CRS.Simple.scale(map.getZoom())}px`));
  return map
    .addControl(L.control.zoom({ position: "topright" }))
    .addControl(L.control.scale({ imperial: false }));
}

export const planBounds = (plan) =>
  L.latLngBounds(
    [plan.origin_y_m, plan.origin_x_m],
    [plan.origin_y_m + plan.height_px * plan.m_per_px, plan.origin_x_m + plan.width_px * plan.m_per_px],
  );

/** Leaflet reads a string as HTML, so every label goes through here and arrives as an element. */
export const tip = (layer, content) => layer.bindTooltip(h("span", content), { direction: "top" });

/** A round marker holding a character or an icon. */
export function pin(point, content, colour, options) {
  const html = h("span", { style: { background: colour } }, content);
  const icon = L.divIcon({ className: "pin", html, iconSize: [24, 24], tooltipAnchor: [0, -12] });
  return L.marker(at(point), { icon, keyboard: false, ...options });
}

/** Squared paper for a floor with no plan, in squares of 1, 10 or 100 m. */
export function metreGrid(bounds) {
  const span = Math.max(bounds.getEast() - bounds.getWest(), bounds.getNorth() - bounds.getSouth());
  const step = 10 ** Math.max(0, Math.ceil(Math.log10(span / 100)));
  const ticks = (middle) =>
    Array.from({ length: 301 }, (_, i) => (Math.round(middle / step) + i - 150) * step);
  const [xs, ys] = [ticks(bounds.getCenter().lng), ticks(bounds.getCenter().lat)];
  const lines = [
    ...xs.map((x) => [L.latLng(ys[0], x), L.latLng(ys.at(-1), x)]),
    ...ys.map((y) => [L.latLng(y, xs[0]), L.latLng(y, xs.at(-1))]),
  ];
  return L.polyline(lines, { pane: "tilePane", color: "#dbe2e8", weight: 1, interactive: false });
}
