// What an update changes.

import { kindName } from "page/plugins/contents.js";
import { h } from "page/ui/dom.js";
import { paged } from "page/ui/paging.js";
import { badge, folded, section } from "page/ui/parts.js";
import { counted, dotted } from "page/ui/wording.js";

/** @import { Changes, Delta, Edit } from "page/api/types.js" */

/** @param {string[]} lines Each starts with `+` or `-`. */
function diff(lines) {
  return h("div", "diff", lines.map((line) => h(line.startsWith("+") ? "ins" : "del", {}, line)));
}

/**
 * @template Item
 * @param {string} title
 * @param {Delta<Item>} delta
 * @param {(item: Item) => string} describe
 */
function deltaPart(title, { added, removed }, describe) {
  const lines = [...added.map((item) => `+ ${describe(item)}`), ...removed.map((item) => `- ${describe(item)}`)];
  return lines.length > 0 && h("div", "field", h("h3", {}, title), diff(lines));
}

/** @param {Edit} edit */
function editRow({ name, change, lines, moreLines }) {
  const summary = [h("code", {}, name), " ", badge(change)];
  const content = () => [diff(lines), moreLines > 0 && h("p", "soft", `And ${counted(moreLines, "more line")}.`)];
  return h("li", "row", h("div", "grow", lines.length > 0 ? folded(summary, content) : summary));
}

/** @param {Changes} changes */
export function difference({ permissions, contributions, whenTrusted, imports, uses, texts, code, otherFiles }) {
  const edits = [...texts, ...code, ...otherFiles];
  return section(
    { title: "What changes" },
    deltaPart("Permissions", permissions, ({ words }) => words),
    deltaPart("What it adds", contributions, ({ kind, name, detail }) => dotted(`${kindName(kind)} ${name}`, detail)),
    deltaPart("What its texts run or approve, if trusted", whenTrusted, String),
    deltaPart("Its component's imports", imports, String),
    deltaPart("What its JavaScript uses", uses, ({ through, target, file }) => dotted(through, target, file)),
    edits.length > 0 && h("div", "field", h("h3", {}, "Texts and files"), paged(edits, editRow)),
  );
}
