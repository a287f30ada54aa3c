// The installed plugins.

import { get, pluginPath } from "page/api/client.js";
import { href } from "page/app/route.js";
import { askForSource } from "page/install/source.js";
import { changePlugins } from "page/plugins/change.js";
import { pluginView, powerSwitch } from "page/plugins/detail.js";
import { levelBadge } from "page/plugins/level.js";
import { button, chooser, matches, searchBox } from "page/ui/controls.js";
import { fill, h } from "page/ui/dom.js";
import { avatar, icon } from "page/ui/icons.js";
import { paged } from "page/ui/paging.js";
import { badge, empty, header, row } from "page/ui/parts.js";
import { refill } from "page/ui/region.js";
import { counted } from "page/ui/wording.js";

/** @import { Summary } from "page/api/types.js" */

/** @type {Record<string, (plugin: Summary) => boolean>} */
const FILTERS = {
  All: () => true,
  On: (plugin) => plugin.enabled,
  Off: (plugin) => !plugin.enabled,
  "Full access": (plugin) => plugin.access === "full",
  "With errors": (plugin) => plugin.hasErrors,
};

/** @type {Map<string, Promise<{ icon?: string | null }>>} */
const icons = new Map();
addEventListener("pluginschange", () => icons.clear());

/**
 * Icons are most of a long list's bytes, so only those that show are fetched.
 * @param {string} id
 */
function lateAvatar(id) {
  const initial = avatar({ id });
  if (!icons.has(id)) icons.set(id, get(`${pluginPath(id)}/icon`).catch(() => ({})));
  void icons.get(id)?.then((found) => found.icon && initial.replaceChildren(...avatar({ id, ...found }).childNodes));
  return initial;
}

/**
 * @param {Summary} plugin
 * @param {() => Promise<void>} reload
 */
function pluginRow(plugin, reload) {
  return row({
    lead: lateAvatar(plugin.id),
    title: h("a", { href: href("plugins", plugin.id) }, plugin.displayName),
    marks: [
      plugin.displayName !== plugin.id && h("code", "soft", plugin.id),
      h("span", "soft", plugin.version),
      plugin.hasErrors && badge("Has errors", "warn"),
    ],
    detail: h("p", "clamped", plugin.description),
    end: [levelBadge(plugin.access), powerSwitch(plugin, reload)],
  });
}

/** @param {import("page/app/route.js").Visit} visit */
export async function pluginsView(visit) {
  if (visit.path.length > 0) return pluginView(visit);
  /** @type {Summary[]} */
  let plugins = [];
  const wanted = { query: "", filter: "All", page: 0 };
  const [list, count] = [h("div", { tabindex: -1 }), h("span")];

  function draw() {
    const found = plugins.filter(FILTERS[wanted.filter]).filter((it) => matches(wanted.query, [it.id, it.displayName, it.description]));
    const page = paged(found, (plugin) => pluginRow(plugin, reload), wanted);
    fill(count, `${counted(plugins.length, "plugin")} installed, ${plugins.filter(FILTERS.On).length} on in this workspace`);
    refill(list, found.length > 0 ? page : empty("search", "No plugin matches"));
  }
  async function reload() {
    ({ plugins } = await get("/plugins", { icons: "false" }));
    draw();
  }
  /** @param {Partial<typeof wanted>} change */
  function narrow(change) {
    Object.assign(wanted, change, { page: 0 });
    draw();
  }

  await reload();
  const install = button([icon("plus"), "Install a plugin"], askForSource, { kind: "primary" });
  if (plugins.length === 0) {
    const browse = h("a", { class: "button", href: href("marketplace") }, "Browse the marketplace");
    const words = "You see what a plugin can reach before it is installed, and nothing of it runs until then.";
    return [header("Plugins", "What your agents can use", install), empty("plug", "No plugins yet", words, browse)];
  }
  const reread = button("Reload", () => changePlugins("/plugins:reload").then(reload));
  const search = searchBox("Search installed plugins", (query) => narrow({ query }));
  const filters = chooser("Show", Object.keys(FILTERS), wanted.filter, (filter) => narrow({ filter }));
  return [header("Plugins", count, reread, install), h("div", "toolbar", search, filters), list];
}
