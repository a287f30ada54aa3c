// Media sources, with their settings, switches and defaults.

import { post } from "page/api/client.js";
import { levelBadge } from "page/plugins/level.js";
import { button, chooser, matches, searchBox } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { fill, h } from "page/ui/dom.js";
import { field } from "page/ui/form.js";
import { avatar } from "page/ui/icons.js";
import { paged } from "page/ui/paging.js";
import { badge, code, empty, row, section } from "page/ui/parts.js";
import { settingFields } from "page/ui/setting-fields.js";
import { capitalised, dotted } from "page/ui/wording.js";

/** @import { Source } from "page/api/types.js" */
/** @typedef {() => Promise<void>} Refresh */

/** @type {Record<string, string>} */
export const KINDS = { image: "Image", video: "Video", tts: "Speech" };
const STATES = /** @type {const} */ ({
  ready: { tone: "good", position: "on" },
  unconfigured: { tone: "warn", position: "on" },
  disabled: { tone: "plain", position: "off" },
  removed: { tone: "plain", position: "removed" },
});
/** @type {[string, string][]} */
const POSITIONS = [["on", "On"], ["off", "Off"], ["removed", "Removed"]];

/** @param {Source} source */
const kindsOf = ({ providers }) => Array.from(new Set(providers.flatMap(({ kinds }) => kinds)), (kind) => KINDS[kind]);

/** @param {Source} source */
function configure({ id, label, settings }) {
  const { fields, save } = settingFields(settings);
  return ask(`Settings of ${label}`, { label: "Save", submit: () => save((values) => post("/media/sources", { source: id, values })) }, fields);
}

/** @type {(source: Source, refresh: Refresh) => HTMLElement} */
function sourceRow(source, refresh) {
  const { id, label, access, state, problem, settings } = source;
  const { tone, position } = STATES[state];
  return row({
    lead: avatar({ id }),
    title: label,
    marks: [badge(capitalised(state), tone), levelBadge(access)],
    detail: [dotted(id, kindsOf(source).join(", ")), problem && h("p", {}, capitalised(problem))],
    end: [
      settings.length > 0 && button("Settings…", () => configure(source).then(refresh), { "aria-label": `Settings of ${id}` }),
      chooser(`Switch ${id}`, POSITIONS, position, (wanted) => post("/media/sources", { source: id, switch: wanted }).then(refresh)),
    ],
  });
}

/** @param {Source[]} sources */
function defaults(sources) {
  const providers = sources.flatMap((source) => source.providers);
  const choices = Object.entries(KINDS).map(([kind, name]) => {
    const able = providers.filter(({ kinds }) => kinds.includes(kind));
    const chosen = able.find(({ defaultFor }) => defaultFor.includes(kind))?.id ?? "";
    const change = (/** @type {string} */ provider) => post("/media/defaults", { kind, provider: provider || undefined });
    return field(name, chooser(`Default for ${name.toLowerCase()}`, [["", "None"], ...able.map(({ id }) => id)], chosen, change));
  });
  return section({ title: "Defaults", hint: "For requests that name no provider." }, h("div", "card padded pair", choices));
}

/**
 * @param {Source[]} sources
 * @param {Refresh} refresh
 */
export function sourceList(sources, refresh) {
  if (sources.length === 0) {
    return empty("media", "No media sources", ["Install a plugin that has one, or add a command of your own with ", code("plugpen media sources add-script"), "."]);
  }
  const list = h("div");
  /** @param {string} query */
  function narrow(query) {
    const found = sources.filter((it) => matches(query, [it.id, it.label, it.state, ...kindsOf(it)]));
    fill(list, found.length > 0 ? paged(found, (source) => sourceRow(source, refresh)) : empty("search", "No source matches"));
  }
  narrow("");
  return [h("div", "toolbar", searchBox("Search by name, kind or state", narrow)), list, defaults(sources)];
}
