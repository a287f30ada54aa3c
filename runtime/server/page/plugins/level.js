// How a level of access is named. No theme reaches these, so none can hide them.

import { h } from "page/ui/dom.js";
import { field } from "page/ui/form.js";
import { icon } from "page/ui/icons.js";
import { notice } from "page/ui/parts.js";

const LEVELS = /** @type {const} */ ({
  none: { words: "Text only", tone: "plain", picture: "text" },
  sandboxed: { words: "Sandboxed", tone: "good", picture: "shield" },
  full: { words: "Full access · not a sandbox", tone: "bad", picture: "warning" },
});

/** @param {import("page/api/types.js").Access} access */
export function levelBadge(access) {
  const { words, tone, picture } = LEVELS[access];
  return h("span", `badge unthemed ${tone}`, icon(picture), words);
}

/** @param {string} consequence */
export function fullAccessWarning(consequence) {
  return h("div", "unthemed", notice("bad", h("strong", {}, "Full access is not a sandbox. "), consequence));
}

/** @type {(id: string, box: HTMLElement) => HTMLElement} */
export const trustField = (id, box) => field(`I trust ${id} with all of my rights`, box);
