// Puts the APs that phones have heard on the plan, which is enough to train a model without a survey.

import { fill, h, icon, refill } from "../lib/dom.js";
import { colour, count, floorName, metres, position } from "../lib/format.js";
import { pin, pointOf, tip } from "../lib/leaflet.js";
import { SiteMap } from "../lib/map.js";
import { zoneOutline } from "../lib/shapes.js";
import * as ui from "../lib/ui.js";
import { clearUnsaved, confirmDiscard } from "../lib/unsaved-work.js";
import { ApPositionStore, askForPosition, createFindingNotes } from "./ap-position-store.js";
import { editZone } from "./zone-editor.js";

const DRAG_TYPE = "application/x-surefix-ap";
const MAX_LISTED_UNPLACED = 50; // a walk in a city hears hundreds of neighbours' APs
const SUMMARY = "Put the APs that range on the plan, and train without a survey.";

function describeHeardAp({ ranged_scans, max_rssi_dbm, min_range_m }) {
  const ranging =
    ranged_scans > 0
      ? `Ranged in ${count(ranged_scans, "scan")}, shortest ${metres(min_range_m, 1)}`
      : "Never ranged";
  return max_rssi_dbm === null ? ranging : `${ranging}, strongest ${Math.round(max_rssi_dbm)} dBm`;
}

