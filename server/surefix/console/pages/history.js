// Stored positions: a heat map, the time in each zone, and one device's path.

import { fill, h, refill } from "../lib/dom.js";
import { count, floorName, when } from "../lib/format.js";
import { SiteMap } from "../lib/map.js";
import { zoneName, zoneOutline } from "../lib/shapes.js";
import * as ui from "../lib/ui.js";
import {
  createHeatMapLayers,
  createHeatMapLegend,
  createPathLayers,
  formatDuration,
} from "./history-layers.js";
import { createRetentionButtons, renderHistoryOff } from "./history-settings.js";

const SUMMARY = "Where the devices that share their position have been.";
const PERIODS = {
  hour: "Last hour",
  day: "Last 24 hours",
  week: "Last 7 days",
  all: "All",
  custom: "Custom",
};
const PERIOD_HOURS = { hour: 1, day: 24, week: 168 };
const ZONE_STYLE = { color: "#566676", weight: 1, opacity: 0.4, fillOpacity: 0 };
const NO_DATA = { heatMap: { cell_m: 1, cells: [] }, zoneTimes: [], path: { points: [] } };
const selectedDeviceIds = new Map(); // by site id

export const preselectDevice = (site, deviceId) => selectedDeviceIds.set(site.id, deviceId);

/** Returns the form, and a function that gives its values as the query of the history routes. */
function createFilters(site, devices, onChange) {
  const nameCounts = Map.groupBy(devices, ({ name }) => name);
  const createOption = ({ id, name, key_name }) =>
    new Option(nameCounts.get(name).length > 1 ? `${name} (${key_name || id})` : name, id);
  const deviceField = ui.choice("Device", "device_id", { "": "All devices" });
  const select = deviceField.querySelector("select");
  select.append(...devices.map(createOption));
  select.value = devices.find(({ id }) => id === selectedDeviceIds.get(site.id))?.id ?? "";
  const timeOptions = { type: "datetime-local", required: false };
  const range = h(
    ".stack",
    { hidden: true },
    ui.field("From", "from", timeOptions),
    ui.field("To", "to", timeOptions),
  );
  const onchange = () => {
    range.hidden = form.elements.period.value !== "custom";
    preselectDevice(site, select.value);
    onChange();
  };
  const form = h(
    "form.stack",
    { onchange, onsubmit: (event) => event.preventDefault() },
    h(".pair", deviceField, ui.choice("Period", "period", PERIODS, { value: "day" })),
    range,
  );
  const getQuery = () => {
    const { device_id, period, from, to } = Object.fromEntries(new FormData(form));
    const formatTime = (time) => (time ? new Date(time).toISOString() : "");
    if (period === "custom") return { device_id, from: formatTime(from), to: formatTime(to) };
    return {
      device_id,
      from: formatTime(PERIOD_HOURS[period] && Date.now() - PERIOD_HOURS[period] * 3_600_000),
    };
  };
  return [form, getQuery];
}

function renderZoneTimes(site, { zoneTimes, path }) {
  if (zoneTimes.length === 0) return h("p.muted", "No positions were stored in this period.");
  const renderZone = ({ zone, floor, duration_s, devices }) =>
    ui.item(
      null,
      zone ?? "In no zone",
      `${floorName(site, floor)} · ${count(devices, "device")}`,
      h(".figure", formatDuration(duration_s)),
    );
  return [
    path.next_from && h("p.note.warn", `The path ends at ${when(path.next_from)}. Choose a shorter period.`),
    h("h2", "Time in each zone"),
    ui.list(zoneTimes.map(renderZone)),
  ];
}

export default async function createHistoryPage(page) {
  const { site, api, signal } = page;
  if (site.history_days === null) return ui.page("History", SUMMARY, null, renderHistoryOff(page));
  const [zones, devices] = await api.getAll("zones", "devices");
  const [map, renderer] = [new SiteMap(page), L.canvas({ pane: "dots" })];
  const [filters, getQuery] = createFilters(site, devices, loadHistory);
  const results = h(".stack", { ariaLive: "polite" });
  let data = NO_DATA;
  let loading = new AbortController();

  function showData(newData) {
    data = newData;
    const { cells } = data.heatMap;
    map.include(cells);
    if (cells.length > 0 && !cells.some(({ floor }) => floor === map.floor)) map.showFloor(cells[0].floor);
    map.redraw();
    map.legend(createHeatMapLegend(data.heatMap));
  }

  /** A newer selection cancels this one, so that no result is shown under another's filters. */
  async function loadHistory() {
    loading.abort();
    loading = new AbortController();
    const options = { query: getQuery(), signal: AbortSignal.any([signal, loading.signal]) };
    showData(NO_DATA);
    fill(results, h("p.muted", "Loading…"));
    try {
      const [heatMap, zoneTimes, path] = await Promise.all([
        api.get("history/heatmap", options),
        api.get("history/zones", options),
        options.query.device_id ? api.get("history/path", options) : NO_DATA.path,
      ]);
      if (options.signal.aborted) return;
      showData({ heatMap, zoneTimes, path });
      refill(results, renderZoneTimes(site, data));
    } catch (error) {
      if (!options.signal.aborted) fill(results, h("p.note.bad", { role: "alert" }, error.message));
    }
  }

  function exportCsv() {
    const query = new URLSearchParams(Object.entries(getQuery()).filter(([, value]) => value));
    return api.download(`history.csv?${query}`, `${site.id}-history.csv`);
  }

  function deleteHistory() {
    const device = devices.find(({ id }) => id === getQuery().device_id);
    const title = `Delete the history of ${device?.name ?? "all devices"}?`;
    const text = "This deletes every period, not only the one shown. Recording continues.";
    return ui.confirm(title, text, "Delete history", async () => {
      await api.delete(device ? `devices/${device.id}/history` : "history");
      await loadHistory();
    });
  }

  map.draw((floor) => [
    createHeatMapLayers(data.heatMap, floor, renderer),
    zones
      .filter((zone) => zone.floor === floor)
      .map((zone) => [zoneOutline(zone, ZONE_STYLE), zoneName(zone, ZONE_STYLE.color)]),
    createPathLayers(data.path.points, floor),
  ]);
  loadHistory();
  const actions = h(
    ".row",
    ui.button("Refresh", loadHistory),
    ui.button("CSV", exportCsv, { glyph: "download", ariaLabel: "Download CSV" }),
    ui.button("Delete", deleteHistory, { kind: "risky", glyph: "trash" }),
  );
  const workspace = ui.workspace(map, ui.panel(filters, actions, results));
  return ui.page("History", SUMMARY, createRetentionButtons(page), workspace);
}
