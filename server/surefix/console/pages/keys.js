import { server } from "../lib/api.js";
import * as ui from "../lib/ui.js";
import { createKey, createKeyCard } from "./key-list.js";
import { createCodeCard, enrolPhones, pairPhone } from "./pairing-codes.js";

export default async function keysPage(page) {
  const { site, reload } = page;
  const [keys, codes] = (await server.getAll("keys", "pairings")).map((records) =>
    records.filter((record) => record.site === null || record.site === site.id),
  );
  return ui.page(
    "Phones and keys",
    "Each phone and program has a key of its own, which you can revoke.",
    [
      ui.button("New key", () => createKey(page), { glyph: "plus" }),
      ui.button("Enrol many phones", () => enrolPhones(page)),
      ui.button("Pair a phone", () => pairPhone(page), { kind: "primary", glyph: "keys" }),
    ],
    ui.column(createCodeCard(codes, keys, reload), createKeyCard(keys, page)),
  );
}
