// Where a plugin is on: by default, in a workspace, and in a session.

import { get, pluginPath } from "page/api/client.js";
import { changePlugins, setOverride } from "page/plugins/change.js";
import { button, chooser, select } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { field, textInput } from "page/ui/form.js";
import { cursorPaged } from "page/ui/paging.js";
import { badge, code, row, rows, section } from "page/ui/parts.js";

/** @import { Places, Plugin, Usage } from "page/api/types.js" */
/** @typedef {{ title: string, name: string, target: { workspace_id: string } | { session_id: string } }} Place */

/** @type {[string, string][]} */
const OVERRIDES = [["inherit", "Inherit"], ["on", "On"], ["off", "Off"]];
/** @type {[string, string][]} */
const DEFAULTS = [["enable", "On"], ["reset", "Off"], ["disable", "Off everywhere"]];
/** Each takes a request. */
const PLACES_AT_ONCE = 12;

/**
 * @param {string} id
 * @param {Place} place
 * @param {() => Promise<void>} refresh
 */
async function placeRow(id, { title, name, target }, refresh) {
  /** @type {{ plugins: Usage[] }} */
  const { plugins } = await get("/plugins/usage", { ...target, plugin_id: id });
  const usage = plugins.at(0);
  const chosen = ("session_id" in target ? usage?.session_override : usage?.override) ?? "inherit";
  const choice = chooser(`${title} ${name}`, OVERRIDES, chosen, (override) => setOverride(id, target, override).then(refresh));
  return row({ title, detail: code(name), end: [usage?.effective ? badge("In use", "good") : badge("Not in use"), choice] });
}

/** @param {string} id */
function askForPlace(id) {
  const kind = select([["workspace_id", "Workspace"], ["session_id", "Session"]], "workspace_id");
  const name = textInput({ required: true, autofocus: true });
  const override = select(OVERRIDES.slice(1), "on");
  const submit = () => {
    const value = name.value.trim();
    return setOverride(id, kind.value === "session_id" ? { session_id: value } : { workspace_id: value }, override.value);
  };
  const fields = [field("Scope", kind), field("Which", name, "A folder's absolute path, or a session's id."), field("There it is", override)];
  return ask("Add a scope", { label: "Add", submit }, fields);
}

/**
 * @param {Plugin} plugin
 * @param {import("page/app/route.js").Visit} visit
 */
export async function scopesTab({ id, homeEnabled, defaultEnabled }, { refresh, signal }) {
  /** @type {Places} */
  const { current, workspaces, sessions } = await get("/workspaces", {}, signal);
  /** @type {(title: string, workspace: Places["current"]) => Place} */
  const asPlace = (title, workspace) => ({ title, name: workspace.path, target: { workspace_id: workspace.id } });
  const others = [
    ...workspaces.filter((it) => it.id !== current.id).map((it) => asPlace("Workspace", it)),
    ...sessions.map((name) => ({ title: "Session", name, target: { session_id: name } })),
  ];
  const elsewhere = () =>
    cursorPaged(["Previous", "Next"], async (/** @type {number | undefined} */ cursor, reload) => {
      const end = (cursor ?? 0) + PLACES_AT_ONCE;
      const content = rows(await Promise.all(others.slice(cursor, end).map((place) => placeRow(id, place, reload))));
      return { content, next: end < others.length ? end : undefined };
    });
  const byDefault = defaultEnabled ? "enable" : "reset";
  const choice = chooser("By default", DEFAULTS, homeEnabled ? byDefault : "disable", (action) =>
    changePlugins(`${pluginPath(id)}:${action}`).then(refresh),
  );
  const general = row({ title: "By default", detail: "“Off everywhere” overrules every choice below.", end: choice });
  const add = button("Add a scope…", async () => (await askForPlace(id)) && refresh());
  return [
    rows(general, await placeRow(id, asPlace("This workspace", current), refresh)),
    section({ title: "Other workspaces and sessions", hint: "A session's choice comes before its workspace's.", controls: add }, others.length > 0 && elsewhere()),
  ];
}
