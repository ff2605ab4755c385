import { fill, h } from "../lib/dom.js";
import { colour, count, number } from "../lib/format.js";
import { SiteMap } from "../lib/map.js";
import { canEdit } from "../lib/permissions.js";
import { zoneName, zoneOutline } from "../lib/shapes.js";
import * as ui from "../lib/ui.js";
import { clearUnsaved, confirmDiscard } from "../lib/unsaved-work.js";
import { editZone } from "./zone-editor.js";
import { importZoneFiles } from "./zone-import.js";

export default async function zonesPage(page) {
  const { site, api, reload } = page;
  const isEditable = canEdit(page.me);
  const paths = ["zones", "georeference", ...(isEditable ? ["coverage"] : [])];
  const [zones, georeference, coverage = { points: [] }] = await api.getAll(...paths);
  const map = new SiteMap(page);
  const panel = ui.panel();
  map.include(coverage.points);

  const here = () => zones.filter((zone) => zone.floor === map.floor);
  const backdrop = (except) => [
    !site.floors.find((one) => one.floor === map.floor)?.plan &&
      coverage.points.filter((point) => point.floor === map.floor).map((point) => map.dot(point, "#b9c4ce")),
    here().map(
      (zone, i) =>
        zone !== except && [
          zoneOutline(zone, { color: colour(i), weight: 1.5, fillOpacity: 0.13 }),
          zoneName(zone, colour(i)),
        ],
    ),
  ];

  function browse() {
    clearUnsaved();
    map.pick();
    map.draw(() => backdrop());
    const line = (zone, i) =>
      ui.item(
        ui.swatch(colour(i)),
        zone.name,
        `${number(Math.round(zone.area_m2))} m²`,
        isEditable && ui.iconButton("edit", `Edit ${zone.name}`, () => edit(zone)),
        isEditable && ui.iconButton("trash", `Delete ${zone.name}`, () => remove(zone)),
      );
    const why = "Outline rooms or areas, and every fix will say which one it is in.";
    const draw = isEditable && ui.button("Draw a zone", () => edit(), { kind: "primary", glyph: "plus" });
    fill(
      panel,
      here().length > 0
        ? [h(".row", h("h2.grow", count(here().length, "zone")), draw), ui.list(here().map(line))]
        : ui.empty("zones", "No zones on this floor", why, draw),
      (isEditable || georeference) && [h("h2", "GeoJSON"), exchange()],
    );
  }

  function exchange() {
    if (!georeference) {
      const pinning = h("a", { href: page.href("floors") }, "Pin the site to latitude and longitude");
      return h("p.muted", pinning, " to exchange zones with other map tools.");
    }
    const save = () => api.download("zones.geojson", `${site.id}-zones.geojson`);
    return h(
      ".row",
      isEditable && ui.fileButton("Import", ".geojson,.json", importFiles, { multiple: true }),
      ui.button("Export", save, { glyph: "download", disabled: zones.length === 0 }),
    );
  }

  function edit(zone) {
    const addsFloor = !site.floors.some(({ floor }) => floor === map.floor);
    async function onSave(outline) {
      const query = { create_floors: addsFloor };
      const json = { ...outline, floor: map.floor };
      await (zone
        ? api.put(`zones/${zone.id}`, { json })
        : api.post("zones", { json: { zones: [json] }, query }));
      ui.toast(`Saved ${json.name}.`);
      reload();
    }
    editZone({ map, panel, zone, drawBackground: () => backdrop(zone), onSave, onCancel: browse });
    if (addsFloor) panel.append(h("p.note.neutral", `Saving also adds floor ${map.floor} to the site.`));
  }

  async function remove(zone) {
    const action = () => api.delete(`zones/${zone.id}`);
    if (await ui.confirm(`Delete ${zone.name}?`, "Fixes will no longer name it.", "Delete zone", action))
      reload();
  }

  async function importFiles(files) {
    if ((await importZoneFiles(api, files, map.floor)) && (await confirmDiscard())) reload();
  }

  map.onFloor = browse;
  browse();
  return ui.page("Zones", "Named areas that fixes refer to.", null, ui.workspace(map, panel));
}
