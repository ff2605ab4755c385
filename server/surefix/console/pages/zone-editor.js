// Draws a new zone, or renames and reshapes one, by pointer or keyboard.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { colour, position } from "../lib/format.js";
import { at, pointOf } from "../lib/leaflet.js";
import * as ui from "../lib/ui.js";
import { markUnsaved } from "../lib/unsaved-work.js";
import { ZoneOutline } from "../lib/zone-outline.js";

const HANDLE_SIZE_PX = 28; // the touch target; the visible dot is smaller
const KEY_STEP_M = 0.1;
const SHIFT_KEY_STEP_M = 1;
const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const HELP_TEXT =
  "Click an edge to add a corner there. Drag a corner to move it, or select it to remove it. " +
  "By keyboard, Tab selects a corner, the arrow keys move it and Delete removes it.";

/** `zone` is undefined for a new one. `onSave` receives { name, polygons_m }. Only the `noun` "zone" has a name. */
export function editZone({ map, panel, zone, noun = "zone", drawBackground, onSave, onCancel }) {
  const outline = new ZoneOutline(zone?.polygons_m);
  const handles = new Map(); // Leaflet markers by corner
  let selectedCorner = null;

  function selectCorner(corner) {
    handles.get(selectedCorner)?.getElement()?.classList.remove("selected");
    selectedCorner = corner;
    handles.get(corner)?.getElement().classList.add("selected");
    removeButton.disabled = !corner;
  }

  function showChange(focusedCorner) {
    markUnsaved(`the ${noun}`);
    map.redraw();
    undoButton.disabled = !outline.canUndo;
    selectCorner(null);
    if (handles.has(focusedCorner)) handles.get(focusedCorner).getElement().focus({ preventScroll: true });
    else map.focus();
  }

  function addCorner(point) {
    if (outline.corners.some((corner) => map.near(corner, point))) return;
    const edge = outline.isComplete && outline.findNearestEdge(point);
    if (edge && map.near(edge.projection, point)) outline.addCorner(edge.projection, edge);
    else outline.addCorner(point, zone && edge);
    showChange();
  }

  function removeCorner(corner) {
    const index = outline.corners.indexOf(corner);
    outline.removeCorner(corner);
    showChange(outline.corners[index] ?? outline.corners.at(-1));
  }

  function handleCornerKey(event, corner) {
    if (["Delete", "Backspace"].includes(event.key)) {
      removeCorner(corner);
    } else if (event.key in KEY_DIRECTIONS) {
      const [dx, dy] = KEY_DIRECTIONS[event.key];
      const stepM = event.shiftKey ? SHIFT_KEY_STEP_M : KEY_STEP_M;
      outline.moveCorner(corner, { x_m: corner.x_m + dx * stepM, y_m: corner.y_m + dy * stepM });
      showChange(corner);
    } else if (event.key === "Enter") {
      form.requestSubmit();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation(); // or the map would pan too
  }

  function createHandle(corner, index) {
    const icon = L.divIcon({ className: "corner", iconSize: [HANDLE_SIZE_PX, HANDLE_SIZE_PX] });
    const marker = L.marker(at(corner), { icon, draggable: true, autoPanOnFocus: false })
      .on("add", () =>
        Object.assign(marker.getElement(), {
          ariaLabel: `Corner ${index + 1}, ${position(corner)}`,
          onfocus: () => selectCorner(corner),
          onkeydown: (event) => handleCornerKey(event, corner),
        }),
      )
      .on("click", () => marker.getElement().focus({ preventScroll: true }))
      .on("dragend", () => {
        outline.moveCorner(corner, pointOf(marker.getLatLng()));
        showChange(corner);
      });
    handles.set(corner, marker);
    return marker;
  }

  function drawLayers() {
    handles.clear();
    const latLngs = outline.polygons.map((rings) => rings.map((ring) => ring.map(at)));
    const style = { color: colour(0), weight: 2, dashArray: "6 4", interactive: false };
    return [
      drawBackground(),
      outline.corners.length > 0 && L.polygon(latLngs, style),
      outline.corners.map(createHandle),
    ];
  }

  function saveZone({ name }) {
    if (!outline.isComplete)
      throw new ApiError(422, `The ${noun} needs at least three corners. Click them on the map.`);
    return onSave({ name, polygons_m: outline.toJSON() });
  }

  function undoChange() {
    outline.undo();
    showChange();
  }

  const undoButton = ui.button("Undo", undoChange, { disabled: true });
  const removeButton = ui.button("Remove corner", () => removeCorner(selectedCorner), { disabled: true });
  const nameField =
    noun === "zone" &&
    ui.field("Name", "name", {
      value: zone?.name,
      maxLength: 128,
      placeholder: "Meeting room",
      oninput: () => markUnsaved(`the ${noun}`),
    });
  const form = ui.form(nameField, `Save ${noun}`, saveZone, { onCancel });
  fill(
    panel,
    h("h2", `${zone ? "Edit" : "New"} ${noun}`),
    form,
    h("small", HELP_TEXT),
    h(".row", undoButton, removeButton),
  );
  map.draw(drawLayers);
  const hint = zone ? "Click to add a corner. Drag a corner to move it." : "Click each corner in turn.";
  map.pick(hint, addCorner, () => form.requestSubmit());
  if (zone && nameField) nameField.querySelector("input").focus({ preventScroll: true });
  else map.focus();
}
