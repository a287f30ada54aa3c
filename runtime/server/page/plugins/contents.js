// What a package adds and what is wrong with it, installed or not.

import { levelBadge } from "page/plugins/level.js";
import { h } from "page/ui/dom.js";
import { paged } from "page/ui/paging.js";
import { badge, notice, row } from "page/ui/parts.js";
import { capitalised, spaced } from "page/ui/wording.js";

/** @import { Contents } from "page/api/types.js" */

/** @param {string} kind */
export const kindName = (kind) => capitalised(spaced(kind)).replace(/^(Mcp|Im) /, (start) => start.toUpperCase());

/** @param {Contents} contents */
export function contentList({ tools, parts }) {
  const asParts = tools.map(({ name, description }) => ({ kind: "tool", name, detail: description, access: undefined }));
  const all = [...asParts, ...parts];
  if (all.length === 0) return h("p", "soft", "Nothing.");
  return paged(all, ({ kind, name, detail, access }) =>
    row({ title: name, marks: badge(kindName(kind)), detail, end: access === "full" && levelBadge(access) }),
  );
}

/** @param {Contents} contents */
export function diagnosticList({ diagnostics }) {
  return diagnostics.map(({ severity, message }) => notice(severity === "error" ? "bad" : "warn", capitalised(message)));
}
