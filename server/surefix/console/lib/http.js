// One HTTP exchange. It uses XMLHttpRequest because fetch reports no upload progress.

function createResponse(request) {
  const headerLines = request.getAllResponseHeaders().split("\r\n").filter(Boolean);
  const headers = headerLines.map((line) => /^(.*?): ?(.*)$/.exec(line).slice(1));
  return new Response(request.response?.size ? request.response : null, { status: request.status, headers });
}

/**
 * Resolves to the complete Response, whatever its status. Rejects with a DOMException named NetworkError,
 * AbortError (`signal` aborted) or TimeoutError (no bytes moved in either direction for `timeoutMs`).
 * `onProgress` receives the fraction of `body` that has been sent.
 */
export function sendRequest(method, url, { headers, body, signal, timeoutMs, onProgress }) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const request = new XMLHttpRequest();
  let timer;
  const failRequest = (name) => {
    reject(new DOMException(`${method} ${url.pathname} failed.`, name));
    request.abort();
  };
  const abortRequest = () => failRequest("AbortError");
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(failRequest, timeoutMs, "TimeoutError");
  };
  request.open(method, url);
  request.responseType = "blob";
  for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
  request.onprogress = restartTimer;
  request.upload.onprogress = ({ loaded, total }) => {
    restartTimer();
    onProgress?.(total > 0 ? loaded / total : 1);
  };
  request.onload = () => resolve(createResponse(request));
  request.onerror = () => failRequest("NetworkError");
  signal?.addEventListener("abort", abortRequest);
  restartTimer();
  if (signal?.aborted) abortRequest();
  else request.send(body);
  return promise.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abortRequest);
  });
}
