// Turning history on and off, and its retention.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import * as ui from "../lib/ui.js";

const DEFAULT_RETENTION_DAYS = 30;

const createRetentionField = (value, hint) =>
  ui.numberField("Days to keep", "days", { value, min: 1, max: 3650, step: 1, hint });

async function saveRetention({ api, reload }, days) {
  await api.put("history", { json: { history_days: days } });
  reload();
}

export function renderHistoryOff(page) {
  const text =
    "When it is on, the server stores the positions of the devices that share, and deletes them after " +
    "the retention period. The app tells its user so beside the sharing switch.";
  const turnOn = ({ days }) => saveRetention(page, Number(days));
  const form = ui.form(createRetentionField(DEFAULT_RETENTION_DAYS), "Turn on history", turnOn);
  return ui.column(ui.card("History is off", h("p.muted", text), form));
}

export function createRetentionButtons(page) {
  const days = page.site.history_days;
  const changeRetention = () =>
    ui.ask(
      "Retention",
      createRetentionField(days, "Older positions are deleted at once."),
      "Save",
      (values) => saveRetention(page, Number(values.days)),
    );
  const turnOff = () =>
    ui.confirm("Turn off history?", "This deletes all stored positions.", "Turn off and delete", () =>
      saveRetention(page, null),
    );
  return [
    ui.button(`Kept for ${count(days, "day")}`, changeRetention, { glyph: "edit" }),
    ui.button("Turn off", turnOff, { kind: "risky" }),
  ];
}
