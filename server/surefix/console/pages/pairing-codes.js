// Pairing codes (one phone) and enrolment codes (many phones): creating, listing and withdrawing them.

import { poll, server } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, number, when } from "../lib/format.js";
import * as ui from "../lib/ui.js";
import { ROLE_LABELS, SECONDS_PER_DAY } from "./key-list.js";

const POLL_INTERVAL_MS = 1500;
const MAX_ENROLMENT_USES = 100_000; // the API's limit
const STATE_BADGES = {
  open: ["Open", "good"],
  used: ["Used up", "neutral"],
  expired: ["Expired", "neutral"],
  withdrawn: ["Withdrawn", "warn"],
};

/** Shows the QR code until it is closed, or until a pairing code has been redeemed. */
async function showCode(issued, instructions) {
  const closing = new AbortController();
  const image = h("img.qr", {
    src: `data:image/svg+xml,${encodeURIComponent(issued.qr_svg)}`,
    alt: "QR code of the pairing link",
  });
  const status = h("p.note.neutral", { role: "status" });
  const details = h(
    ".stack",
    image,
    h("p.note.warn", issued.warning),
    h("p.muted", instructions),
    ui.copyable("Pairing link", issued.link),
  );

  async function checkCode(options, close) {
    const code = await server.get(`pairings/${issued.id}`, options);
    if (code.kind === "pairing" && code.state === "used") {
      const key = (await server.get("keys", options)).find(({ pairing_id }) => pairing_id === code.id);
      ui.toast(`${key.name} is paired.`);
      close();
    } else if (code.state !== "open") {
      details.remove();
      fill(status, `This code is ${STATE_BADGES[code.state][0].toLowerCase()}. Create a new one.`);
    } else if (code.use_count > 0) {
      fill(status, `${count(code.use_count, "phone")} enrolled.`);
    }
    return code.state === "open";
  }

  await ui.dialog("Scan this in the Surefix app", (close) => {
    poll(closing.signal, POLL_INTERVAL_MS, (options) => checkCode(options, close));
    return [details, status, h(".row", ui.button("Close", close))];
  });
  closing.abort();
}

export async function pairPhone({ site, reload }) {
  let issued;
  const fields = [
    ui.field("Phone's name", "name", {
      required: false,
      maxLength: 200,
      hint: "Leave it empty to let the phone name itself.",
    }),
    ui.choice("Role", "role", { surveyor: ROLE_LABELS.surveyor, locator: ROLE_LABELS.locator }),
  ];
  const createCode = async ({ name, role }) => {
    issued = await server.post("pairings", { json: { name: name || null, role, site: site.id } });
  };
  if (!(await ui.ask("Pair a phone", fields, "Show QR code", createCode))) return;
  await showCode(
    issued,
    `It works once, until ${when(issued.expires_at)}. You can also paste the link into the app.`,
  );
  reload();
}

export async function enrolPhones({ site, reload }) {
  let issued;
  const dayLimits = { min: 1, max: 3650, step: 1 };
  const fields = [
    h("p.muted", "One code gives each installation of an app a locator key of its own."),
    ui.field("Name", "name", {
      maxLength: 100,
      placeholder: "Visitor app",
      hint: "Begins the name of each key.",
    }),
    ui.numberField("Number of phones", "max_uses", { value: 100, min: 1, max: MAX_ENROLMENT_USES, step: 1 }),
    ui.numberField("Days that the code is valid", "code_days", { value: 30, ...dayLimits }),
    ui.numberField("Days that each key is valid", "key_days", {
      required: false,
      placeholder: "No expiry",
      ...dayLimits,
    }),
  ];
  const createCode = async ({ name, max_uses, code_days, key_days }) => {
    const lifetimes = {
      valid_for_s: code_days * SECONDS_PER_DAY,
      key_valid_for_s: key_days ? key_days * SECONDS_PER_DAY : null,
    };
    issued = await server.post("enrolments", {
      json: { site: site.id, name, max_uses: Number(max_uses), ...lifetimes },
    });
  };
  if (!(await ui.ask("Enrol many phones", fields, "Create code", createCode))) return;
  const limits = `It serves ${count(issued.max_uses, "phone")}, until ${when(issued.expires_at)}.`;
  await showCode(issued, `${limits} Copy the link now: it cannot be shown again.`);
  reload();
}

const getCodeName = (code) => code.name || (code.kind === "enrolment" ? "Enrolment code" : "Pairing code");

async function withdrawCode(code, validKeyCount, reload) {
  let revokesKeys = code.state !== "open";
  const keysText = `the ${count(validKeyCount, "key")} that it has given`;
  const fields =
    code.state === "open"
      ? [
          h("p", "No further phone can use this code."),
          validKeyCount > 0 &&
            ui.toggle(`Also revoke ${keysText}`, false, (checked) => (revokesKeys = checked)),
        ]
      : h("p", `This revokes ${keysText}. It cannot be undone.`);
  const submit = () => server.delete(`pairings/${code.id}`, { query: { revoke_keys: revokesKeys } });
  const [title, action] =
    code.state === "open" ? ["Withdraw", "Withdraw code"] : ["Revoke the keys of", "Revoke keys"];
  if (await ui.ask(`${title} ${getCodeName(code)}?`, fields, action, submit, "danger")) reload();
}

/** Lists the open codes, and the enrolment codes whose keys are still valid. Null if there is none. */
export function createCodeCard(codes, keys, reload) {
  const validKeysByCode = Map.groupBy(
    keys.filter((key) => key.state === "valid"),
    (key) => key.pairing_id,
  );
  const listed = codes.filter(
    (code) => code.state === "open" || (code.kind === "enrolment" && validKeysByCode.has(code.id)),
  );
  const createRow = (code) => {
    const action = code.state === "open" ? "Withdraw" : "Revoke keys";
    const validKeyCount = validKeysByCode.get(code.id)?.length ?? 0;
    return [
      h(".row", h("strong", getCodeName(code)), ui.badge(...STATE_BADGES[code.state])),
      ui.badge(code.role),
      `${number(code.use_count)} of ${number(code.max_uses)}`,
      when(code.expires_at),
      h(
        ".row",
        ui.button(action, () => withdrawCode(code, validKeyCount, reload), {
          kind: "risky",
          ariaLabel: `${action}: ${getCodeName(code)}`,
        }),
      ),
    ];
  };
  const headings = ["Code", "Role", "Used", "Expires", ""];
  return listed.length > 0 ? ui.card("Codes", ui.table(headings, listed.map(createRow))) : null;
}
