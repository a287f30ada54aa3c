// Requests to the server, and the only code that holds the token.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

const TOKEN_KEY = "plugpen.token";

/** Takes the token out of the address, so that it is not bookmarked, copied or shown. */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given !== null) history.replaceState(null, "", `/${location.hash}`);
  try {
    if (given !== null) sessionStorage.setItem(TOKEN_KEY, given);
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // With storage blocked, the page works until it is reloaded.
    return given;
  }
}

const token = takeToken();

/** Aborted once it is clear that this page has no token that the server takes. */
export const admission = new AbortController();
if (!token || !/^[!-~]+$/.test(token)) admission.abort();

export class Rejection extends Error {
  /** @param {{ msg: string, data?: { fields?: Record<string, string> } | null }} reply */
  constructor({ msg, data }) {
    super(msg);
    /** What is wrong with each refused value of a form. */
    this.fields = new Map(Object.entries(data?.fields ?? {}));
  }
}

/**
 * @param {string} path
 * @param {RequestInit} init
 */
async function send(path, init) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(`/api${path}`, { ...init, headers, cache: "no-store" }).catch((cause) => {
    throw new Error("plugpen does not answer. Is `plugpen web` still running?", { cause });
  });
  if (response.status === 401) admission.abort();
  return response;
}

/** @param {Response} response */
async function unwrap(response) {
  const reply = await response.json();
  if (reply.code !== 0) throw new Rejection(reply);
  return reply.data;
}

/**
 * @param {string} path
 * @param {Query} [query] Empty values are left out.
 * @param {AbortSignal} [signal]
 */
export async function get(path, query = {}, signal) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return unwrap(await send(search.size > 0 ? `${path}?${search}` : path, { signal }));
}

/**
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function post(path, body = {}, signal) {
  return unwrap(await send(path, { method: "POST", body: JSON.stringify(body), signal }));
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function getFile(path, signal) {
  const response = await send(path, { signal });
  if (response.headers.get("content-type")?.startsWith("application/json")) await unwrap(response);
  return response.blob();
}

/**
 * The first letter is always encoded, so that a plugin may be named like a route.
 * @param {string} id
 */
export const pluginPath = (id) => `/plugins/%${id.charCodeAt(0).toString(16)}${encodeURIComponent(id.slice(1))}`;
