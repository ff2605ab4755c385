// Devices that share their position: naming and forgetting them.

import { poll } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { count, floorName, when } from "../lib/format.js";
import * as ui from "../lib/ui.js";
import { preselectDevice } from "./history.js";

const SUMMARY = "Devices that share their position. Each is one name that one key shares under.";
const POLL_INTERVAL_MS = 3000;
const MAX_ROWS = 200; // the filter finds the rest

export default async function createDevicesPage({ site, api, signal, href }) {
  let devices = await api.get("devices");
  const rows = h(".stack");
  const filter = h("input", { type: "search", ariaLabel: "Filter", placeholder: "Filter", oninput: render });

  async function refreshDevices(options) {
    devices = await api.get("devices", options);
    render();
  }

  function renameDevice({ id, name, device }) {
    const hint = `Leave it empty to use the name that the device shares under, ${device}.`;
    const field = ui.field("Name", "name", { value: name, required: false, maxLength: 200, hint });
    return ui.ask(`Rename ${name}`, field, "Rename", async (values) => {
      await api.patch(`devices/${id}`, { json: { name: values.name || null } });
      await refreshDevices();
    });
  }

  function forgetDevice({ id, name }) {
    const text =
      "This deletes its name, its history and its Home Assistant entities. " +
      "It appears again when it next shares; revoke its key to prevent that.";
    return ui.confirm(`Forget ${name}?`, text, "Forget device", async () => {
      await api.delete(`devices/${id}`);
      await refreshDevices();
    });
  }

  function showHistory({ id }) {
    preselectDevice(site, id);
    location.hash = href("history");
  }

  function renderRow(device) {
    const { id, name, zone, floor } = device;
    const createButton = (label, action, kind) =>
      ui.button(label, () => action(device), {
        kind,
        ariaLabel: `${label}: ${name}`,
        "data-focus": label + id,
      });
    const position = [zone, floor !== null && floorName(site, floor)].filter(Boolean).join(" · ");
    return [
      [h("strong", name), name !== device.device && h("small", `Shares as ${device.device}`)],
      device.is_sharing
        ? [ui.badge("Sharing", "good"), h("small", position || "No position")]
        : [ui.badge("Not sharing"), h("small", `Last seen ${when(device.last_seen_at)}`)],
      device.key_name || device.key_id,
      h("code", id),
      h(
        ".row",
        site.history_days !== null && createButton("History", showHistory),
        createButton("Rename", renameDevice),
        createButton("Forget", forgetDevice, "risky"),
      ),
    ];
  }

  function render() {
    const text = filter.value.trim().toLowerCase();
    const matches = devices.filter((device) =>
      [device.name, device.device, device.key_name, device.id].some((v) => v.toLowerCase().includes(text)),
    );
    filter.hidden = devices.length === 0;
    if (devices.length === 0) {
      const reason =
        "A device is listed while it shares its position. " +
        "It stays listed if you name it, or if history or MQTT is on.";
      return refill(rows, ui.empty("devices", "No devices", reason));
    }
    const shown = matches.slice(0, MAX_ROWS);
    return refill(
      rows,
      shown.length > 0 && ui.table(["Device", "Status", "Key", "Id", ""], shown.map(renderRow)),
      shown.length < devices.length &&
        h("p.muted", `Showing ${shown.length} of ${count(devices.length, "device")}.`),
    );
  }

  render();
  poll(signal, POLL_INTERVAL_MS, refreshDevices);
  return ui.page("Devices", SUMMARY, null, ui.column(ui.card(null, filter, rows)));
}
