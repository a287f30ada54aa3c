// The audit log as a timeline, the newest first. Only one page of it is ever here.

import { get } from "page/api/client.js";
import { recordItem } from "page/audit/record.js";
import { button, chooser } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { cursorPaged } from "page/ui/paging.js";
import { empty, header } from "page/ui/parts.js";
import { day } from "page/ui/wording.js";

/** @import { AuditRecord, Summary } from "page/api/types.js" */

const PAGE_SIZE = 100;
/** @type {[string, string][]} */
const HOURS = [["", "Any time"], ["1", "Last hour"], ["24", "Last 24 hours"], ["168", "Last 7 days"], ["720", "Last 30 days"]];
/** @type {[string, string][]} */
const KINDS = [["", "All calls"], ["true", "With refusals"]];

/** @param {AuditRecord[]} records */
function byDay(records) {
  /** @type {Map<string, AuditRecord[]>} */
  const days = new Map();
  for (const record of records) days.set(day(record.time), [...(days.get(day(record.time)) ?? []), record]);
  return Array.from(days, ([name, calls]) => h("section", "field", h("h3", "soft", name), h("ol", "card rows", calls.map(recordItem))));
}

/**
 * @param {string} plugin Empty for all of them.
 * @param {string[]} [choices] The plugins that the user may narrow it to.
 */
export function timeline(plugin, choices) {
  const filter = { plugin, refused: "", hours: "" };
  const list = cursorPaged(["Newer", "Older"], async (/** @type {string | undefined} */ start, _, signal) => {
    const since = filter.hours && new Date(Date.now() - Number(filter.hours) * 3_600_000).toISOString();
    const query = { plugin: filter.plugin, refused: filter.refused, since, limit: PAGE_SIZE };
    /** @type {{ records: AuditRecord[], next?: string }} */
    let page = { records: [], next: start };
    // One request reads only so much of the log, and may find nothing in it.
    do page = await get("/audit", { ...query, cursor: page.next }, signal);
    while (page.records.length === 0 && page.next);
    const none = empty("audit", "No calls to show", "Each call of a tool or a hook leaves a record of what it used and what it was refused.");
    return { content: page.records.length > 0 ? byDay(page.records) : none, next: page.next };
  });
  /** @type {(label: string, options: import("page/ui/controls.js").Choices, key: keyof typeof filter) => HTMLElement} */
  const narrowing = (label, options, key) =>
    chooser(label, options, "", (value) => {
      filter[key] = value;
      return list.restart();
    });
  const controls = [
    choices && narrowing("Plugin", [["", "All plugins"], ...choices], "plugin"),
    narrowing("Calls", KINDS, "refused"),
    narrowing("Time", HOURS, "hours"),
    h("span", "grow"),
    button("Refresh", list.restart),
  ];
  return [h("div", "toolbar", controls), list];
}

/** @param {import("page/app/route.js").Visit} visit */
export async function auditView({ signal }) {
  /** @type {{ plugins: Summary[] }} */
  const { plugins } = await get("/plugins", { icons: "false" }, signal);
  return [header("Audit", "Every call, with what it used and what it was refused"), timeline("", plugins.map(({ id }) => id))];
}
