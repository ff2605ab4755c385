import { h } from "../lib/dom.js";
import * as ui from "../lib/ui.js";

export default function settingsPage({ site, me, api, reload }) {
  async function rename(json) {
    await api.put("", { json, headers: { "If-Match": "*" } });
    ui.toast("Site renamed.");
    reload();
  }

  function remove() {
    const oninput = ({ target }) =>
      target.setCustomValidity(target.value === site.id ? "" : "That is not the site's id.");
    const fields = [
      h("p", "Its plans, zones, surveys and models are deleted. This cannot be undone."),
      h(
        "p.note.warn",
        "Every key of this site is revoked, so its phones must be paired again, even if you import the site later.",
        me.site && " That includes the key that you are signed in with.",
      ),
      ui.field(`Type ${site.id} to confirm`, "id", { oninput }),
    ];
    const action = async () => {
      await api.delete("");
      location.hash = "#/";
    };
    return ui.ask(`Delete ${site.name}?`, fields, "Delete site", action, "danger");
  }

  const address = (path) => new URL(`v1/${path}`, document.baseURI).href;
  const endpoint = (label, url) => h(".field", h("span", label), ui.copyable(label, url));
  const save = (label, path, suffix) =>
    ui.button(label, () => api.download(path, `${site.id}${suffix}`), { glyph: "download" });
  return ui.page(
    "Settings",
    "This site's name, addresses and data.",
    null,
    ui.column(
      ui.card(
        "Name",
        ui.form(ui.field("Site name", "name", { value: site.name, maxLength: 200 }), "Rename", rename, {
          kind: "plain",
        }),
      ),
      ui.card(
        "For other programs",
        endpoint("Fixes: POST with a locator key", address(`sites/${site.id}/locate`)),
        endpoint(
          "Google and Ichnaea clients, once the site is pinned to latitude and longitude",
          address("geolocate?key=KEY"),
        ),
      ),
      ui.card(
        "Export",
        h(
          "p.muted",
          "The archive holds plans, zones, surveys and models, and imports on any Surefix server. Keys stay here.",
        ),
        h(".row", save("Site archive", "archive", ".surefix.zip"), save("Surveys as CSV", "export", ".csv")),
      ),
      ui.card(
        "Delete",
        h(
          "p.muted",
          "Removes the site with its plans, zones, surveys and models, and revokes its phones' keys.",
        ),
        h(".row", ui.button("Delete this site", remove, { kind: "risky", glyph: "trash" })),
      ),
    ),
  );
}
