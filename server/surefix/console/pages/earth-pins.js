// Pins the site to the Earth by two points whose latitude and longitude are known.

import { parseCoordinates } from "../lib/coordinates.js";
import { fill, h } from "../lib/dom.js";
import { colour } from "../lib/format.js";
import { pin, pointOf } from "../lib/leaflet.js";
import * as ui from "../lib/ui.js";
import { markUnsaved } from "../lib/unsaved-work.js";

const HINT = "Latitude and longitude, such as 50.86712, -0.08791 or 50°52′01.6″N 0°05′16.5″W.";

export function pinToEarth({ map, panel, api, georeference, onSaved, onCancel }) {
  const saved = georeference?.points ?? [];
  const LETTERS = Array.from({ length: Math.max(2, saved.length) }, (_, i) => String.fromCharCode(65 + i));
  const points = [...saved];
  const setPoint = (index, point) => {
    points[index] = { ...point, floor: map.floor };
    markUnsaved("the pins");
  };

  async function save(values) {
    const pins = points.map((point, i) => ({ ...point, ...parseCoordinates(values[LETTERS[i]]) }));
    await api.put("georeference", { json: { points: pins } });
    ui.toast("Pinned. Fixes now carry latitude and longitude.");
    onSaved();
  }

  const fields = LETTERS.map((letter, i) =>
    ui.field(`Point ${letter}`, letter, {
      placeholder: "50.86712, -0.08791",
      value: saved[i] && `${saved[i].lat_deg}, ${saved[i].lon_deg}`,
      oninput: () => markUnsaved("the pins"),
    }),
  );
  const form = ui.form([fields, h("small", HINT)], "Pin site", save, { onCancel });
  const marker = (point, i) =>
    pin(point, LETTERS[i], colour(2), { draggable: true }).on("dragend", ({ target }) => {
      setPoint(i, pointOf(target.getLatLng()));
    });

  function next() {
    const done = points.length === LETTERS.length;
    form.querySelector("button").disabled = !done;
    map.draw(() => points.map(marker));
    if (done) {
      map.pick();
      form.querySelector("input").focus();
    } else {
      map.pick(`Click point ${LETTERS[points.length]}.`, (point) => {
        if (!points.some((other) => map.near(other, point))) setPoint(points.length, point);
        next();
      });
    }
  }

  const text =
    "Click two points that you can also find on an aerial picture, such as opposite corners of the building.";
  const restartButton = ui.button("Pick the points again", () => {
    points.length = 0;
    next();
    map.focus();
  });
  fill(panel, h("h2", "Pin to latitude and longitude"), h("p.muted", text), form, h(".row", restartButton));
  map.onFloor = () => {}; // all floors share the pins
  map.focus();
  next();
}
