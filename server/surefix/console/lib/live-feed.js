// The devices that are sharing: a snapshot from GET live, kept current by the event stream.

import { ApiError } from "./api.js";
import { readEvents } from "./event-stream.js";

const EVENT_TYPES = ["enter", "exit", "lost", "position"];
const RECONNECT_DELAY_MS = 2000;
const SNAPSHOT_INTERVAL_MS = 15_000; // also reveals a server that keeps the stream open but has no broker
const SNAPSHOT_TIMEOUT_MS = 6000;
const MAX_RECENT_EVENTS = 12;
const REFUSALS = { 403: "Not permitted", 404: "Site not found" };

export class LiveFeed {
  /** The latest enter, exit and lost events, newest first. */
  recentEvents = [];
  /** { text, kind } for a badge, and a `detail` if the server gave a reason. */
  status = { text: "Connecting", kind: "neutral" };
  #devices = new Map();
  #page;
  #onChange;

  constructor(page, onChange) {
    this.#page = page;
    this.#onChange = onChange;
  }

  /** Each has the fields of GET live. `age_s` keeps growing while no fix arrives. */
  listDevices() {
    const nowMs = Date.now();
    return [...this.#devices.values()].map((device) => ({ ...device, age_s: (nowMs - device.atMs) / 1000 }));
  }

  /** Reconnects after any failure, until the page is left. */
  async run() {
    const { signal } = this.#page;
    while (!signal.aborted) {
      try {
        if (!document.hidden) await this.#followStream();
        this.status = { text: "Connecting", kind: "neutral" };
      } catch (error) {
        if (!(error instanceof ApiError)) reportError(error);
        const text = error.status ? (REFUSALS[error.status] ?? "Unavailable") : "No connection";
        this.status = { text: `${text}; trying again`, kind: "bad", detail: error.status && error.message };
        if (error.status in REFUSALS) this.#devices.clear();
      }
      if (!signal.aborted) this.#onChange();
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
    }
  }

  /** The stream is not read while a snapshot loads, so the snapshot cannot undo a newer event. */
  async #followStream() {
    const { site, signal } = this.#page;
    let snapshotAtMs = -Infinity;
    for await (const events of readEvents(site.id, EVENT_TYPES, signal)) {
      if (document.hidden) return; // browsers allow only six connections to a host
      for (const event of events) this.#applyEvent(event);
      if (Date.now() - snapshotAtMs > SNAPSHOT_INTERVAL_MS || events.some(({ type }) => type === "gap")) {
        await this.#loadSnapshot();
        snapshotAtMs = Date.now();
      }
      this.status = { text: "Connected", kind: "good" };
      this.#onChange();
    }
  }

  async #loadSnapshot() {
    const { api, signal } = this.#page;
    const devices = await api.get("live", { signal, timeoutMs: SNAPSHOT_TIMEOUT_MS });
    const nowMs = Date.now();
    this.#devices = new Map(
      devices.map((device) => [device.id, { ...device, atMs: nowMs - device.age_s * 1000 }]),
    );
  }

  #applyEvent(event) {
    const { type, device_id: id, name, zone, fix } = event;
    if (type === "position") this.#devices.set(id, { id, name, zone, fix, atMs: Date.now() });
    else if (type !== "gap") this.recentEvents = [event, ...this.recentEvents].slice(0, MAX_RECENT_EVENTS);
    if (type === "lost") this.#devices.delete(id);
  }
}
