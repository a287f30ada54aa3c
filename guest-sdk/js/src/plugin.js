// Registers an entry's contributions during the build, and makes the component's exports of them.

import { askBuilder, finishBuilding } from "./builder.js";
import { withStack } from "./errors.js";
import { runHook } from "./hooks.js";
import { addRehearsal, api, definitions } from "./registry.js";
import { callTool } from "./tools.js";

/** @param {(api: import("./index.js").Api) => unknown} [register] */
export async function load(register) {
  try {
    if (typeof register !== "function") throw new TypeError("the entry has no `register`; write `export function register(api)`");
    await register(api);
  } catch (error) {
    askBuilder("failed", withStack(error));
  }
  const { tools, hooks, settings } = askBuilder("registered", definitions());
  addRehearsal();
  finishBuilding();
  return {
    tools: { describe: () => JSON.stringify({ tools, settings }), call: callTool },
    hooks: { describe: () => JSON.stringify({ hooks, settings }), run: runHook },
  };
}
