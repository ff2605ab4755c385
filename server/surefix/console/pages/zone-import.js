// Imports GeoJSON files as zones, and asks before it replaces a zone or adds a floor.

import { h } from "../lib/dom.js";
import * as ui from "../lib/ui.js";

// The conflicts that the user can accept, by the problem's `code`, with the query parameter that accepts each.
const CONFLICTS = {
  unknown_floor: { title: "Add floors?", action: "Add floors", parameter: "create_floors" },
  zone_name_taken: { title: "Replace zones?", action: "Replace", parameter: "replace" },
};

/** Resolves to false if the user declines. */
async function importZoneFile(api, file, query) {
  try {
    await api.post("zones.geojson", { file, type: "application/geo+json", query });
    return true;
  } catch (error) {
    const conflict = CONFLICTS[error.problem?.code];
    if (!conflict) throw error;
    const message = h("p", `${file.name}: ${error.message}`);
    const isAccepted = await ui.ask(conflict.title, message, conflict.action, () => {});
    return isAccepted && importZoneFile(api, file, { ...query, [conflict.parameter]: true });
  }
}

/** Imports each file, with `floor` for features that name none. Resolves to true if any was stored. */
export async function importZoneFiles(api, files, floor) {
  const [importedNames, failures] = [[], []];
  for (const file of files) {
    try {
      if (await importZoneFile(api, file, { floor, create_floors: false })) importedNames.push(file.name);
    } catch (error) {
      failures.push(`${file.name}: ${error.message}`);
    }
  }
  const summary = importedNames.length > 0 ? [`Imported ${importedNames.join(", ")}.`] : [];
  const messages = [...summary, ...failures];
  if (messages.length > 0) ui.toast(messages.join(" "), failures.length > 0 ? "bad" : "good");
  return importedNames.length > 0;
}
