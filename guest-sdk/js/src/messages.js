// `context.messages`, for a plugin that has the permission.

import { readFileSync } from "node:fs";
import { send } from "plugpen:plugin/messages@0.1.0";
import { context } from "./context.js";

context.messages.send = async (input) => {
  /** @type {{ attachments?: { path?: string }[] }[]} */
  const items = input.messages ?? [input];
  const paths = new Set(items.flatMap(({ attachments = [] }) => attachments.flatMap(({ path }) => path ?? [])));
  // The host opens no file for a guest.
  const files = [...paths].map((path) => ({ path, bytes: readFileSync(path) }));
  try {
    return JSON.parse(send(JSON.stringify(input), files));
  } catch (error) {
    // oxlint-disable-next-line preserve-caught-error -- It is only the bindings' wrapper of this text.
    throw new Error(/** @type {{ payload: string }} */ (error).payload);
  }
};
