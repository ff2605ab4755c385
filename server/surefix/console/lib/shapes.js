// What is drawn on the map: zones and devices.

import { h } from "./dom.js";
import { at } from "./leaflet.js";

const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 500;
const TRAIL_FIXES = 12;
const LETTER_EMS = 0.68;

/** An element that stays at a point. Unlike a tooltip it is never measured, so hundreds stay quick. */
function caption(latLng, html, pane) {
  const icon = L.divIcon({ className: "caption", html, iconSize: [0, 0] });
  return L.marker(latLng, { icon, pane, interactive: false, keyboard: false });
}

export function zoneOutline(zone, style) {
  const rings = zone.polygons_m.map((polygon) => polygon.map((ring) => ring.map(([x, y]) => [y, x])));
  return L.polygon(rings, { className: "zone", interactive: false, ...style });
}

/** The zone's name, in letters that shrink with the zoom so as to stay within its width. */
export function zoneName(zone, color, pane = "shadowPane") {
  const corners = zone.polygons_m[0][0].map(([x, y]) => L.latLng(y, x));
  const bounds = L.latLngBounds(corners);
  const size_m = (bounds.getEast() - bounds.getWest()) / (LETTER_EMS * zone.name.length + 1);
  const style = { color, "font-size": `min(12px, ${size_m} * var(--metre))` };
  const middle = L.PolyUtil.polygonCenter(corners, L.CRS.Simple);
  return caption(middle, h("span.zone-name", { style }, zone.name), pane);
}

/** One device: its dot, circle and rectangle, gliding from fix to fix with a short trail behind. */
export class Blip {
  #state = null; // x, y, radius, and the rectangle's four edges
  #target = null;
  #past = [];
  #frame = 0;

  constructor(name, color) {
    const part = (className, style) => ({ className, color, interactive: false, ...style });
    const anywhere = L.latLng(0, 0);
    this.trail = L.polyline([], part("fix-trail", { weight: 2.5, opacity: 0.3 }));
    this.box = L.rectangle(
      [anywhere, anywhere],
      part("fix-rectangle", { weight: 1, dashArray: "3 3", fill: false }),
    );
    this.circle = L.circle(anywhere, part("fix-circle", { radius: 0, weight: 1.5, fillOpacity: 0.15 }));
    this.dot = L.circleMarker(
      anywhere,
      part("fix-dot", { radius: 5, color: "#fff", weight: 2, fillColor: color, fillOpacity: 1 }),
    );
    this.label = caption(
      anywhere,
      h("span.device-name", { style: { background: color } }, name),
      "markerPane",
    );
    this.layers = L.layerGroup([this.trail, this.box, this.circle, this.dot]);
  }

  showName(shown) {
    this.layers[shown ? "addLayer" : "removeLayer"](this.label);
  }

  moveTo({ point: { x_m, y_m }, circle, rectangle: box }, glide) {
    const edges = box ? [box.x_min_m, box.x_max_m, box.y_min_m, box.y_max_m] : [x_m, x_m, y_m, y_m];
    const to = [x_m, y_m, circle?.radius_m ?? 0, ...edges];
    if (String(to) === String(this.#target)) return;
    this.#target = to;
    if (this.#state) this.#past = [...this.#past.slice(1 - TRAIL_FIXES), this.dot.getLatLng()];
    const [from, start] = [this.#state, performance.now()];
    const step = () => {
      const done = from && glide && GLIDE_MS ? (performance.now() - start) / GLIDE_MS : 1;
      this.#place(done < 1 ? to.map((value, i) => from[i] + (value - from[i]) * done) : to);
      if (done < 1) this.#frame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.#frame);
    step();
  }

  #place(state) {
    this.#state = state;
    const [x_m, y_m, radius_m, west, east, south, north] = state;
    const point = at({ x_m, y_m });
    this.trail.setLatLngs([...this.#past, point]);
    this.box.setBounds([L.latLng(south, west), L.latLng(north, east)]);
    this.circle.setLatLng(point).setRadius(radius_m);
    this.dot.setLatLng(point);
    this.label.setLatLng(at({ x_m, y_m: Math.max(north, y_m + radius_m) }));
  }
}