export default async function createApPositionsPage(page) {
  const { site, api, href, reload } = page;
  const [heardAps, positions, outlines, models] = await api.getAll(
    "heard-aps",
    "ap-positions",
    "outlines",
    "models",
  );
  const newestModel = models[0] && (await api.get(`models/${models[0].number}`));
  const store = new ApPositionStore(api, positions, showPositions);
  const [map, panel, lists] = [new SiteMap(page), ui.panel(), h(".stack")];
  let searchText = "";
  let isEditingOutline = false;

  const getOutline = () => outlines.find(({ floor }) => floor === map.floor);
  const placeAp = (ap, point) =>
    store.savePosition({ ap, floor: map.floor, ...point }).catch((error) => ui.toast(error.message, "bad"));

  function startPlacing(ap) {
    map.pick(`Click where ${ap} is mounted. Escape cancels.`, (point) => {
      map.pick();
      placeAp(ap, point);
    });
    map.focus();
  }

  function createMarker(placed) {
    const label = [icon("aps"), h("small", placed.ap.slice(-5))];
    const marker = pin(placed, label, colour(0), { draggable: !isEditingOutline });
    return tip(marker, placed.ap).on("dragend", () => placeAp(placed.ap, pointOf(marker.getLatLng())));
  }

  const drawMarkers = () => store.positions.filter(({ floor }) => floor === map.floor).map(createMarker);

  function createUnplacedItem(heard) {
    const { ap, suggested } = heard;
    const suggestion =
      suggested &&
      h(
        "button.text-button.link",
        { onclick: () => placeAp(ap, suggested) },
        `Use the position that it reports: ${position(suggested)}`,
      );
    const placeButton = ui.button("Place", () => startPlacing(ap), { ariaLabel: `Place ${ap}` });
    return Object.assign(ui.item(null, ap, [h("div", describeHeardAp(heard)), suggestion], placeButton), {
      draggable: true,
      ondragstart: ({ dataTransfer }) => dataTransfer.setData(DRAG_TYPE, ap),
    });
  }

  const createPlacedItem = (placed) =>
    ui.item(
      null,
      h("button.text-button", { onclick: () => map.goTo(placed) }, placed.ap),
      [
        `${floorName(site, placed.floor)}, ${position(placed)}`,
        placed.z_m !== null && `, ${metres(placed.z_m, 1)} high`,
      ],
      ui.iconButton("edit", `Edit the position of ${placed.ap}`, () => askForPosition(store, site, placed)),
      ui.iconButton("trash", `Remove the position of ${placed.ap}`, () => store.deletePosition(placed.ap)),
    );

  function showPositions() {
    const isMatch = ({ ap }) => ap.toLowerCase().includes(searchText);
    const unplaced = heardAps.filter((heard) => isMatch(heard) && !store.findPosition(heard.ap));
    const placed = store.positions.filter(isMatch);
    refill(
      lists,
      createFindingNotes(newestModel, store),
      unplaced.length > 0 && [
        h(
          "div",
          h("h2", `${count(unplaced.length, "AP")} to place`),
          h("small", "Drag one onto the plan. APs that never range can be left out."),
        ),
        ui.list(unplaced.slice(0, MAX_LISTED_UNPLACED).map(createUnplacedItem)),
        unplaced.length > MAX_LISTED_UNPLACED && h("small", "Search to find the others."),
      ],
      placed.length > 0 && [
        h("h2", `${count(placed.length, "AP")} placed`),
        ui.list(placed.map(createPlacedItem)),
      ],
    );
    trainButton.disabled = store.positions.length === 0;
    map.redraw();
  }

  function editOutline() {
    const outline = getOutline();
    const onSave = async ({ polygons_m }) => {
      await api.put(`floors/${map.floor}/outline`, { json: { polygons_m } });
      reload();
    };
    isEditingOutline = true;
    editZone({
      map,
      panel,
      zone: outline,
      noun: "outline",
      drawBackground: drawMarkers,
      onSave,
      onCancel: showPanel,
    });
  }

  async function removeOutline() {
    const submit = () => api.delete(`floors/${map.floor}/outline`);
    if (
      await ui.confirm(
        "Remove this outline?",
        "The floor's whole plan is used instead.",
        "Remove outline",
        submit,
      )
    )
      reload();
  }

  async function importPositions(file) {
    await api.post("ap-positions", { file, type: "text/csv" });
    ui.toast(`Imported ${file.name}.`);
    if (await confirmDiscard()) reload();
  }

  async function startTraining() {
    if (!(await confirmDiscard())) return;
    await store.waitUntilSaved();
    await api.post("train", { json: {} });
    location.hash = href("models");
  }

  function showPanel() {
    const outline = getOutline();
    const walkHint =
      "Walk through the site in the app's Just walk mode, and the APs that it hears appear here.";
    const oninput = ({ target }) => {
      searchText = target.value.trim().toLowerCase();
      showPositions();
    };
    isEditingOutline = false;
    clearUnsaved();
    map.pick();
    map.draw(() => [
      outline && zoneOutline(outline, { color: colour(3), weight: 2, fillOpacity: 0.05 }),
      drawMarkers(),
    ]);
    fill(
      panel,
      heardAps.length === 0 &&
        ui.empty("aps", "No AP has been heard yet", walkHint, ui.link("Pair a phone", href("keys"))),
      heardAps.length > MAX_LISTED_UNPLACED &&
        h("input", {
          type: "search",
          ariaLabel: "Find an AP",
          placeholder: "Find by BSSID",
          value: searchText,
          oninput,
        }),
      lists,
      h(
        ".row",
        ui.button("Add by BSSID", () => askForPosition(store, site, { floor: map.floor }), { glyph: "plus" }),
        ui.fileButton("Import CSV", ".csv,.tsv,.txt", importPositions),
      ),
      h("h2", "Floor outline"),
      h(
        "p.muted",
        "Optional. It says where phones can be on this floor. Without it, that is the whole plan.",
      ),
      h(
        ".row",
        ui.button(outline ? "Edit outline" : "Draw outline", editOutline),
        outline && ui.button("Remove", removeOutline, { kind: "risky" }),
      ),
    );
    showPositions();
  }

  const acceptsDrag = ({ dataTransfer }) => !isEditingOutline && dataTransfer.types.includes(DRAG_TYPE);
  Object.assign(map.element, {
    ondragover: (event) => void (acceptsDrag(event) && event.preventDefault()),
    ondrop(event) {
      if (!acceptsDrag(event)) return;
      event.preventDefault();
      placeAp(event.dataTransfer.getData(DRAG_TYPE), map.getPointAtEvent(event));
    },
    onkeydown: ({ key }) => void (key === "Escape" && !isEditingOutline && map.pick()),
  });
  const trainButton = ui.button("Train", startTraining, { kind: "primary" });
  map.include(positions);
  map.onFloor = showPanel;
  showPanel();
  return ui.page("AP positions", SUMMARY, trainButton, ui.workspace(map, panel));
}
