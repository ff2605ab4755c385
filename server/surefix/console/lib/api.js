// The public HTTP API, and the key that this tab is signed in with.

import { reportConnection } from "./connection.js";
import { sendRequest } from "./http.js";
import { describeFailure, describeProblem } from "./problems.js";
import { showUploadProgress } from "./upload-progress.js";

const STORED_AS = "surefix.key";
const POLL_TIMEOUT_MS = 6000; // a polled view is out of date after this long
const REQUEST_TIMEOUT_MS = 60_000; // far above the slowest JSON call on a large site
const FILE_TIMEOUT_MS = 900_000; // the server sends nothing while it reads or writes a 2 GB file

export const session = {
  get key() {
    return sessionStorage.getItem(STORED_AS);
  },
  begin: (key) => sessionStorage.setItem(STORED_AS, key),
  end: () => sessionStorage.removeItem(STORED_AS),
};

export class ApiError extends Error {
  constructor(status, message, problem = {}) {
    super(message);
    this.status = status;
    this.problem = problem;
  }
}

/** Sends a request and gives the Response, or throws an ApiError that carries the server's reason. */
async function send(method, path, options = {}) {
  const { query = {}, json, file, type, key = session.key, storesNothing = method === "GET" } = options;
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    for (const item of [value].flat()) if (item != null && item !== "") url.searchParams.append(name, item);
  }
  const headers = { ...(key && { Authorization: `Bearer ${key}` }), ...options.headers };
  if (json || file)
    headers["Content-Type"] = json ? "application/json" : (type ?? "application/octet-stream");
  const upload = file && showUploadProgress(file, storesNothing);
  let response;
  try {
    response = await sendRequest(method, url, {
      headers,
      body: json ? JSON.stringify(json) : file,
      signal: AbortSignal.any([options.signal, upload?.signal].filter(Boolean)),
      timeoutMs: options.timeoutMs ?? (file ? FILE_TIMEOUT_MS : REQUEST_TIMEOUT_MS),
      onProgress: upload?.setProgress,
    });
  } catch (error) {
    const cancelled = error.name === "AbortError";
    if (!cancelled) reportConnection(false);
    throw Object.assign(new ApiError(0, describeFailure(error.name, !storesNothing)), { cancelled });
  } finally {
    upload?.remove();
  }
  const problem = response.ok ? {} : await response.json().catch(() => ({}));
  const isGatewayError = [502, 503, 504].includes(response.status) && !problem.detail;
  reportConnection(!isGatewayError);
  if (response.ok) return response;
  if (isGatewayError) throw new ApiError(0, describeFailure("NetworkError", !storesNothing));
  if (response.status === 401 && key === session.key) dispatchEvent(new Event("keyrefused"));
  throw new ApiError(response.status, describeProblem(response.status, problem), problem);
}

/** The calls below one path: client("sites/hq").get("zones"). */
export function client(...base) {
  const raw = (method, path, options) => send(method, [...base, path].filter(Boolean).join("/"), options);
  const call = (method) => async (path, options) => {
    const response = await raw(method, path, options);
    return response.status === 204 ? null : response.json();
  };
  return {
    raw,
    get: call("GET"),
    getAll: (...paths) => Promise.all(paths.map((path) => call("GET")(path))),
    put: call("PUT"),
    post: call("POST"),
    patch: call("PATCH"),
    delete: call("DELETE"),
    async download(path, filename) {
      const href = URL.createObjectURL(await (await raw("GET", path, { timeoutMs: FILE_TIMEOUT_MS })).blob());
      Object.assign(document.createElement("a"), { href, download: filename }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    },
  };
}

export const server = client();

/** Runs `step` now and again after each pause, while the page is open and `step` has not returned false. */
export async function poll(signal, pauseMs, step, onTrouble) {
  while (!signal.aborted) {
    if (!document.hidden) {
      try {
        if ((await step({ signal, timeoutMs: POLL_TIMEOUT_MS })) === false) return;
      } catch (error) {
        if (!(error instanceof ApiError)) reportError(error);
        if (!signal.aborted) onTrouble?.(error);
      }
    }
    await new Promise((resume) => setTimeout(resume, pauseMs));
  }
}
