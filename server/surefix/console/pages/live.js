import { fill, h, icon, refill } from "../lib/dom.js";
import { colour, count, floorName, metres, percent } from "../lib/format.js";
import { LiveFeed } from "../lib/live-feed.js";
import { SiteMap } from "../lib/map.js";
import { canEdit } from "../lib/permissions.js";
import { Blip, zoneName, zoneOutline } from "../lib/shapes.js";
import * as ui from "../lib/ui.js";
import { renderRecentEvents } from "./live-events.js";

const SUMMARY = "Devices that have chosen to share their position.";
const NO_FIX = { outside: "Outside the surveyed area", no_known_ap: "Hears no known access point" };
const FAINT = { color: "#566676", weight: 1, opacity: 0.3, fillOpacity: 0.02 };
const REDRAW_MS = 500;
const CROWD = 40; // with more devices than this on a floor, gliding is slow and names hide the dots
const STALE_S = 5;
const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

async function firstSteps({ site, api, href }) {
  const surveys = await api.get("surveys");
  const steps = [
    [
      "Add a floor plan",
      "A PNG, JPEG or PDF, scaled by two points. You can also work without one.",
      "floors",
      site.floors.some((floor) => floor.plan),
    ],
    [
      "Survey the site",
      [
        "Walk it with the Android app, or import a CSV. If your APs range, you can ",
        h("a", { href: href("ap-positions") }, "put them on the plan"),
        " instead.",
      ],
      "surveys",
      surveys.some((survey) => !survey.unlabelled),
    ],
    ["Train a model", "It takes seconds, and tells you how accurate the site is.", "models", false],
    ["Pair a phone", "When it shares its position, it shows up here.", "keys", false],
  ];
  const next = steps.findLastIndex((step) => step[3]) + 1;
  const line = ([title, text, name, done], i) =>
    ui.item(
      done
        ? h("span.step.good", { role: "img", ariaLabel: "Done" }, icon("check"))
        : h("span.step.neutral", i + 1),
      title,
      text,
      Object.assign(ui.link(i === next ? "Start" : "Open", href(name), i === next ? "primary" : "plain"), {
        ariaLabel: title,
      }),
    );
  return ui.page(
    "Live",
    SUMMARY,
    null,
    ui.column(ui.card("Four steps to a live dot", ui.list(steps.map(line)))),
  );
}

export default async function livePage(page) {
  const { site, api, signal } = page;
  const isAdmin = canEdit(page.me);
  if (!site.active_model && isAdmin) return firstSteps(page);
  if (!site.active_model) {
    const notice = ui.empty("live", "No model yet", "Devices appear here once an admin has trained a model.");
    return ui.page("Live", SUMMARY, null, ui.column(ui.card(null, notice)));
  }
  const planless = site.floors.filter((floor) => !floor.plan).map(({ floor }) => floor);
  const [zones, coverage] = await api.getAll(
    "zones",
    ...(isAdmin && planless.length > 0 ? ["coverage"] : []),
  );
  const bare = coverage?.points.filter(({ floor }) => planless.includes(floor)) ?? [];
  const map = new SiteMap(page);
  const [moving, blips, colours] = [L.layerGroup(), new Map(), new Map()];
  const [panel, state] = [ui.panel(), h("span", { role: "status" })];
  const invitation = ui.empty(
    "live",
    "Nobody is sharing",
    [
      "Turn on sharing in the app's Locate screen, or send ",
      h("code", "share_as"),
      " with a locate request.",
    ],
    isAdmin && ui.link("Pair a phone", page.href("keys"), "primary"),
  );
  let devices = [];
  let chosen = null; // the device last clicked in the list

  const zoneCorners = zones
    .filter(({ floor }) => planless.includes(floor))
    .flatMap(({ floor, polygons_m }) => polygons_m.flat(2).map(([x_m, y_m]) => ({ floor, x_m, y_m })));
  map.include([...bare, ...zoneCorners]);
  map.draw((floor) => [
    bare.filter((point) => point.floor === floor).map((point) => map.dot(point, "#b9c4ce", { radius: 2.5 })),
    zones
      .filter((zone) => zone.floor === floor)
      .map((zone) => [zoneOutline(zone, FAINT), zoneName(zone, FAINT.color, "dots")]),
    moving,
  ]);
  map.legend(h("span", h("span.ring"), "Circle"), h("span", h("span.box"), "Rectangle"));

  function colourOf({ id }) {
    if (!colours.has(id)) colours.set(id, colour(colours.size));
    return colours.get(id);
  }

  function plot() {
    const here = devices.filter(({ fix }) => fix.point?.floor === map.floor);
    const present = new Set(here.map(({ id }) => id));
    for (const [id, blip] of blips) {
      if (present.has(id)) continue;
      moving.removeLayer(blip.layers);
      blips.delete(id);
    }
    for (const device of here) {
      if (!blips.has(device.id)) blips.set(device.id, new Blip(device.name, colourOf(device)));
      const blip = blips.get(device.id);
      blip.moveTo(device.fix, here.length <= CROWD);
      blip.showName(here.length <= CROWD || device.id === chosen);
      moving.addLayer(blip.layers);
      blip.layers.eachLayer((layer) => layer.getElement()?.classList.toggle("stale", device.age_s > STALE_S));
    }
  }

  function line(device) {
    const { id, name, age_s, zone, fix } = device;
    const onclick = () => {
      chosen = id;
      map.goTo(fix.point);
      plot();
    };
    const floorNames = (fix.floors ?? []).map((floor) => floorName(site, floor)).join(" or ");
    const where = fix.point ? [zone, floorNames || floorName(site, fix.point.floor)] : [NO_FIX[fix.status]];
    return ui.item(
      ui.swatch(fix.point && age_s <= STALE_S ? colourOf(device) : "#b9c4ce"),
      fix.point ? h("button.text-button", { onclick, "data-focus": id }, name) : name,
      [...where, age_s > STALE_S && `${Math.round(age_s)} s ago`].filter(Boolean).join(" · "),
      fix.point &&
        h(
          ".reading",
          h("div.figure", fix.circle ? `±${metres(fix.circle.radius_m, 1)}` : "No region"),
          h("small", `at ${percent(fix.confidence)}`, fix.calibration === "model" && ", not calibrated"),
        ),
    );
  }

  function show() {
    const { text, kind, detail } = feed.status;
    devices = feed.listDevices().sort((a, b) => inOrder(a.name, b.name) || inOrder(a.id, b.id));
    if (state.textContent !== text) fill(state, ui.badge(text, kind));
    plot();
    const isConnected = kind === "good";
    const heading = `${count(devices.length, "device")} ${isConnected ? "sharing" : "last seen"}`;
    refill(
      panel,
      detail ? h("p.note.bad", detail) : null,
      devices.length > 0 ? [h("h2", heading), ui.list(devices.map(line))] : isConnected && invitation,
      renderRecentEvents(site, feed.recentEvents),
    );
  }

  // Fixes of a few devices are drawn as they arrive. The timer draws a crowd, and makes dots stale.
  const feed = new LiveFeed(page, () => devices.length <= CROWD && show());
  const timer = setInterval(
    () => (signal.aborted ? clearInterval(timer) : document.hidden || show()),
    REDRAW_MS,
  );
  map.onFloor = plot;
  feed.run();
  const storage = site.history_days
    ? `Positions are stored for ${count(site.history_days, "day")}.`
    : "Positions are not stored.";
  return ui.page("Live", `${SUMMARY} ${storage}`, state, ui.workspace(map, panel));
}
