// What an installed plugin can reach now, and the user's grants and revocations.

import { get, pluginPath, post } from "page/api/client.js";
import { findingList } from "page/install/findings.js";
import { askLine, reachPicture } from "page/plugins/picture.js";
import { askForReset, askForRule } from "page/plugins/rule.js";
import { button } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { badge, code, folded, row, rows, section } from "page/ui/parts.js";
import { region } from "page/ui/region.js";
import { capitalised } from "page/ui/wording.js";

/** @import { Plugin, Reach } from "page/api/types.js" */
/** @import { Line } from "page/plugins/picture.js" */
/** @import { Rule } from "page/plugins/rule.js" */

/** The asks whose present state a `Reach` gives in its own fields. */
const RESTATED = /^(?:files:|network:(?!setting:)|secret:|(?:storage|messages|media)$)/;
const SWITCHES = /** @type {const} */ ([
  { kind: "storage", topic: "storage", words: "Keep data in a private folder" },
  { kind: "messages", topic: "chats", words: "Send messages to bound chats" },
  { kind: "media", topic: "media", words: "Start media jobs" },
]);

/**
 * @param {Reach} reach
 * @param {(rule: Rule) => unknown} change
 * @returns {Line[]}
 */
function reachLines(reach, change) {
  /** @type {(topic: string, words: Line["words"], isRevoked: boolean, kind: string, target?: string) => Line} */
  const line = (topic, words, isRevoked, kind, target) => {
    const effect = isRevoked ? "grant" : "revoke";
    const props = { class: "button link", "aria-label": `${capitalised(effect)} ${kind} ${target ?? ""}`.trim() };
    return { topic, words, isRevoked, action: button(capitalised(effect), () => change({ effect, kind, target }), props) };
  };
  const switches = SWITCHES.filter(({ kind }) => reach[kind] || reach.asks.some(({ key }) => key === kind));
  return [
    ...reach.files.map(({ path, declared, mode, revoked }) =>
      line("files", [`${capitalised(mode)} `, code(path)], revoked, mode, (!revoked && declared) || path),
    ),
    ...reach.origins.map(({ origin, revoked }) => line("network", code(origin), revoked, "origin", origin)),
    ...reach.secrets.map(({ name, origin, revealed, revoked }) => {
      const use = revealed ? ", which it can SEE" : [", sent unseen to ", origin ? code(origin) : "its one origin"];
      return line("secret", [code(name), use], revoked, "secret", name);
    }),
    ...switches.map(({ kind, topic, words }) => line(topic, words, !reach[kind], kind)),
    ...reach.asks.filter(({ key, access }) => access === "full" || !RESTATED.test(key)).map(askLine),
  ];
}

/**
 * @param {Plugin} plugin
 * @param {import("page/app/route.js").Visit} visit
 */
export async function accessTab(plugin, { refresh, signal }) {
  const { id } = plugin;
  /** @type {Reach} */
  const reach = await get(`${pluginPath(id)}/reach`, {}, signal);
  const change = async (/** @type {Rule} */ rule) => (await askForRule(id, rule)) && refresh();
  const rules = reach.rules.map(({ effect, words }) =>
    row({ title: h("span", "regular", `It ${words}`), end: effect === "grant" ? badge("Granted", "accent") : badge("Revoked") }),
  );
  const controls = [
    rules.length > 0 && button("Reset…", async () => (await askForReset(id)) && refresh()),
    button("Revoke…", () => change({ effect: "revoke", kind: "read" })),
    button("Grant…", () => change({ effect: "grant", kind: "read" })),
  ];
  const hint = reach.access === "full" ? "They bind only its sandboxed parts, and not its code with full access." : "They hold from the next call.";
  const review = () => region(async () => findingList((await post("/review", { source: `installed:${id}` }, signal)).findings));
  return [
    section({ title: "What it can reach in this workspace" }, reachPicture(plugin, reachLines(reach, change))),
    section({ title: "Your grants and revocations", hint, controls }, rules.length > 0 && rows(rules)),
    folded("What a review finds", review),
  ];
}
