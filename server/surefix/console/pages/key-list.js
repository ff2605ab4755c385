// API keys: creating, listing and revoking them.

import { server } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import * as ui from "../lib/ui.js";

export const SECONDS_PER_DAY = 86_400;
export const ROLE_LABELS = {
  locator: "Locator: asks for fixes",
  surveyor: "Surveyor: uploads surveys and asks for fixes",
  viewer: "Viewer: sees the live view, changes nothing",
  admin: "Admin: does everything",
};
const LIFETIME_LABELS = {
  1: "After a day",
  30: "After 30 days",
  90: "After 90 days",
  365: "After a year",
  never: "Never",
};
const MAX_LISTED_KEYS = 100; // one enrolment code can give 100,000
const MIN_KEYS_FOR_SEARCH = 10;

export async function createKey({ site, me, reload }) {
  let created;
  const fields = [
    ui.field("Name", "name", { maxLength: 200, placeholder: "Visitor app" }),
    ui.choice("Role", "role", ROLE_LABELS),
    ui.choice("May use", "scope", { site: "This site only", ...(me.site ? {} : { all: "Every site" }) }),
    ui.choice("Expires", "days", LIFETIME_LABELS, { value: "never" }),
  ];
  const submit = async ({ name, role, scope, days }) => {
    const expires_at = days === "never" ? null : new Date(Date.now() + days * SECONDS_PER_DAY * 1000);
    created = await server.post("keys", {
      json: { name, role, site: scope === "site" ? site.id : null, expires_at },
    });
  };
  if (!(await ui.ask("New key", fields, "Create key", submit))) return;
  await ui.dialog("Copy the key now", (close) => [
    h("p.muted", "The server keeps only its hash, so it cannot be shown again."),
    ui.copyable("New key", created.key),
    h(".row", ui.button("Done", close, { kind: "primary" })),
  ]);
  reload();
}

/** Warns if revoking `key` leaves no permanent admin key with the same reach among the `keys` one can see. */
function describeLockout(key, keys) {
  const isReplacement = (other) =>
    other.id !== key.id &&
    other.role === "admin" &&
    other.state === "valid" &&
    [null, key.site].includes(other.site);
  const replacements = keys.filter(isReplacement);
  if (key.role !== "admin" || replacements.some((other) => !other.expires_at)) return null;
  const situation = replacements.length > 0 ? "Every other admin key expires" : "This is the last admin key";
  const remedy = key.site
    ? "an admin of every site, or the server's command line,"
    : "surefix keys console, run on the server,";
  return `${situation}${key.site ? " of this site" : ""}. After that, only ${remedy} gives access again.`;
}

async function revokeKey(key, { me, reload }) {
  const fields = [
    h("p.note.warn", describeLockout(key, await server.get("keys"))),
    h(
      "p",
      key.id === me.id
        ? "You are signed in with this key, and will be signed out."
        : "Whatever uses it loses access.",
      key.role === "admin" && " The codes that it created are withdrawn.",
      " This cannot be undone.",
    ),
  ];
  const submit = () => server.delete(`keys/${key.id}`);
  if (await ui.ask(`Revoke ${key.name}?`, fields, "Revoke key", submit, "danger")) reload();
}

function createRow(key, page) {
  const isValid = key.state === "valid";
  const endText = key.revoked_at
    ? `Revoked ${when(key.revoked_at)}`
    : key.expires_at && `${isValid ? "Expires" : "Expired"} ${when(key.expires_at)}`;
  return [
    [
      h(
        ".row",
        h(isValid ? "strong" : "span.muted", key.name),
        key.id === page.me.id && ui.badge("You", "good"),
      ),
      h("small", h("code", key.id), ` · created ${when(key.created_at)}`),
      endText && h("small", endText),
    ],
    ui.badge(key.role),
    key.site ? "This site" : "Every site",
    key.last_used_at ? when(key.last_used_at) : "Not recorded",
    h(
      ".row",
      isValid &&
        ui.button("Revoke", () => revokeKey(key, page), { kind: "risky", ariaLabel: `Revoke ${key.name}` }),
    ),
  ];
}

/** Valid keys first, and the newest first among them. */
export function createKeyCard(keys, page) {
  const sortedKeys = keys
    .toReversed()
    .sort((first, second) => (second.state === "valid") - (first.state === "valid"));
  const searchField =
    keys.length >= MIN_KEYS_FOR_SEARCH &&
    h("input", {
      type: "search",
      ariaLabel: "Find a key",
      placeholder: "Find by name, id or role",
      oninput: ({ target }) => showMatches(target.value.trim().toLowerCase()),
    });
  const results = h(".stack");

  function showMatches(searchText) {
    const matches = sortedKeys.filter((key) =>
      `${key.name} ${key.id} ${key.role}`.toLowerCase().includes(searchText),
    );
    const rows = matches.slice(0, MAX_LISTED_KEYS).map((key) => createRow(key, page));
    fill(
      results,
      rows.length > 0
        ? ui.table(["Name", "Role", "May use", "Last used", ""], rows)
        : h("p.muted", "No key matches."),
      matches.length > rows.length &&
        h("small", `${count(matches.length - rows.length, "more key")}. Search to find them.`),
    );
  }

  showMatches("");
  return ui.card("Keys that may use this site", searchField, results);
}
