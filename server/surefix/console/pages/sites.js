import { client, server } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { canCreateSites } from "../lib/permissions.js";
import { readArchivedSiteId } from "../lib/site-archive.js";
import * as ui from "../lib/ui.js";

const idFrom = (name) =>
  name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 64);

export default function sitesPage({ sites, me }) {
  function idField(value) {
    const hint =
      "Names the site in API calls, and cannot be changed. Letters, digits, dots, hyphens and underscores.";
    const field = ui.field("Site id", "id", { value, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}", hint });
    const input = field.querySelector("input");
    const check = () =>
      input.setCustomValidity(
        sites.some((site) => site.id === input.value) ? "A site has this id already." : "",
      );
    input.oninput = check;
    check();
    return [field, input];
  }

  function create() {
    const [id, idInput] = idField("");
    let suggested = "";
    const oninput = ({ target }) => {
      if (idInput.value !== suggested) return;
      idInput.value = suggested = idFrom(target.value);
      idInput.oninput();
    };
    const name = ui.field("Name", "name", { maxLength: 200, placeholder: "Head office", oninput });
    return ui.ask("New site", [name, id], "Create site", async (values) => {
      await client("sites", values.id).put("", {
        json: { name: values.name },
        headers: { "If-None-Match": "*" },
      });
      location.hash = `#/sites/${values.id}/live`;
    });
  }

  const restore = async (file) =>
    ui.ask(
      `Import ${file.name}`,
      idField((await readArchivedSiteId(file)) ?? idFrom(file.name.split(".")[0]))[0],
      "Import site",
      async ({ id }) => {
        await server.post(`sites/${id}/archive`, { file, type: "application/zip" });
        location.hash = `#/sites/${id}/live`;
      },
    );

  const tile = (site) =>
    h(
      "a.card.stack",
      { href: `#/sites/${site.id}/live` },
      h("h2", site.name),
      h("code.muted", site.id),
      h(
        ".row",
        ui.badge(count(site.floors.length, "floor")),
        site.active_model
          ? ui.badge(`Model ${site.active_model} is answering`, "good")
          : ui.badge("Not trained yet", "warn"),
      ),
    );
  const add = canCreateSites(me) && ui.button("New site", create, { kind: "primary", glyph: "plus" });
  const actions = canCreateSites(me) && [
    ui.fileButton("Import archive", ".zip", restore),
    sites.length > 0 && add,
  ];
  const first = "A site is a building or a campus, with its own floors, surveys and models.";
  return ui.page(
    "Sites",
    "The buildings that this server locates in.",
    actions,
    ui.column(
      sites.length > 0
        ? h(".tiles", sites.map(tile))
        : ui.card(null, ui.empty("sites", "Create your first site", first, add)),
    ),
  );
}
