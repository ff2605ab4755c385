// A site's map: floor tabs, the plan or a grid, and whatever the page draws on top.

import { fill, h, refill } from "./dom.js";
import { floorName, position } from "./format.js";
import { at, metreGrid, metricMap, planBounds, pointOf } from "./leaflet.js";
import { iconButton, toast } from "./ui.js";

const BLANK_FLOOR = L.latLngBounds([0, 0], [20, 30]);
const MAX_FLOOR_TABS = 5; // more do not fit beside the zoom buttons, and become a menu
const lastView = new Map(); // by site, so that the floor and the zoom stay put from page to page
const pictures = new Map(); // object URLs by SHA-256; an <img> cannot send the key itself

export class SiteMap {
  #page;
  #leaflet;
  #backdrop = L.layerGroup();
  #drawn = L.layerGroup();
  #canvas = L.canvas({ pane: "dots", tolerance: 4 });
  #tabs = h(".floor-tabs", { role: "group", ariaLabel: "Floor" });
  #hint = h(".map-hint", { role: "status" });
  #legend = h(".legend");
  #surface = h(".map-surface", {
    role: "application",
    ariaLabel: "Floor map. Arrow keys move it, plus and minus zoom.",
  });
  #layersOf = () => [];
  #onPick = null;
  #onSubmit = null;
  #wasClicked = false; // since the last key press
  #draft = null;
  #points = [];
  #touched = false; // once someone has moved the map, it no longer refits itself

  /** Called after the floor has changed. */
  onFloor = () => {};

  constructor(page) {
    this.#page = page;
    const floors = this.#floors();
    const last = lastView.get(page.site.id);
    this.floor = [last?.floor, 0, floors[0]].find((floor) => floors.includes(floor)) ?? 0;
    this.#touched = last?.floor === this.floor && last.touched;

    const readout = h(".readout");
    const fit = h(
      ".map-fit",
      iconButton("fit", "Show the whole floor", () => this.fit()),
    );
    this.element = h(
      ".map",
      this.#surface,
      this.#tabs,
      fit,
      this.#hint,
      this.#legend,
      readout,
      h(".crosshair"),
    );
    const map = (this.#leaflet = metricMap(this.#surface));
    map.addLayer(this.#backdrop).addLayer(this.#drawn);
    map.setView(...(this.#touched ? last.view : [[0, 0], 3]));
    this.#listen(map, readout);

    const resizing = new ResizeObserver(() => {
      map.invalidateSize({ animate: false });
      this.#revealFloorTab();
      if (!this.#touched) this.fit();
    });
    resizing.observe(this.#surface);
    page.signal.addEventListener("abort", () => {
      const view = [map.getCenter(), map.getZoom()];
      lastView.set(page.site.id, { floor: this.floor, touched: this.#touched && !this.#draft, view });
      resizing.disconnect();
      setTimeout(() => map.remove(), 1000); // Leaflet throws if it is removed in mid-animation
    });
    this.#repaint();
  }

  /** `layersOf(floor)` gives what to draw; it is called again for each floor shown, and by redraw. */
  draw(layersOf) {
    this.#layersOf = layersOf;
    this.redraw();
  }

  redraw() {
    this.#drawn.clearLayers();
    for (const layer of [this.#layersOf(this.floor)].flat(Infinity)) if (layer) this.#drawn.addLayer(layer);
  }

  /** Points that the view must take in, with or without a plan under them. Their floors get tabs. */
  include(points) {
    this.#points = points;
    const floors = this.#floors();
    if (!floors.includes(this.floor)) this.showFloor(floors.includes(0) ? 0 : (floors[0] ?? 0));
    const isVisible = this.#surface.clientWidth > 0;
    if (isVisible && !this.#leaflet.getBounds().intersects(this.#bounds())) this.#touched = false;
    this.#repaint();
  }

  /** A small dot, drawn on canvas because there may be tens of thousands. */
  dot(point, fillColor, options) {
    const style = { radius: 3.5, color: "#fff", weight: 1, fillColor, fillOpacity: 0.95, interactive: false };
    return L.circleMarker(at(point), { renderer: this.#canvas, ...style, ...options });
  }

  showFloor(floor) {
    if (floor === this.floor) return;
    this.floor = floor;

    this.#touched = false;
    this.#repaint();
    this.redraw();
    this.onFloor();
  }

  /** Shows a plan that is not saved yet, { url, ...placement }, in place of the floor's own. */
  showDraft(plan) {
    if (plan === this.#draft) return;
    this.#draft = plan;
    this.#touched = false;
    this.#repaint();
  }

  /** Hands each clicked point to `onPick`, until called with nothing. Enter picks the map's centre. */
  pick(hint, onPick = null, onEnterAfterClick = null) {
    this.#onPick = onPick;
    this.#onSubmit = onEnterAfterClick;
    this.#wasClicked = false;
    this.element.classList.toggle("picking", Boolean(onPick));
    this.#leaflet.doubleClickZoom[onPick ? "disable" : "enable"]();
    fill(this.#hint, hint, hint && h("small", "Arrow keys move the map; Enter picks its centre."));
  }

  focus() {
    this.#surface.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  legend(...children) {
    fill(this.#legend, children);
  }

  goTo(point) {
    this.showFloor(point.floor);
    this.#touched = true;
    this.#leaflet.panInside(at(point), { padding: [80, 80] });
    this.element.scrollIntoView({ block: "nearest" });
  }

  fit() {
    this.#touched = false;
    if (this.#surface.clientWidth === 0) return;
    const side = this.#surface.clientWidth < 600 ? 10 : 36;
    this.#leaflet.fitBounds(this.#bounds(), {
      paddingTopLeft: [side, 56],
      paddingBottomRight: [side, 44],
      animate: false,
    });
  }

  /** Whether two points are within a fingertip of each other on screen. */
  near(a, b) {
    return this.#leaflet.project(at(a)).distanceTo(this.#leaflet.project(at(b))) < 12;
  }

  getPointAtEvent(event) {
    return pointOf(this.#leaflet.mouseEventToLatLng(event));
  }

  #listen(map, readout) {
    map.on("mousemove", (event) => fill(readout, position(pointOf(event.latlng))));
    map.on("move", () => fill(readout, this.#touched && position(pointOf(map.getCenter()))));
    map.on("click", (event) => this.#onPick?.(pointOf(event.latlng)));
    map.on("keydown", ({ originalEvent: event }) => {
      if (event.key !== "Enter") this.#wasClicked = false;
      if (event.key !== "Enter" || event.target !== this.#surface) return;
      event.preventDefault();
      if (this.#wasClicked && this.#onSubmit) this.#onSubmit();
      else this.#onPick?.(pointOf(map.getCenter()));
    });
    this.#surface.addEventListener("pointerdown", () => (this.#wasClicked = true));
    for (const type of ["pointerdown", "wheel", "keydown"]) {
      this.#surface.addEventListener(type, () => (this.#touched = true), { capture: true, passive: true });
    }
  }

  get #plan() {
    return this.#draft ?? this.#page.site.floors.find((one) => one.floor === this.floor)?.plan;
  }

  #floors() {
    const all = [...this.#page.site.floors, ...this.#points].map((one) => one.floor);
    return [...new Set(all)].sort((a, b) => a - b);
  }

  #bounds() {
    const bounds = L.latLngBounds(this.#points.filter((point) => point.floor === this.floor).map(at));
    if (this.#plan) {
      const paper = planBounds(this.#plan); // points far off it would shrink it to a speck
      return bounds.isValid() && paper.pad(1).contains(bounds) ? bounds.extend(paper) : paper;
    }
    if (!bounds.isValid()) return BLANK_FLOOR;
    return L.latLngBounds(
      [bounds.getSouth() - 1, bounds.getWest() - 1],
      [bounds.getNorth() + 1, bounds.getEast() + 1],
    );
  }

  #repaint() {
    const tab = (floor) =>
      h(
        "button",
        { ariaPressed: floor === this.floor, "data-focus": floor, onclick: () => this.showFloor(floor) },
        floorName(this.#page.site, floor),
      );
    const floors = this.#floors();
    const createMenu = () =>
      h(
        "select",
        { ariaLabel: "Floor", onchange: ({ target }) => this.showFloor(Number(target.value)) },
        floors.map((floor) =>
          h("option", { value: floor, selected: floor === this.floor }, floorName(this.#page.site, floor)),
        ),
      );
    refill(this.#tabs, !this.#draft && (floors.length > MAX_FLOOR_TABS ? createMenu() : floors.map(tab)));
    this.#revealFloorTab();
    this.#backdrop.clearLayers();
    if (this.#plan) this.#paintPlan(this.#plan).catch((error) => toast(error.message, "bad"));
    else this.#backdrop.addLayer(metreGrid(this.#bounds()));
    if (!this.#touched) this.fit();
  }

  #revealFloorTab() {
    const tab = this.#tabs.querySelector("[aria-pressed=true]");
    if (tab) this.#tabs.scrollLeft = tab.offsetLeft - (this.#tabs.clientWidth - tab.offsetWidth) / 2;
  }

  async #paintPlan(plan) {
    if (!plan.url && !pictures.has(plan.sha256)) {
      const response = await this.#page.api.raw("GET", `floors/${this.floor}/plan`);
      pictures.set(plan.sha256, URL.createObjectURL(await response.blob()));
    }
    if (plan !== this.#plan || this.#page.signal.aborted) return;
    const options = { pane: "tilePane", className: "plan", alt: "Floor plan" };
    this.#backdrop
      .clearLayers()
      .addLayer(L.imageOverlay(plan.url ?? pictures.get(plan.sha256), planBounds(plan), options));
  }
}
