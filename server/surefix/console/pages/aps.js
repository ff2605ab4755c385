import {
  AP_ORDER_LABELS,
  describeHealth,
  getHealthLabel,
  getHealthTone,
  needsAttention,
  sortAps,
} from "../lib/ap-health.js";
import { poll } from "../lib/api.js";
import { fill, h, icon, refill } from "../lib/dom.js";
import { colour, floorName, number, percent } from "../lib/format.js";
import { pin, tip } from "../lib/leaflet.js";
import { SiteMap } from "../lib/map.js";
import * as ui from "../lib/ui.js";
import { createOverrideList, editOverride } from "./ap-overrides.js";

const TONES = { good: "#0f1d2b", neutral: "#7b8a99", warn: "#b45309", bad: "#b42318" };
const load = (ap) => `${percent(ap.airtime)} airtime, ${ap.ranges_per_s.toFixed(1)} ranges a second`;

export default async function apsPage(page) {
  const { site, api, signal } = page;
  const summary = "Where the model puts each one, its health and its ranging load.";
  if (!site.active_model) {
    return ui.page(
      "Access points",
      summary,
      null,
      ui.untrained(
        page,
        "aps",
        "Training finds the access points in your surveys and estimates where they are.",
      ),
    );
  }
  let [aps, overrides, { report }] = await api.getAll("aps", "ap-overrides", `models/${site.active_model}`);
  let order = "health";
  const clusters = report.ranging?.clusters ?? [];
  let showClusters = false;
  const map = new SiteMap(page);
  map.include([...report.error_map, ...aps.flatMap((ap) => ap.position ?? [])]);

  const markers = new Map();
  function marker(ap) {
    const label = [h("strong", ap.ap), h("br"), `${getHealthLabel(ap)}, ${percent(ap.airtime)} airtime`];
    markers.set(
      ap.ap,
      tip(
        pin(
          ap.position,
          [
            icon("aps"),
            h("small", ["ok", "unknown"].includes(ap.health) ? percent(ap.airtime) : getHealthLabel(ap)),
          ],
          TONES[getHealthTone(ap)],
        ),
        label,
      ),
    );
    return markers.get(ap.ap);
  }
  function clusterDots(cluster, i) {
    const label = `Cluster ${i + 1} ranges ${cluster.aps[0] ?? "nothing"} first`;
    const here = cluster.points.filter(({ floor }) => floor === map.floor);
    return here.map((point) =>
      tip(map.dot(point, colour(i), { radius: 6, fillOpacity: 0.7, interactive: true }), label),
    );
  }
  map.draw((floor) => [
    showClusters && clusters.map(clusterDots),
    aps.filter((ap) => ap.position?.floor === floor).map(marker),
  ]);
  map.legend(
    Object.entries({ good: "Healthy", neutral: "Unknown or excluded", warn: "Warning", bad: "Fault" }).map(
      ([tone, text]) => h("span", ui.swatch(TONES[tone]), text),
    ),
    h("span", "% is airtime"),
  );

  function line(ap) {
    const onclick = () => {
      map.goTo(ap.position);
      markers.get(ap.ap).openTooltip();
    };
    return ui.item(
      null,
      ap.position ? h("button.text-button", { onclick, "data-focus": ap.ap }, ap.ap) : ap.ap,
      [
        ui.badge(getHealthLabel(ap), getHealthTone(ap)),
        ap.position && site.floors.length > 1 && ` ${floorName(site, ap.position.floor)}`,
        h("div", describeHealth(ap) ?? load(ap)),
        ap.airtime > 0 && h("progress", { value: ap.airtime, "aria-hidden": true }),
      ],
      ap.health !== "excluded" &&
        ui.iconButton("edit", `Replace or exclude ${ap.ap}`, () => editOverride(ap, overrides, page)),
    );
  }

  const [figures, lines, clusterList] = [h(".stats"), ui.list(), ui.list()];
  function show() {
    const faulty = aps.filter(needsAttention);
    fill(
      figures,
      ui.stat(number(aps.length), "access points"),
      ui.stat(number(faulty.length), "need a look"),
      report.ranging && ui.stat(number(report.ranging.phones), "phones can be served"),
    );
    refill(lines, sortAps(aps, order).map(line));
  }

  const clusterLine = (cluster, i) =>
    ui.item(
      ui.swatch(colour(i)),
      `Cluster ${i + 1}`,
      `Ranges ${cluster.aps.slice(0, 2).join(", then ") || "nothing"}`,
    );
  const onThisFloor = (cluster) => cluster.points.some(({ floor }) => floor === map.floor);
  const listClusters = () =>
    fill(
      clusterList,
      showClusters && clusters.map((cluster, i) => onThisFloor(cluster) && clusterLine(cluster, i)),
    );
  const toggleClusters = (checked) => {
    showClusters = checked;
    listClusters();
    map.redraw();
  };
  map.onFloor = listClusters;
  const states = () => aps.map((ap) => [ap.ap, ap.health, ap.confirmed, percent(ap.airtime)]).join();
  poll(signal, 3000, async (options) => {
    const before = states();
    aps = await api.get("aps", options);
    show();
    if (states() !== before) map.redraw();
  });
  show();
  const panel = ui.panel(
    figures,
    clusters.length > 0 && [
      ui.toggle("Show the ranging plan's clusters", false, toggleClusters),
      clusterList,
    ],
    !aps.some((ap) => ap.position) &&
      h("p.note.neutral", "This model has no estimate of where the access points are."),
    createOverrideList(overrides, page),
    ui.choice("Sort by", "order", AP_ORDER_LABELS, {
      onchange: ({ target }) => {
        order = target.value;
        show();
      },
    }),
    lines,
  );
  return ui.page("Access points", summary, null, ui.workspace(map, panel));
}
