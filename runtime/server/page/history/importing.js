// The dialogs that import one conversation, or all in a folder.

import { get, post } from "page/api/client.js";
import { go } from "page/app/route.js";
import { lossList } from "page/history/losses.js";
import { select } from "page/ui/controls.js";
import { openDialog } from "page/ui/dialog.js";
import { fill, h } from "page/ui/dom.js";
import { field, form } from "page/ui/form.js";
import { paged } from "page/ui/paging.js";
import { code, facts, notice, row } from "page/ui/parts.js";
import { region } from "page/ui/region.js";
import { counted, dotted } from "page/ui/wording.js";

/** @typedef {{ format: string, home?: string }} Folder */
/** @typedef {{ home: string, total: number, conversations: { externalId: string, title: string }[], problems: string[] }} Listing */
/** @typedef {{ imported: { id: string }[], failed: { path: string, cause: string, isEmpty: boolean }[] }} Imported */

const LISTED_AT_ONCE = 500;
/** Few enough for the progress to move. */
const IMPORTED_AT_ONCE = 20;

const modeSelect = () => select([["session", "A session, to carry on with"], ["archive", "An archive, to read and search"]], "session");

/**
 * @param {Folder} folder
 * @param {string} path
 */
export function importOne(folder, path) {
  const [dialog, mode] = [openDialog(), modeSelect()];
  /** @type {string | undefined} */
  let revision;
  const preview = region(async (_, signal) => {
    revision = undefined;
    const seen = await post("/history/preview", { ...folder, path, mode: mode.value }, AbortSignal.any([signal, dialog.signal]));
    ({ revision } = seen);
    const kept = Object.entries(seen.kept).map(([role, count]) => `${count.toLocaleString()} ${role}`);
    return [
      facts([["Title", seen.title], ["Kept", dotted(...kept) || "Nothing"], ["Left out", lossList(seen.losses)]]),
      !seen.complete && notice("warn", "It is long, so these counts are of its first part."),
      seen.reuses && h("p", "soft", "This revision is imported already, and will be reused."),
    ];
  });
  mode.addEventListener("change", preview.refresh);
  async function submit() {
    /** @type {Imported} */
    const { imported, failed } = await post("/history/import", { ...folder, paths: [path], mode: mode.value, revision }, dialog.signal);
    if (failed.length > 0) throw new Error(failed[0].cause);
    go("history", imported[0].id);
  }
  dialog.show("Import a conversation", form({ label: "Import", submit, others: dialog.cancelButton() }, field("As", mode), preview));
  return dialog.closed;
}

/**
 * @param {Folder} folder
 * @param {AbortSignal} signal
 */
async function allPaths(folder, signal) {
  /** @type {string[]} */
  const paths = [];
  for (;;) {
    /** @type {Listing} */
    const { total, conversations } = await get("/history/list", { ...folder, offset: paths.length, limit: LISTED_AT_ONCE }, signal);
    paths.push(...conversations.map(({ externalId }) => externalId));
    if (paths.length >= total || conversations.length === 0) return paths;
  }
}

/**
 * @param {Folder} folder
 * @param {number} total
 */
export function importAll(folder, total) {
  const [dialog, mode] = [openDialog(), modeSelect()];
  const progress = h("p", { class: "soft", role: "status" }, "If you cancel, what has been imported stays.");
  async function submit() {
    const paths = await allPaths(folder, dialog.signal);
    /** @type {Imported["failed"]} */
    const failures = [];
    let done = 0;
    while (done < paths.length) {
      fill(progress, `${done.toLocaleString()} of ${paths.length.toLocaleString()} done…`);
      /** @type {Imported} */
      const { imported, failed } = await post("/history/import", { ...folder, mode: mode.value, paths: paths.slice(done, done + IMPORTED_AT_ONCE) }, dialog.signal);
      failures.push(...failed);
      done += imported.length + failed.length;
    }
    const list = paged(failures, ({ path, cause }) => row({ title: code(path), detail: cause }));
    const words = failures.length > 0 ? [h("p", {}, "These were left out:"), list] : h("p", {}, "None was left out.");
    dialog.tell(`Imported ${counted(done - failures.length, "conversation")}`, words);
    await dialog.closed;
    go("history");
  }
  dialog.show(`Import ${counted(total, "conversation")}`, form({ label: "Import all", submit, others: dialog.cancelButton() }, field("Each as", mode), progress));
  return dialog.closed;
}
