// How the console words, colours and orders the health of access points.

// Most urgent first. A fault that is not confirmed yet is shown as a suspicion.
const HEALTH_STATES = {
  moved: { label: "Moved", tone: "bad", isFault: true },
  dead: { label: "Silent", tone: "bad", isFault: true },
  offset: { label: "Offset changed", tone: "bad", isFault: true },
  not_ranging: { label: "Not ranging", tone: "warn" },
  overloaded: { label: "Overloaded", tone: "warn" },
  unknown: { label: "No recent data", tone: "neutral" },
  ok: { label: "Healthy", tone: "good" },
  excluded: { label: "Excluded", tone: "neutral" },
};
const URGENCY_ORDER = Object.keys(HEALTH_STATES);

const isSuspected = (ap) => HEALTH_STATES[ap.health].isFault && !ap.confirmed;
export const getHealthTone = (ap) => (isSuspected(ap) ? "warn" : HEALTH_STATES[ap.health].tone);
export const getHealthLabel = (ap) => `${HEALTH_STATES[ap.health].label}${isSuspected(ap) ? "?" : ""}`;
export const needsAttention = (ap) => ["warn", "bad"].includes(getHealthTone(ap));

/** The reason for a problem and its effect on fixes; null if the AP needs no attention. */
export function describeHealth(ap) {
  if (!needsAttention(ap)) return null;
  const reason = `${ap.detail[0].toUpperCase()}${ap.detail.slice(1)}.`;
  if (!HEALTH_STATES[ap.health].isFault) return reason;
  if (ap.confirmed && ap.clients > 1) return `${reason} No fix uses it until it recovers or is resurveyed.`;
  const witnesses =
    ap.clients === 1 ? "1 key reports this and avoids" : `${ap.clients} keys report this and avoid`;
  return `${reason} ${witnesses} the AP; any others still use it.`;
}

export const AP_ORDER_LABELS = { health: "Health", name: "BSSID", airtime: "Airtime", floor: "Floor" };
const SORT_KEYS = {
  health: (ap) => URGENCY_ORDER.indexOf(ap.health),
  name: () => 0,
  airtime: (ap) => -ap.airtime,
  floor: (ap) => ap.position?.floor ?? Number.MAX_SAFE_INTEGER,
};

/** `order` is a key of AP_ORDER_LABELS. The API sorts by BSSID, and ties keep that order. */
export const sortAps = (aps, order) =>
  aps.toSorted((first, second) => SORT_KEYS[order](first) - SORT_KEYS[order](second));
