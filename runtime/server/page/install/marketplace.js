// A marketplace's entries. They are fetched once, and searched here.

import { get } from "page/api/client.js";
import { go, href } from "page/app/route.js";
import { reviewInstall } from "page/install/review.js";
import { button, chooser, matches, searchBox } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { fill, h } from "page/ui/dom.js";
import { field, textInput } from "page/ui/form.js";
import { avatar } from "page/ui/icons.js";
import { paged } from "page/ui/paging.js";
import { badge, code, empty, folded, header, notice, row } from "page/ui/parts.js";
import { region } from "page/ui/region.js";
import { capitalised, counted } from "page/ui/wording.js";

/** @import { Entry } from "page/api/types.js" */

/** @type {[string, string][]} */
const TIERS = [["", "All"], ["official", "Official"], ["curated", "Curated"], ["third-party", "Third-party"]];

/**
 * @param {Entry} entry
 * @param {string | undefined} marketplace
 */
function entryRow({ id, displayName, version, description, tier, installable, installed, updateAvailable }, marketplace) {
  const review = (/** @type {string} */ label) =>
    button(`${label}…`, () => reviewInstall({ source: id, marketplace }), { "aria-label": `${label} ${id}` });
  const manage = h("a", { href: href("plugins", id), "aria-label": `${id} is installed` }, "Installed");
  const obtain = installable ? review("Install") : badge("Not installable");
  return row({
    lead: avatar({ id }),
    title: displayName,
    marks: [h("span", "soft", version), tier !== "third-party" && badge(capitalised(tier))],
    detail: h("p", "clamped", description),
    end: installed ? [manage, updateAvailable && review("Update")] : obtain,
  });
}

/** @param {string | undefined} current */
async function askForMarketplace(current) {
  const input = textInput({ value: current, autofocus: true });
  const submit = () => get("/plugins/marketplace", { source: input.value.trim() });
  const hint = "A URL, a GitHub repository or an absolute path. Leave it empty for your usual one.";
  if (await ask("Browse another marketplace", { label: "Browse", submit }, field("Marketplace", input, hint))) go("marketplace", input.value.trim());
}

/** @param {import("page/app/route.js").Visit} visit */
export function marketplaceView({ path, signal }) {
  const chosen = path.at(0);
  const lead = h("span", {}, "Every install starts with a review");
  const listing = region(async () => {
    /** @type {{ source: string, warnings: string[], entries: Entry[] }} */
    const { source, warnings, entries } = await get("/plugins/marketplace", { source: chosen }, signal);
    const wanted = { query: "", tier: "" };
    const list = h("div");
    /** @param {Partial<typeof wanted>} change */
    function narrow(change) {
      const { query, tier } = Object.assign(wanted, change);
      const found = entries.filter((it) => (!tier || it.tier === tier) && matches(query, [it.id, it.displayName, it.description, ...it.keywords]));
      fill(list, found.length > 0 ? paged(found, (entry) => entryRow(entry, chosen)) : empty("search", "No entry matches"));
    }
    narrow({});
    fill(lead, `${counted(entries.length, "plugin")} in `, code(source));
    return [
      h("div", "toolbar", searchBox("Search the marketplace", (query) => narrow({ query })), chooser("Tier", TIERS, "", (tier) => narrow({ tier }))),
      list,
      warnings.length > 0 && folded(counted(warnings.length, "warning"), () => warnings.map((words) => notice("warn", words))),
    ];
  });
  return [header("Marketplace", lead, button("Another marketplace…", () => askForMarketplace(chosen))), listing];
}
