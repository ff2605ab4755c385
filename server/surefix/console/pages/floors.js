import { fill, h } from "../lib/dom.js";
import { colour, floorName, metres } from "../lib/format.js";
import { pin, tip } from "../lib/leaflet.js";
import { SiteMap } from "../lib/map.js";
import { canEdit } from "../lib/permissions.js";
import * as ui from "../lib/ui.js";
import { clearUnsaved, confirmDiscard, markUnsaved } from "../lib/unsaved-work.js";
import { pinToEarth } from "./earth-pins.js";
import { editPlan } from "./plan-editor.js";
import { editUploadedPlan, renderPreview } from "./plan-upload.js";

const PICTURES = "image/png,image/jpeg,application/pdf";

export default async function floorsPage(page) {
  const { site, api, reload } = page;
  const isEditable = canEdit(page.me);
  const paths = ["georeference", ...(isEditable ? ["coverage"] : [])];
  const [georeference, coverage = { points: [] }] = await api.getAll(...paths);
  const map = new SiteMap(page);
  const panel = ui.panel();
  map.include(coverage.points);

  const current = () => site.floors.find((one) => one.floor === map.floor);
  const points = () => coverage.points.filter((point) => point.floor === map.floor);
  const planPath = () => `floors/${map.floor}/plan`;

  function browse() {
    clearUnsaved();
    map.onFloor = browse;
    map.pick();
    map.showDraft(null);
    const earthPin = (point, i) =>
      tip(pin(point, String.fromCharCode(65 + i), colour(2)), `${point.lat_deg}, ${point.lon_deg}`);
    map.draw(() => [
      points().map((point) => map.dot(point, colour(0), { radius: 2.5 })),
      georeference?.points.map(earthPin),
    ]);
    const title = h(
      ".row.tight",
      h("h2.grow", floorName(site, map.floor)),
      isEditable && ui.iconButton("edit", "Rename this floor", rename),
      isEditable &&
        current() &&
        points().length === 0 &&
        ui.iconButton("trash", "Delete this floor", removeFloor),
    );
    fill(panel, title, planSection(current()?.plan), h("h2", "Place on Earth"), earthSection());
  }

  function planSection(plan) {
    if (!plan && !isEditable) return h("p.muted", "This floor has no plan.");
    if (!plan) {
      return [
        ui.dropZone("Add a floor plan", "Drop a PNG, JPEG or PDF here, or choose one", PICTURES, upload),
        h("p.muted", "You set its scale next, by two points. With no plan, surveys use a blank metre grid."),
      ];
    }
    return [
      h(
        ".stats",
        ui.stat(metres(plan.width_px * plan.m_per_px, 1), "wide"),
        ui.stat(metres(plan.height_px * plan.m_per_px, 1), "high"),
      ),
      isEditable &&
        h(
          ".row",
          ui.button("Adjust", () => adjust(plan)),
          ui.fileButton("Replace", PICTURES, upload),
          ui.button("Remove", removePlan, { kind: "risky" }),
        ),
    ];
  }

  function earthSection() {
    const start = () => pinToEarth({ map, panel, api, georeference, onSaved: reload, onCancel: browse });
    if (!georeference && !isEditable) return h("p.muted", "This site is not pinned.");
    if (!georeference) {
      return [
        h(
          "p.muted",
          "Optional. Pin two points, and fixes also carry latitude and longitude, for GeoJSON and geolocation clients.",
        ),
        h(".row", ui.button("Pin to latitude and longitude", start, { glyph: "pin" })),
      ];
    }
    const line = (point, i) =>
      ui.item(
        h("span.step.neutral", String.fromCharCode(65 + i)),
        `${point.lat_deg.toFixed(6)}, ${point.lon_deg.toFixed(6)}`,
      );
    return [
      ui.list(georeference.points.map(line)),
      h(
        "p.muted",
        `Up on the plan is ${Math.round(georeference.y_bearing_deg) % 360}° clockwise from north.`,
      ),
      isEditable &&
        h(
          ".row",
          ui.button("Pin again", start, { glyph: "pin" }),
          ui.button("Unpin", unpin, { kind: "risky" }),
        ),
    ];
  }

  async function saved(send) {
    if (!(await ui.insisting("Change the plan under existing work?", "Change plan", send))) return;
    ui.toast("Plan saved.");
    reload();
  }

  function adjust(plan) {
    const headers = { "If-Match": `"${plan.sha256}"` };
    const onSave = (json) => saved((confirm) => api.patch(planPath(), { json, headers, query: { confirm } }));
    editPlan({ map, panel, plan, scaled: true, points: points(), onSave, onCancel: browse });
  }

  async function upload(file) {
    const [floor, path, { signal }] = [map.floor, planPath(), page];
    const preview = await renderPreview(file, 1, signal);
    if (!(await confirmDiscard())) return;
    map.showFloor(floor);
    markUnsaved("the plan");
    const onSave = (query) => saved((confirm) => api.put(path, { file, query: { ...query, confirm } }));
    const currentPlan = current()?.plan;
    editUploadedPlan({
      map,
      panel,
      file,
      preview,
      currentPlan,
      signal,
      points: points(),
      onSave,
      onCancel: browse,
    });
  }

  async function removePlan() {
    const text =
      "Surveys and zones keep their coordinates. A plan added later must be aligned with them again.";
    const action = () => api.delete(planPath(), { query: { confirm: true } });
    if (await ui.confirm("Remove this plan?", text, "Remove plan", action)) reload();
  }

  async function removeFloor() {
    const action = () => api.delete(`floors/${map.floor}`);
    if (
      await ui.confirm(
        `Delete ${current().name}?`,
        "Its plan, zones, outline and AP positions go with it.",
        "Delete floor",
        action,
      )
    )
      reload();
  }

  async function unpin() {
    const text =
      "Fixes will no longer carry latitude and longitude, and GeoJSON and geolocation clients will get no answer.";
    if (await ui.confirm("Remove the pins?", text, "Remove pins", () => api.delete("georeference"))) reload();
  }

  async function rename() {
    const name = ui.field("Name", "name", { value: floorName(site, map.floor), maxLength: 128 });
    const headers = { [current() ? "If-Match" : "If-None-Match"]: "*" };
    if (
      await ui.ask("Rename floor", name, "Rename", (json) =>
        api.put(`floors/${map.floor}`, { json, headers }),
      )
    )
      reload();
  }

  async function addFloor() {
    if (!(await confirmDiscard())) return;
    browse();
    const taken = site.floors.map((one) => one.floor);
    const oninput = ({ target }) =>
      target.setCustomValidity(taken.includes(target.valueAsNumber) ? "This floor exists already." : "");
    const hint = "As in your survey files; basements are negative.";
    const fields = [
      ui.field("Name", "name", { maxLength: 128, placeholder: "Ground floor" }),
      ui.numberField("Number", "floor", {
        value: Math.max(-1, ...taken) + 1,
        step: 1,
        min: -999,
        max: 999,
        hint,
        oninput,
      }),
    ];
    const add = async ({ floor, name }) => {
      await api.put(`floors/${Number(floor)}`, { json: { name }, headers: { "If-None-Match": "*" } });
      map.showFloor(Number(floor));
    };
    if (await ui.ask("Add a floor", fields, "Add floor", add)) reload();
  }

  browse();
  const add = isEditable && ui.button("Add floor", addFloor, { glyph: "plus" });
  return ui.page("Floors", "A plan for each floor, to scale.", add, ui.workspace(map, panel));
}
