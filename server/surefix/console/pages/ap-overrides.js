// Replacing and excluding access points, and undoing either.

import { h } from "../lib/dom.js";
import * as ui from "../lib/ui.js";

const ACTION_LABELS = { replace: "A new AP hangs in its position", exclude: "Stop using it" };
const ACTION_EFFECTS = {
  replace: "The new AP takes over this one's map at once, and its offsets are learnt from live scans.",
  exclude: "Fixes ignore it at once, and so does the next training.",
};

const getOverridePath = (bssid) => `ap-overrides/${encodeURIComponent(bssid)}`;

export async function editOverride(ap, overrides, { api, reload }) {
  const effect = h("p.muted", ACTION_EFFECTS.replace);
  const bssidField = ui.field("BSSID of the new AP", "bssid", {
    maxLength: 128,
    placeholder: "58:cb:52:d7:b4:d9",
  });
  const onchange = ({ target }) => {
    effect.textContent = ACTION_EFFECTS[target.value];
    bssidField.hidden = bssidField.querySelector("input").disabled = target.value !== "replace";
  };
  const submit = ({ action, bssid }) => {
    if (action === "replace") return api.put(getOverridePath(bssid), { json: { replaces: ap.ap } });
    const replaces = overrides.find((override) => override.ap === ap.ap)?.replaces;
    return api.put(getOverridePath(ap.ap), { json: { excluded: true, replaces } });
  };
  const fields = [ui.choice("Change", "action", ACTION_LABELS, { onchange }), bssidField, effect];
  if (await ui.ask(`Replace or exclude ${ap.ap}`, fields, "Save", submit)) reload();
}

export function createOverrideList(overrides, { api, reload }) {
  async function undoOverride({ ap, excluded, replaces }) {
    // An excluded replacement is included again first, and stays a replacement.
    if (excluded && replaces) await api.put(getOverridePath(ap), { json: { replaces } });
    else await api.delete(getOverridePath(ap));
    reload();
  }
  const createItem = (override) =>
    ui.item(
      null,
      override.ap,
      [override.excluded && "Excluded", override.replaces && `Replaces ${override.replaces}`]
        .filter(Boolean)
        .join(" · "),
      ui.button("Undo", () => undoOverride(override), { ariaLabel: `Undo the change of ${override.ap}` }),
    );
  return (
    overrides.length > 0 &&
    h(
      "details",
      { open: overrides.length <= 3 },
      h("summary", `Replaced and excluded (${overrides.length})`),
      ui.list(overrides.map(createItem)),
    )
  );
}
