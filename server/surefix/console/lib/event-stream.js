// A site's server-sent events. EventSource cannot send the Authorization header, so this uses fetch.

import { ApiError, session } from "./api.js";

const SILENCE_TIMEOUT_MS = 12_000; // the server sends a keep-alive every 5 s

/** Yields the events of each received chunk, and an empty array for a keep-alive. Throws ApiError. */
export async function* readEvents(siteId, types, signal) {
  const connection = new AbortController();
  const awaitWithTimeout = async (promise) => {
    const timer = setTimeout(() => connection.abort(), SILENCE_TIMEOUT_MS);
    try {
      return await promise;
    } catch {
      throw new ApiError(0, "The server did not answer.");
    } finally {
      clearTimeout(timer);
    }
  };
  try {
    const response = await awaitWithTimeout(
      fetch(new URL(`v1/sites/${siteId}/events?types=${types}`, document.baseURI), {
        headers: { Authorization: `Bearer ${session.key}` },
        signal: AbortSignal.any([signal, connection.signal]),
      }),
    );
    if (!response.ok) throw await awaitWithTimeout(createError(response));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let partialLine = "";
    for (;;) {
      const { done, value } = await awaitWithTimeout(reader.read());
      if (done) return;
      const lines = (partialLine + value).split("\n");
      partialLine = lines.pop();
      yield lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6)));
    }
  } finally {
    connection.abort();
  }
}

async function createError(response) {
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  const problem = await response.json().catch(() => ({}));
  return new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`, problem);
}
