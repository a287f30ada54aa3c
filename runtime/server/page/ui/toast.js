// Short reports of what an action came to.

import { h } from "page/ui/dom.js";
import { icon } from "page/ui/icons.js";
import { causeOf } from "page/ui/wording.js";

const SHOWN_MS = 4000;

export const toasts = h("div", { class: "toasts unthemed", role: "status" });

/** @param {string} words */
export function toast(words) {
  const element = h("div", "toast", words);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_MS);
}

/**
 * It stays until it is dismissed or replaced.
 * @param {unknown} error
 */
export function toastFailure(error) {
  const dismiss = { class: "button quiet", "aria-label": "Dismiss", onclick: () => toasts.replaceChildren() };
  toasts.replaceChildren(h("div", "toast bad", h("span", "grow", causeOf(error)), h("button", dismiss, icon("close"))));
}
