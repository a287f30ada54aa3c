// Long lists, a page at a time, so that the document stays small however many items there are.

import { button } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { actions, rows } from "page/ui/parts.js";
import { refill, region } from "page/ui/region.js";

/** @import { Child } from "page/ui/dom.js" */

export const PAGE_SIZE = 50;

/**
 * @param {number | undefined} offset
 * @param {number} total
 */
export const nextOffset = (offset = 0, total = 0) => (offset + PAGE_SIZE < total ? offset + PAGE_SIZE : undefined);

/**
 * @param {HTMLElement} list
 * @param {string} position
 * @param {[label: string, turn: false | (() => unknown)][]} turns
 */
function pager(list, position, turns) {
  const buttons = turns.map(([label, turn]) => {
    const go = async () => {
      if (turn) await turn();
      list.focus({ preventScroll: true });
      list.scrollIntoView();
    };
    return button(label, go, { disabled: !turn });
  });
  const words = h("span", "soft grow", position);
  return turns.some(([, turn]) => turn) && h("nav", { class: "pager", "aria-label": "Pages" }, words, actions(buttons));
}

/**
 * Pages of items that are all here.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} render
 * @param {{ page: number }} [place] Lets a list that is drawn again stay on its page.
 */
export function paged(items, render, place = { page: 0 }) {
  const element = h("div", { class: "region", tabindex: -1 });
  /** @param {number} page */
  function show(page) {
    place.page = Math.max(0, Math.min(page, Math.ceil(items.length / PAGE_SIZE) - 1));
    const start = place.page * PAGE_SIZE;
    const end = Math.min(start + PAGE_SIZE, items.length);
    const turns = pager(element, `${start + 1}–${end} of ${items.length.toLocaleString()}`, [
      ["Previous", start > 0 && (() => show(place.page - 1))],
      ["Next", end < items.length && (() => show(place.page + 1))],
    ]);
    refill(element, [rows(items.slice(start, end).map(render)), turns]);
  }
  show(place.page);
  return element;
}

/**
 * Pages that the server hands out, each with the cursor of the next.
 * @template Cursor
 * @param {[back: string, on: string]} labels
 * @param {(cursor: Cursor | undefined, refresh: () => Promise<void>, signal: AbortSignal) =>
 *   Promise<{ content: Child, next?: Cursor | null }>} load
 * @param {Cursor[]} [trail] The cursors that lead to the first page to show.
 */
export function cursorPaged([back, on], load, trail = []) {
  const element = region(async (refresh, signal) => {
    const here = trail;
    const { content, next } = await load(here.at(-1), refresh, signal);
    /** @param {Cursor[]} cursors */
    const turnTo = (cursors) => () => {
      trail = cursors;
      return refresh();
    };
    /** @type {Child} */
    const turns = pager(element, `Page ${here.length + 1}`, [
      [back, here.length > 0 && turnTo(here.slice(0, -1))],
      [on, next !== undefined && next !== null && turnTo([...here, next])],
    ]);
    return [content, turns];
  });
  const restart = () => {
    trail = [];
    return element.refresh();
  };
  return Object.assign(element, { restart });
}
