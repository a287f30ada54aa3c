// Another tool's conversations, to choose from.

import { get } from "page/api/client.js";
import { href } from "page/app/route.js";
import { importAll, importOne } from "page/history/importing.js";
import { button, select } from "page/ui/controls.js";
import { fill, h } from "page/ui/dom.js";
import { field, form, textInput, typed } from "page/ui/form.js";
import { cursorPaged, nextOffset, PAGE_SIZE } from "page/ui/paging.js";
import { backLink, code, empty, header, notice, row, rows, section } from "page/ui/parts.js";
import { counted } from "page/ui/wording.js";

/** @import { Folder, Listing } from "page/history/importing.js" */

/**
 * @param {Folder} folder
 * @param {Listing} first
 */
function listing(folder, first) {
  if (first.total === 0) return [empty("search", "No conversations there", code(first.home)), first.problems.map((words) => notice("warn", words))];
  const list = cursorPaged(["Previous", "Next"], async (/** @type {number | undefined} */ offset, _, signal) => {
    /** @type {Listing} */
    const { total, conversations, problems } = offset ? await get("/history/list", { ...folder, offset, limit: PAGE_SIZE }, signal) : first;
    const found = conversations.map(({ externalId, title }) =>
      row({ title, detail: code(externalId), end: button("Import…", () => importOne(folder, externalId), { "aria-label": `Import ${title}` }) }),
    );
    return { content: [rows(found), problems.map((words) => notice("warn", words))], next: nextOffset(offset, total) };
  });
  const controls = button("Import all…", () => importAll(folder, first.total));
  return section({ title: counted(first.total, "conversation"), controls }, list);
}

/** @param {import("page/app/route.js").Visit} visit */
export async function browseView({ signal }) {
  /** @type {{ formats: { format: string, label: string, usualHome?: string }[] }} */
  const { formats } = await get("/history/formats", {}, signal);
  const format = select(formats.map((it) => [it.format, it.label]), undefined);
  const home = textInput();
  const suggest = () => (home.placeholder = formats[format.selectedIndex]?.usualHome ?? "An absolute path");
  format.addEventListener("change", suggest);
  suggest();
  const found = h("div", "stack");
  async function submit() {
    const folder = { format: format.value, home: typed(home) };
    fill(found);
    fill(found, listing(folder, await get("/history/list", { ...folder, limit: PAGE_SIZE }, signal)));
  }
  return [
    backLink(href("history"), "History"),
    header("Import conversations", "Nothing outside the folder is read, and nothing in it is changed"),
    h("div", "card", form({ label: "List conversations", submit }, h("div", "pair", field("Tool", format), field("Folder", home)))),
    found,
  ];
}
