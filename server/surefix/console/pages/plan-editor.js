// Gives a picture its scale and its place in the site's frame, with the surveyed points on top.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { colour, metres } from "../lib/format.js";
import { at, pin, pointOf } from "../lib/leaflet.js";
import * as ui from "../lib/ui.js";
import { markUnsaved } from "../lib/unsaved-work.js";

const MAX_WIDTH_M = 20_000; // the API's limit

/**
 * `plan` is the picture with a first placement; unless `scaled`, its scale is only a guess to draw it by.
 * `onSave` gets the final placement, and `extra` goes at the top of the panel.
 * Returns a function that replaces the picture and asks for its scale again.
 */
export function editPlan({ map, panel, plan, scaled, points, extra, onSave, onCancel }) {
  // Marks are kept in pixels from the bottom left, so they stay on the picture when it is rescaled.
  const toPixels = ({ x_m, y_m }) => [
    (x_m - plan.origin_x_m) / plan.m_per_px,
    (y_m - plan.origin_y_m) / plan.m_per_px,
  ];
  const toSite = ([x, y]) => ({
    x_m: plan.origin_x_m + x * plan.m_per_px,
    y_m: plan.origin_y_m + y * plan.m_per_px,
  });
  let marks = [];
  let restartPicking;
  // The aligned point, in pixels. It keeps its coordinates when the scale changes.
  let anchor = plan.anchor_px ?? null;

  function mark(pixels, i) {
    return pin(toSite(pixels), "AB"[i], colour(1), { draggable: true }).on("dragend", ({ target }) => {
      marks[i] = toPixels(pointOf(target.getLatLng()));
      map.redraw();
    });
  }

  function place(change) {
    plan = { ...plan, ...change };
    marks = [];
    map.showDraft(plan);
    map.redraw();
  }

  /** Shows a form that can be sent once `wanted` points have been clicked. */
  function measure({ title, text, hints, fields, submitLabel, apply }) {
    const form = ui.form(fields, submitLabel, apply, { onCancel: scaled ? review : onCancel });
    const submit = form.querySelector("button");
    const next = () => {
      submit.disabled = marks.length < hints.length;
      map.redraw();
      map.pick(hints[marks.length] ?? "Drag a mark to adjust it, or click to start again.", (point) => {
        if (marks.length === hints.length) marks = [];
        if (!marks.some((pixels) => map.near(toSite(pixels), point))) marks.push(toPixels(point));
        next();
        if (!submit.disabled) form.querySelector("input").focus();
      });
    };
    marks = [];
    restartPicking = next;
    fill(panel, h("h2", title), !scaled && extra, h("p.muted", text), form);
    next();
    map.focus();
  }

  const setScale = () =>
    measure({
      title: "Set the scale",
      text: "Click two points whose distance you know, such as the ends of a long wall. The further apart, the better.",
      hints: ["Click the first point.", "Click the second point."],
      fields: ui.numberField("Distance from A to B in metres", "distance", { min: 0.1, max: 5000 }),
      submitLabel: "Set scale",
      apply({ distance }) {
        const [[ax, ay], [bx, by]] = marks;
        const m_per_px = Number(distance) / Math.hypot(bx - ax, by - ay);
        if (!(m_per_px * plan.width_px <= MAX_WIDTH_M)) {
          throw new ApiError(422, "A and B are too close together for that distance. Drag them apart.");
        }
        const [right, up] = anchor ?? [0, 0];
        const { x_m, y_m } = toSite([right, up]);
        scaled = true;
        markUnsaved("the plan");
        place({ m_per_px, origin_x_m: x_m - right * m_per_px, origin_y_m: y_m - up * m_per_px });
        review();
      },
    });

  const align = () =>
    measure({
      title: "Align with the surveys",
      text: "Click a spot on the plan and give the coordinates that your surveys use for it.",
      hints: ["Click a spot whose coordinates you know."],
      fields: h(
        ".pair",
        ui.numberField("x in metres", "x", { value: 0 }),
        ui.numberField("y in metres", "y", { value: 0 }),
      ),
      submitLabel: "Align",
      apply({ x, y }) {
        const [[right, up]] = marks;
        anchor = [right, up];
        markUnsaved("the plan");
        place({ origin_x_m: Number(x) - right * plan.m_per_px, origin_y_m: Number(y) - up * plan.m_per_px });
        review();
      },
    });

  function review() {
    map.pick();
    place({});
    const [width, height] = [plan.width_px * plan.m_per_px, plan.height_px * plan.m_per_px];
    const within = (value, size) => value >= 0 && value <= size;
    const off = points
      .map(toPixels)
      .filter(([x, y]) => !within(x, plan.width_px) || !within(y, plan.height_px)).length;
    const placement = { width_m: width, origin_x_m: plan.origin_x_m, origin_y_m: plan.origin_y_m };
    fill(
      panel,
      h("h2", "Check and save"),
      h(".stats", ui.stat(metres(width, 1), "wide"), ui.stat(metres(height, 1), "high")),
      points.length > 0 &&
        (off > 0
          ? h(
              "p.note.warn",
              `${off} of this floor's ${points.length} surveyed points fall outside the picture. Check the scale, or align it.`,
            )
          : h(
              "p.note.neutral",
              "The dots are this floor's surveys. Check that they lie where they were taken.",
            )),
      h(
        ".row",
        ui.button("Set scale", setScale, { glyph: "ruler" }),
        ui.button("Align", align, { glyph: "live" }),
      ),
      ui.form([], "Save plan", () => onSave({ ...placement, anchor_px: anchor }), { onCancel }),
    );
    panel.querySelector("form button").focus({ preventScroll: true });
  }

  map.showDraft(plan);
  map.draw(() => [
    scaled && points.map((point) => map.dot(point, colour(0))),
    L.polyline(marks.map(toSite).map(at), { color: colour(1), weight: 2, interactive: false }),
    marks.map(mark),
  ]);
  (scaled ? review : setScale)();
  return (picture) => {
    const showNextStep = scaled ? setScale : restartPicking;
    [scaled, anchor] = [false, null];
    place(picture);
    showNextStep();
  };
}
