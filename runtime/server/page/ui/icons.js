// The page's own line icons, and plugins' pictures.

import { h } from "page/ui/dom.js";

const SVG = "http://www.w3.org/2000/svg";
const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const PATHS = {
  agent: "M4 5h16v14H4zM8 10l3 2-3 2M13 14h3",
  audit: "M3 12h4l3-7 4 14 3-7h4",
  back: "M14 6l-6 6 6 6",
  chat: "M4 5h16v11h-9l-4 4v-4H4z",
  close: "M6 6l12 12M18 6L6 18",
  files: "M3 6h6l2 2h10v11H3z",
  history: `${RING}M12 7v5l3 2`,
  key: "M8 11a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 12l8-8M16 7l3 3",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  market: "M5 8h14l1 12H4zM9 11V7a3 3 0 0 1 6 0v4",
  media: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h.01",
  network: `${RING}M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18`,
  panel: "M4 5h16v14H4zM4 9h16M10 9v10",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  plus: "M12 5v14M5 12h14",
  search: "M11 5a6 6 0 1 0 0 12 6 6 0 0 0 0-12zM15.5 15.5L20 20",
  shield: "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6zM9 12l2 2 4-4",
  storage: "M5 6c0-4 14-4 14 0s-14 4-14 0zM5 6v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  text: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.01",
};
const TINTS = 6;

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

/**
 * A plugin's icon if it is an inline image, or else its initial. An address is never fetched.
 * @param {{ id: string, icon?: string | null }} plugin
 */
export function avatar({ id, icon: source }) {
  const tint = Array.from(id).reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % TINTS;
  const initial = id.slice(0, 1).toUpperCase();
  const tile = h("span", { class: `avatar tint-${tint}`, "aria-hidden": "true" }, initial);
  if (source?.startsWith("data:image/")) {
    tile.replaceChildren(h("img", { src: source, alt: "", onerror: () => tile.replaceChildren(initial) }));
  }
  return tile;
}
