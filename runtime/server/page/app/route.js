// Addresses within the page. They are in the fragment, which the server never sees.

/**
 * @typedef {object} Visit
 * @property {string[]} path The address's segments after the section's.
 * @property {() => Promise<void>} refresh Loads the view again.
 * @property {AbortSignal} signal Aborted when the view is left or loaded again.
 */

/** @param {...(string | number)} segments */
export const href = (...segments) => `#/${segments.map(encodeURIComponent).join("/")}`;

/** @param {...string} segments */
export function go(...segments) {
  if (location.hash === href(...segments)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = href(...segments);
}

export function currentPath() {
  return location.hash.split("/").slice(1).filter(Boolean).map(decodeURIComponent);
}
