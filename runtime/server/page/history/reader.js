// One imported conversation, a page of messages at a time.

import { get, post } from "page/api/client.js";
import { go, href } from "page/app/route.js";
import { lossList } from "page/history/losses.js";
import { button } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { cursorPaged, PAGE_SIZE } from "page/ui/paging.js";
import { backLink, folded, header } from "page/ui/parts.js";
import { toast } from "page/ui/toast.js";
import { capitalised, counted, dotted, moment, spaced } from "page/ui/wording.js";

/** @import { Conversation, Message } from "page/api/types.js" */
/** @typedef {{ conversation: Conversation, messages: Message[], next?: number }} Page */

/** @param {Message} message */
function messageItem({ role, was, toolName, timestamp, text, cutBytes }) {
  const who = capitalised(spaced(was ?? role));
  const isSpeech = !was && (role === "user" || role === "assistant");
  const body = () => [h(isSpeech ? "p" : "pre", {}, text), cutBytes > 0 && h("p", "soft", `${counted(cutBytes, "more byte")} are in its export.`)];
  if (!isSpeech) return h("li", "message", folded(dotted(who, toolName), body));
  return h("li", `message ${role}`, h("div", "row-title", h("strong", {}, who), timestamp && h("span", "hint", moment(timestamp))), body());
}

/** @param {import("page/app/route.js").Visit} visit */
export async function readerView({ path: [id, place], signal }) {
  const start = Number(place ?? 0);
  const path = `/history/conversations/${encodeURIComponent(id)}`;
  /** @type {(from: number) => Promise<Page>} */
  const read = (from) => get(path, { from, limit: PAGE_SIZE }, signal);
  const first = await read(start);
  const { title, mode, format, messages, losses } = first.conversation;
  const before = Math.ceil(Math.min(start, messages) / PAGE_SIZE);
  const trail = Array.from({ length: before }, (_, turn) => start - (before - 1 - turn) * PAGE_SIZE);
  async function load(from = 0) {
    const page = from === start ? first : await read(from);
    return { content: h("ol", "stack", page.messages.map(messageItem)), next: page.next };
  }
  async function carryOn() {
    const { workspace } = await post(`${path}/continue`);
    toast(`The next new agent session in ${workspace} gets it.`);
  }
  async function remove() {
    const submit = () => post(`${path}/remove`);
    const words = h("p", {}, "plugpen's copy goes, with all of its revisions. Its source stays as it is.");
    if (await ask("Remove this conversation?", { label: "Remove", kind: "danger", submit }, words)) go("history");
  }
  const controls = [button("Remove…", remove), mode === "session" && button("Continue in an agent", carryOn, { kind: "primary" })];
  return [
    backLink(href("history"), "History"),
    header(title, dotted(capitalised(mode), format, counted(messages, "message")), controls),
    losses.length > 0 && folded("What was left out", () => lossList(losses)),
    start > 0 && h("a", { href: href("history", id) }, "Read from the beginning"),
    cursorPaged(["Earlier", "Later"], load, trail),
  ];
}
