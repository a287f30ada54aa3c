// One installed plugin: its heading, and the tab that the address names.

import { get, pluginPath } from "page/api/client.js";
import { href } from "page/app/route.js";
import { timeline } from "page/audit/view.js";
import { reviewUpdate } from "page/install/review.js";
import { accessTab } from "page/plugins/access.js";
import { changePlugins } from "page/plugins/change.js";
import { levelBadge } from "page/plugins/level.js";
import { logTab } from "page/plugins/log.js";
import { overviewTab } from "page/plugins/overview.js";
import { scopesTab } from "page/plugins/scopes.js";
import { settingsTab } from "page/plugins/settings.js";
import { button, toggle } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { avatar } from "page/ui/icons.js";
import { actions, backLink, tabs } from "page/ui/parts.js";
import { toast } from "page/ui/toast.js";
import { capitalised } from "page/ui/wording.js";

/** @import { Plugin, Summary } from "page/api/types.js" */
/** @import { Visit } from "page/app/route.js" */

/** @type {Map<string, (plugin: Plugin, visit: Visit) => unknown>} */
const TABS = new Map(
  Object.entries({
    overview: overviewTab,
    access: accessTab,
    settings: settingsTab,
    scopes: scopesTab,
    audit: (/** @type {Plugin} */ plugin) => timeline(plugin.id),
    log: logTab,
  }),
);

/**
 * @param {Summary} plugin
 * @param {() => Promise<void>} reload
 */
export function powerSwitch({ id, enabled }, reload) {
  /** @type {() => Promise<Summary>} */
  const standing = () => get(pluginPath(id));
  const change = (/** @type {string} */ action) => changePlugins(`${pluginPath(id)}:${action}`).then(standing);
  return toggle(`Use ${id}`, enabled, async (isOn) => {
    let now = await standing();
    // One that was on in only this workspace must not come back on in all of them.
    if (isOn && !now.homeEnabled) now = await change("reset");
    if (!isOn || !now.enabled) now = await change(isOn ? "enable" : "disable");
    toast(`${id} is ${now.reason}.`);
    await reload();
  });
}

/** @param {Visit} visit */
export async function pluginView(visit) {
  const [id, tab = "overview"] = visit.path;
  /** @type {Plugin} */
  const plugin = await get(pluginPath(id), {}, visit.signal);
  const name = h("div", "row-title", h("h1", {}, plugin.displayName), h("span", "soft", plugin.version), levelBadge(plugin.access));
  const words = h("div", "grow", name, h("p", "lead clamped", plugin.description));
  // Drawing a form again would lose what was typed into it.
  const redraw = tab === "settings" ? async () => {} : visit.refresh;
  const controls = actions(button("Check for an update", () => reviewUpdate(id)), powerSwitch(plugin, redraw));
  const links = Array.from(TABS.keys(), (key) => ({ href: href("plugins", id, key), label: capitalised(key), current: key === tab }));
  return [
    backLink(href("plugins"), "Plugins"),
    h("header", "header", avatar(plugin), words, controls),
    tabs(plugin.id, links),
    /** @type {import("page/ui/dom.js").Child} */ (await (TABS.get(tab) ?? overviewTab)(plugin, visit)),
  ];
}
