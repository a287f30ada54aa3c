// A part of the page that is loaded, may fail, and can be loaded again.

import { button } from "page/ui/controls.js";
import { fill, h } from "page/ui/dom.js";
import { empty } from "page/ui/parts.js";
import { causeOf } from "page/ui/wording.js";

/** @import { Child } from "page/ui/dom.js" */

/** @param {string} [words] */
export const waiting = (words = "Loading…") => h("div", { class: "waiting", role: "status" }, words);

/** @param {Element} control */
const identity = (control) => `${control.tagName} ${control.ariaLabel ?? control.textContent}`;

/**
 * Replaces the content, and moves the keyboard's focus to its control's successor.
 * @param {HTMLElement} element
 * @param {Child} content
 */
export function refill(element, content) {
  const focused = document.activeElement;
  const wasWithin = element.contains(focused);
  fill(element, content);
  if (!focused || !wasWithin) return;
  const controls = /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("a, button, select, input"));
  const successor = Array.from(controls).find((control) => identity(control) === identity(focused));
  (successor ?? element).focus({ preventScroll: true });
}

/**
 * @param {(refresh: () => Promise<void>, signal: AbortSignal) => Child | Promise<Child>} render
 *   The signal is aborted once a later load has begun.
 */
export function region(render) {
  const element = h("div", { class: "region", tabindex: -1 }, waiting());
  let latest = new AbortController();
  async function refresh() {
    latest.abort();
    const { signal } = (latest = new AbortController());
    let content;
    try {
      content = await render(refresh, signal);
    } catch (error) {
      const failure = empty("warning", "This could not be loaded", causeOf(error), button("Try again", refresh));
      content = h("div", { role: "alert" }, failure);
    }
    if (!signal.aborted) refill(element, content);
  }
  void refresh();
  return Object.assign(element, { refresh });
}
