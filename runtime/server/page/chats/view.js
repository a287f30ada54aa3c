// IM adapters, their bindings, and who has written to them.

import { get, post } from "page/api/client.js";
import { askToBind, askToUnbind } from "page/chats/binding.js";
import { levelBadge } from "page/plugins/level.js";
import { button } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { avatar } from "page/ui/icons.js";
import { paged } from "page/ui/paging.js";
import { badge, code, empty, folded, header, notice, row, rows, section } from "page/ui/parts.js";
import { capitalised, counted, dotted, moment, spaced } from "page/ui/wording.js";

/** @import { Adapter, Binding, ChatTarget } from "page/api/types.js" */
/** @typedef {() => Promise<void>} Refresh */

/** @type {Record<string, import("page/ui/parts.js").Tone>} */
const TONES = { connected: "good", connecting: "accent", failed: "bad", account_in_use: "warn" };

/** @type {(adapter: Adapter, refresh: Refresh) => HTMLElement} */
function adapterRow({ id, label, access, state, account, problem, diagnostics }, refresh) {
  const verb = state === "disconnected" ? "connect" : "disconnect";
  const troubles = () => diagnostics.map((it) => notice("warn", dotted(moment(it.time), spaced(it.code), it.detail)));
  return row({
    lead: avatar({ id }),
    title: label,
    marks: [badge(capitalised(spaced(state)), TONES[state]), access === "full" && levelBadge(access)],
    detail: [
      dotted(id, account),
      problem && h("p", "problem", capitalised(problem)),
      diagnostics.length > 0 && folded(`${counted(diagnostics.length, "message")} not admitted`, troubles),
    ],
    end: [
      button(capitalised(verb), () => post(`/im/${verb}`, { adapter: id }).finally(refresh), { "aria-label": `${capitalised(verb)} ${id}` }),
      button("Bind a chat…", async () => (await askToBind({ adapter: id })) && refresh(), { "aria-label": `Bind a chat of ${id}` }),
    ],
  });
}

/** @type {(binding: Binding & { via: string }, refresh: Refresh) => HTMLElement} */
function bindingRow(binding, refresh) {
  const { via, chat, session, scope, sender, topic, policy, agent, messages, problem } = binding;
  const admits = scope === "sender" ? `only ${sender ?? "the first who writes"}` : `everyone in the ${scope}`;
  return row({
    title: `${chat} → ${session}`,
    marks: agent ? badge("An agent answers", "accent") : badge("Only records"),
    detail: [
      dotted(via, topic && `topic ${topic}`, `admits ${admits}`, policy.join(", "), counted(messages, "message")),
      agent && h("p", {}, code(agent.command)),
      problem && h("p", "problem", capitalised(problem)),
    ],
    end: button("Unbind…", async () => (await askToUnbind(via, binding)) && refresh(), { "aria-label": `Unbind ${chat} from ${session}` }),
  });
}

/** @type {(target: ChatTarget, refresh: Refresh) => HTMLElement} */
function targetRow(target, refresh) {
  const { adapter, chatId, chatTitle, senderId, senderName, seenAt, session } = target;
  const bind = button("Bind…", async () => (await askToBind(target)) && refresh(), { "aria-label": `Bind ${chatId}` });
  return row({
    title: dotted(senderName, chatTitle) || chatId,
    detail: dotted(adapter, `chat ${chatId}`, senderId && `sender ${senderId}`, moment(seenAt)),
    end: session ? h("span", "soft", `Goes to ${session}`) : bind,
  });
}

/** @param {import("page/app/route.js").Visit} visit */
export async function chatsView({ refresh, signal }) {
  /** @type {[{ adapters: Adapter[] }, { targets: ChatTarget[] }]} */
  const [{ adapters }, { targets }] = await Promise.all([get("/im/adapters", {}, signal), get("/im/targets", {}, signal)]);
  const top = header("Chats", "Nothing is admitted from, or sent to, a chat that you have not bound", button("Refresh", refresh));
  if (adapters.length === 0) return [top, empty("chat", "No adapters", "Install a plugin with an IM adapter, such as the Matrix or Telegram example.")];
  const bindings = adapters.flatMap((adapter) => adapter.bindings.map((binding) => ({ ...binding, via: adapter.id })));
  return [
    top,
    rows(adapters.map((adapter) => adapterRow(adapter, refresh))),
    section({ title: "Bindings" }, bindings.length > 0 ? paged(bindings, (it) => bindingRow(it, refresh)) : h("p", "soft", "No chat is bound.")),
    section(
      { title: "Who has written", hint: targets.length > 0 ? "Names are their own word, so go by the ids." : "Nobody yet. Connect an adapter, and write to its account." },
      targets.length > 0 && paged(targets, (it) => targetRow(it, refresh)),
    ),
  ];
}
