// The picture of what a plugin can reach: the plugin in the middle, and a line to each thing.

import { h } from "page/ui/dom.js";
import { avatar, icon } from "page/ui/icons.js";
import { badge } from "page/ui/parts.js";
import { capitalised } from "page/ui/wording.js";

/** @import { Access, Ask, SavedRule } from "page/api/types.js" */
/** @import { Child } from "page/ui/dom.js" */
/** @typedef {{ topic: string, words: Child, access?: Access, isNew?: boolean, isRevoked?: boolean, action?: Child }} Line */

const PLACES = /** @type {const} */ ([
  { title: "Files", picture: "files", topics: ["files", "history"] },
  { title: "Secrets", picture: "key", topics: ["secret"] },
  { title: "Storage", picture: "storage", topics: ["storage"] },
  { title: "Network", picture: "network", topics: ["network"] },
  { title: "Chats and media", picture: "chat", topics: ["chats", "media"] },
  { title: "Conversation", picture: "agent", topics: ["conversation"] },
]);
const CORES = { none: "No code", sandboxed: "In the sandbox", full: "Not a sandbox" };

/**
 * @param {Ask} ask
 * @returns {Line}
 */
export const askLine = ({ topic, words, access }) => ({ topic, access, words: capitalised(words) });

/** @type {Record<string, string>} */
const TOPICS = { read: "files", write: "files", origin: "network", messages: "chats" };

/** @type {(grant: SavedRule) => Line} */
export function grantLine({ permission, words }) {
  const kind = typeof permission === "string" ? permission : Object.keys(permission)[0];
  return { topic: TOPICS[kind] ?? kind, words: `As you granted, it ${words}` };
}

/** @param {Line} line */
function lineItem({ words, isNew, isRevoked, action }) {
  const marks = [isNew && badge("New", "warn"), isRevoked && badge("Revoked")];
  return h("li", {}, h("span", "grow", marks, h(isRevoked ? "s" : "span", {}, words)), action);
}

/**
 * @param {{ title: string, picture: import("page/ui/icons.js").IconName }} place
 * @param {string} kind Its classes.
 * @param {string | false} summary
 * @param {Line[]} lines
 */
function box({ title, picture }, kind, summary, lines) {
  const head = h("div", "place-head", icon(picture), h("h3", "grow", title), summary && h("span", {}, summary));
  return h("div", { class: `place ${kind}`, role: "group", "aria-label": title }, head, lines.length > 0 && h("ul", {}, lines.map(lineItem)));
}

/**
 * @param {{ id: string, icon?: string | null, access: Access }} plugin
 * @param {Line[]} lines
 */
export function reachPicture(plugin, lines) {
  const isFull = plugin.access === "full";
  const unconfined = lines.filter((line) => line.access === "full");
  const others = new Set(lines.filter((line) => line.access !== "full"));
  const places = PLACES.map((place, index) => {
    const own = Array.from(others).filter((line) => place.topics.some((topic) => topic === line.topic));
    for (const line of own) others.delete(line);
    const side = index < PLACES.length / 2 ? "left" : "right";
    if (isFull) return box(place, `${side} open bad`, "All that you can", own);
    const isOpen = own.some((line) => !line.isRevoked);
    return box(place, `${side} ${isOpen ? "open accent" : "closed"}`, !isOpen && "No access", own);
  });
  const core = h("div", `core ${plugin.access}`, avatar(plugin), h("strong", "clamped", plugin.id), h("span", {}, CORES[plugin.access]));
  return h(
    "figure",
    { class: "reach unthemed", "aria-label": `What ${plugin.id} can reach` },
    isFull && box({ title: "Full access", picture: "warning" }, "whole open bad", "Not a sandbox", unconfined),
    h("div", "hub", core, places),
    others.size > 0 && box({ title: "It may also", picture: "plus" }, "whole open accent", false, Array.from(others)),
  );
}
