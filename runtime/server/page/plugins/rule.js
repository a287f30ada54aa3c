// The dialogs that grant, revoke and reset.

import { pluginPath, post } from "page/api/client.js";
import { select } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { field, textInput } from "page/ui/form.js";
import { capitalised } from "page/ui/wording.js";

/** @typedef {{ effect: "grant" | "revoke", kind: string, target?: string }} Rule */

/** @type {Record<string, { label: string, example?: string }>} */
const KINDS = {
  read: { label: "Reading a file or folder", example: "A path, absolute or in the workspace" },
  write: { label: "Writing a file or folder", example: "A path, absolute or in the workspace" },
  origin: { label: "Contacting an origin", example: "https://example.com" },
  secret: { label: "Using a secret", example: "The setting's key" },
  storage: { label: "Its private folder" },
  messages: { label: "Sending to bound chats" },
  media: { label: "Starting media jobs" },
};

const scopeSelect = () => select([["global", "Every workspace"], ["workspace", "This workspace"]], "global");

/**
 * @param {string} id
 * @param {Rule} rule What the form starts with.
 */
export function askForRule(id, { effect, ...start }) {
  const kind = select(Object.entries(KINDS).map(([name, { label }]) => [name, label]), start.kind);
  const [target, scope] = [textInput({ value: start.target, required: true, autofocus: true }), scopeSelect()];
  const targetField = field("Which", target);
  function fit() {
    const { example = "" } = KINDS[kind.value];
    target.placeholder = example;
    targetField.hidden = target.disabled = !example;
  }
  kind.addEventListener("change", fit);
  fit();
  function submit() {
    const permission = target.disabled ? kind.value : { [kind.value]: target.value.trim() };
    return post(`${pluginPath(id)}/grants`, { effect, permission, scope: scope.value });
  }
  const title = effect === "grant" ? `Grant to ${id}` : `Revoke from ${id}`;
  return ask(title, { label: capitalised(effect), submit }, field("Permission", kind), targetField, field("Where", scope));
}

/** @param {string} id */
export function askForReset(id) {
  const scope = scopeSelect();
  const submit = () => post(`${pluginPath(id)}/grants/reset`, { scope: scope.value });
  const words = h("p", {}, "This drops your grants and your revocations, so it again has all that its manifest asks for.");
  return ask(`Reset what ${id} can reach?`, { label: "Reset", submit }, words, field("Where", scope));
}
