// The dialogs that bind and unbind a chat.

import { post } from "page/api/client.js";
import { fullAccessWarning } from "page/plugins/level.js";
import { select } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { checkbox, field, textInput, typed } from "page/ui/form.js";

/** @type {[string, string][]} */
const SCOPES = [["sender", "One sender"], ["topic", "Everyone in a topic"], ["chat", "Everyone"]];
/** @type {[string, string][]} */
const POLICIES = [
  ["", "The default"],
  ["always", "Every message"],
  ["mention,reply", "A mention or a reply"],
  ["mention", "A mention"],
  ["reply", "A reply"],
  ["prefix", "A prefix"],
  ["record", "Nothing: only record"],
];

/** @param {{ adapter: string, chatId?: string, senderId?: string | null }} target */
export function askToBind({ adapter, chatId, senderId }) {
  const chat = textInput({ value: chatId, required: true, autofocus: !chatId });
  const session = textInput({ required: true, autofocus: true });
  const [sender, topic, prefix] = [textInput({ value: senderId }), textInput(), textInput()];
  const [scope, policy] = [select(SCOPES, "sender"), select(POLICIES, "")];
  const agent = textInput({ placeholder: "kimi acp" });
  const [approvals, trust] = [checkbox(), checkbox()];
  const consent = h(
    "div",
    { class: "stack", hidden: true },
    field("Ask the sender about what the agent wants to do", approvals, "Otherwise its requests are refused."),
    fullAccessWarning("The agent runs with your rights, and the adapter and whoever it admits can drive it."),
    field("I trust this adapter and this chat with the agent", trust),
  );
  agent.addEventListener("input", () => {
    trust.required = Boolean(typed(agent));
    consent.hidden = !trust.required;
  });
  const submit = () =>
    post("/im/bind", {
      adapter,
      chat: typed(chat),
      session: typed(session),
      scope: scope.value,
      sender: typed(sender),
      topic: typed(topic),
      policy: typed(policy)?.split(","),
      prefix: prefix.value || undefined,
      ...(typed(agent) && { agent: typed(agent), approvals: approvals.checked, trust: trust.checked }),
    });
  const fields = [
    h("div", "pair", field("Chat id", chat), field("Session", session)),
    h("div", "pair", field("Admits", scope), field("Sender id", sender)),
    h("div", "pair", field("Wakes the agent", policy), field("Prefix", prefix)),
    field("Topic id (optional)", topic),
    field("Agent command (optional)", agent, "A program that speaks the Agent Client Protocol. Without one, messages are only recorded."),
    consent,
  ];
  return ask(`Bind a chat of ${adapter}`, { label: "Bind", submit }, fields);
}

/**
 * @param {string} adapter
 * @param {import("page/api/types.js").Binding} binding
 */
export function askToUnbind(adapter, { chat, session }) {
  const purge = checkbox();
  const submit = () => post("/im/unbind", { adapter, chat, session, purge: purge.checked });
  return ask(`Unbind ${chat} from ${session}?`, { label: "Unbind", kind: "danger", submit }, field("Also delete its records", purge, "This cannot be undone."));
}
