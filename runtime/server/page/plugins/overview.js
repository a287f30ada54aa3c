// What an installed plugin adds, where it is from, and the ways to be rid of it.

import { pluginPath, post } from "page/api/client.js";
import { go } from "page/app/route.js";
import { changePlugins } from "page/plugins/change.js";
import { contentList, diagnosticList } from "page/plugins/contents.js";
import { fullAccessWarning, levelBadge, trustField } from "page/plugins/level.js";
import { button, toggle } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { checkbox, field } from "page/ui/form.js";
import { badge, code, facts, row, rows, section } from "page/ui/parts.js";
import { toast } from "page/ui/toast.js";
import { capitalised, dotted, moment, spaced } from "page/ui/wording.js";

/** @import { Plugin } from "page/api/types.js" */
/** @typedef {() => Promise<void>} Refresh */

/** @type {(plugin: Plugin, refresh: Refresh) => HTMLElement} */
function servers({ id, mcpServers }, refresh) {
  const list = mcpServers.map(({ name, transport, enabled, state, problem }) => {
    const change = (/** @type {boolean} */ isOn) => post(`${pluginPath(id)}/mcp`, { server: name, enabled: isOn }).then(refresh);
    const marks = badge(capitalised(spaced(state)), problem ? "warn" : "plain");
    return row({ title: name, marks, detail: dotted(transport, problem), end: toggle(`Use the server ${name}`, enabled, change) });
  });
  return section({ title: "MCP servers" }, rows(list));
}

/** @type {(plugin: Plugin, refresh: Refresh) => HTMLElement} */
function prerequisites(plugin, refresh) {
  const list = plugin.prerequisites.map(({ id, kind, required, present, installable }) => {
    const submit = () => post(`${pluginPath(plugin.id)}:install-prerequisite`, { id, consent: true });
    const install = async () => {
      const warning = fullAccessWarning("The plugin's own code does this, with all of your rights.");
      if (await ask(`Install ${id}?`, { label: "Install", kind: "danger", submit }, warning)) await refresh();
    };
    return row({
      title: id,
      marks: typeof present === "boolean" && (present ? badge("Present", "good") : badge("Missing", "warn")),
      detail: dotted(capitalised(spaced(kind)), required ? "required" : "optional"),
      end: installable && !present && button("Install…", install, { "aria-label": `Install ${id}` }),
    });
  });
  return section({ title: "Prerequisites" }, rows(list));
}

/** @type {(plugin: Plugin, refresh: Refresh) => Promise<void>} */
async function rollBack({ id, access: present, rollback }, refresh) {
  if (!rollback) return;
  const { version, access, digest } = rollback;
  const submit = () => changePlugins(`${pluginPath(id)}:rollback`, { digest });
  const isRising = access === "full" && present !== "full";
  const fields = [
    h("p", {}, levelBadge(access)),
    h("p", {}, `This returns to ${version ?? "the earlier copy"} and all that you allowed it. A second rollback undoes the first.`),
    isRising && [fullAccessWarning("That copy's code runs with all of your rights."), trustField(id, checkbox({ required: true }))],
  ];
  if (await ask(`Roll back ${id}?`, { label: "Roll back", kind: isRising ? "danger" : "primary", submit }, fields)) await refresh();
}

/** @param {Plugin} plugin */
async function remove({ id }) {
  const purge = checkbox();
  const submit = () => changePlugins(`${pluginPath(id)}:remove`, { deleteData: purge.checked });
  const fields = [
    h("p", {}, "Your grants and your consent go with it."),
    field("Also delete its data", purge, "Its settings, secrets, storage, log and chats. This cannot be undone."),
  ];
  if (!(await ask(`Remove ${id}?`, { label: "Remove", kind: "danger", submit }, fields))) return;
  toast(`Removed ${id}.`);
  go("plugins");
}

/**
 * @param {Plugin} plugin
 * @param {import("page/app/route.js").Visit} visit
 */
export function overviewTab(plugin, { refresh }) {
  const about = facts([
    ["Id", code(plugin.id)],
    ["Here", capitalised(plugin.reason)],
    ["From", code(plugin.location)],
    ["SHA-256", code(plugin.digest)],
    ["Installed", moment(plugin.installedAt)],
    ["Updated", plugin.updatedAt && plugin.updatedAt !== plugin.installedAt && moment(plugin.updatedAt)],
  ]);
  const controls = [
    plugin.rollback && button("Roll back…", () => rollBack(plugin, refresh)),
    button("Remove…", () => remove(plugin)),
  ];
  return [
    diagnosticList(plugin),
    section({ title: "What it adds" }, contentList(plugin)),
    plugin.mcpServers.length > 0 && servers(plugin, refresh),
    plugin.prerequisites.length > 0 && prerequisites(plugin, refresh),
    section({ title: "This copy", controls }, h("div", "card padded", about)),
  ];
}
