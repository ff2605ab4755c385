// The live page's list of recent zone events.

import { h } from "../lib/dom.js";
import { floorName } from "../lib/format.js";
import * as ui from "../lib/ui.js";

const BADGES = { enter: ["Entered", "good"], exit: ["Left", "neutral"], lost: ["Lost", "warn"] };

export function renderRecentEvents(site, events) {
  const renderEvent = ({ type, name, zone, floor, at }) => {
    const location = zone ?? (floor === null ? null : floorName(site, floor));
    const time = new Date(at).toLocaleTimeString();
    return ui.item(null, name, [location, time].filter(Boolean).join(" · "), ui.badge(...BADGES[type]));
  };
  return events.length > 0 && [h("h2", "Recent events"), ui.list(events.map(renderEvent))];
}
