// The global `fetch`. The engine's own makes one request, and follows no redirect.

import { refuseWhileBuilding } from "./builder.js";
import { engineFetch } from "./globals.js";

/** The Fetch standard's number. */
const MAX_REDIRECTS = 20;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];

/** @typedef {{ method: string, headers: Headers, body?: ArrayBuffer, signal?: AbortSignal }} Hop */

/** @type {(url: URL, hop: Hop) => Promise<Response>} */
async function send(url, hop) {
  if (!/^https?:$/.test(url.protocol)) throw new TypeError(`fetch failed: a plugin can fetch only http: and https: URLs, not ${url.protocol}`);
  hop.signal?.throwIfAborted();
  try {
    return await engineFetch(url.href, hop);
  } catch (cause) {
    hop.signal?.throwIfAborted();
    throw new TypeError(`fetch failed: ${url.origin} is not allowed, or cannot be reached`, { cause });
  }
}

/** @type {(hop: Hop, status: number, leavesOrigin: boolean) => void} */
function redirect(hop, status, leavesOrigin) {
  const becomesGet = status === 303 ? hop.method !== "HEAD" : status < 303 && hop.method === "POST";
  if (becomesGet) Object.assign(hop, { method: "GET", body: undefined });
  for (const name of [...(becomesGet ? BODY_HEADERS : []), ...(leavesOrigin ? CREDENTIALS : [])]) hop.headers.delete(name);
}

globalThis.fetch = async function fetch(input, init) {
  refuseWhileBuilding("fetch");
  const request = new Request(input, init);
  const mode = init?.redirect ?? "follow";
  /** @type {Hop} */
  const hop = { method: request.method, headers: new Headers(request.headers), signal: request.signal };
  // A redirect may need the body again.
  if (request.body) hop.body = await request.arrayBuffer();
  let url = new URL(request.url);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(url, hop);
    const location = mode !== "manual" && REDIRECTS.has(response.status) && response.headers.get("location");
    if (!location) return Object.defineProperty(response, "redirected", { value: redirects > 0 });
    const next = new URL(location, url);
    if (mode === "error") throw new TypeError(`fetch failed: unexpected redirect to ${next}`);
    // Until its body has been read, a request counts as open.
    await response.arrayBuffer();
    redirect(hop, response.status, next.origin !== url.origin);
    url = next;
  }
  throw new TypeError(`fetch failed: more than ${MAX_REDIRECTS} redirects`);
};
