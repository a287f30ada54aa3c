import { readFileSync } from "node:fs";

const manifest = JSON.parse(readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));

/** @param {{ registerImAdapter: (definition: object, adapter: object) => void }} api */
export function register(api) {
  api.registerImAdapter(manifest["x-kiki"].imAdapters[0], {
    start: () => ({ accountId: "desk-bot", targets: [{ chatId: "team", senderId: "42", topicId: "0", chatTitle: "<b>Team</b>" }] }),
    stop() {},
  });
}

/** @type {(action: string, args: { name: string }, context: { settings: { note: string } }) => object} */
export const handlePanelRequest = (action, { name }, { settings }) => {
  console.error(`<img src=x onerror=alert(1)>\u001B[31m${action}`);
  return { greeting: `${action} ${name} ${settings.note}` };
};
