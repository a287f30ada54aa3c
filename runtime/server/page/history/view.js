// The conversations that were imported.

import { get } from "page/api/client.js";
import { href } from "page/app/route.js";
import { browseView } from "page/history/browse.js";
import { readerView } from "page/history/reader.js";
import { chooser, searchBox } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { icon } from "page/ui/icons.js";
import { cursorPaged, nextOffset, PAGE_SIZE } from "page/ui/paging.js";
import { badge, empty, header, row, rows } from "page/ui/parts.js";
import { capitalised, counted, dotted, moment } from "page/ui/wording.js";

/** @import { Conversation } from "page/api/types.js" */

/** @param {Conversation} conversation */
function conversationRow({ id, title, mode, format, messages, importedAt, message, excerpt }) {
  return row({
    title: h("a", { href: message ? href("history", id, message) : href("history", id) }, title),
    detail: [dotted(format, counted(messages, "message"), `imported ${moment(importedAt)}`), excerpt && h("p", "clamped", excerpt)],
    end: badge(capitalised(mode), mode === "session" ? "accent" : "plain"),
  });
}

/** @param {import("page/app/route.js").Visit} visit */
export function historyView(visit) {
  if (visit.path.length > 0) return visit.path[0] === "import" ? browseView(visit) : readerView(visit);
  const wanted = { search: "", text: "" };
  const list = cursorPaged(["Previous", "Next"], async (/** @type {number | undefined} */ offset, _, signal) => {
    /** @type {{ total: number, conversations: Conversation[] }} */
    const { total, conversations } = await get("/history/conversations", { ...wanted, offset, limit: PAGE_SIZE }, signal);
    const none = wanted.search
      ? empty("search", "No conversation matches")
      : empty("history", "Nothing imported yet", "Bring a conversation from Claude Code, Codex or another tool. Its source is never changed.");
    return { content: total > 0 ? rows(conversations.map(conversationRow)) : none, next: nextOffset(offset, total) };
  });
  /** @param {Partial<typeof wanted>} change */
  function narrow(change) {
    Object.assign(wanted, change);
    return list.restart();
  }
  const search = searchBox("Search conversations", (phrase) => narrow({ search: phrase }));
  const depth = chooser("Search in", [["", "Titles"], ["true", "Titles and text"]], "", (text) => narrow({ text }));
  const bring = h("a", { class: "button primary", href: href("history", "import") }, icon("plus"), "Import");
  return [header("History", "Conversations from other tools, to carry on with or to keep", bring), h("div", "toolbar", search, depth), list];
}
