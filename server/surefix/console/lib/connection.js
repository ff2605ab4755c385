// Whether the server responds, and the banner that every page shows while it does not.

import { fill } from "./dom.js";

let isReachable = true;

/** Records the outcome of a request. A change dispatches `connectionchange`, with `reachable` as its detail. */
export function reportConnection(reachable) {
  if (reachable === isReachable) return;
  isReachable = reachable;
  const time = new Date().toLocaleTimeString(undefined, { timeStyle: "short" });
  fill(
    document.getElementById("connection"),
    !reachable && `The server has not responded since ${time}. This page may be out of date. Retrying…`,
  );
  dispatchEvent(new CustomEvent("connectionchange", { detail: reachable }));
}
