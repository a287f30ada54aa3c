import { h } from "page/ui/dom.js";
import { capitalised, spaced } from "page/ui/wording.js";

/** @param {import("page/api/types.js").Loss[]} losses */
export function lossList(losses) {
  const item = (/** @type {(typeof losses)[0]} */ { code, count, detail }) =>
    h("li", {}, `${capitalised(detail || spaced(code))} `, h("span", "soft", `× ${count.toLocaleString()}`));
  return losses.length > 0 ? h("ul", {}, losses.map(item)) : "Nothing";
}
