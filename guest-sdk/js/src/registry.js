// The `api` that an entry's `register` gets, and what it has collected.

import { REHEARSAL } from "./rehearsal.js";

/** @import { Api, Execute, Hook, HookDefinition, SettingsDefinition, ToolDefinition } from "./index.js" */

/** @type {Map<string, { definition: ToolDefinition, implementation: Execute<any> }>} */
export const tools = new Map();
/** @type {Map<string, { definition: HookDefinition, implementation: Hook<any> }>} */
export const hooks = new Map();
/** @type {SettingsDefinition | undefined} */
let settings;

/** @type {(all: Map<string, unknown>, kind: string, name: unknown, definition: object, implementation: unknown) => void} */
function add(all, kind, name, definition, implementation) {
  if (typeof name !== "string") throw new TypeError(`a ${kind}'s definition needs ${kind === "hook" ? "an `event`" : "a `name`"}`);
  if (typeof implementation !== "function") throw new TypeError(`the ${kind} "${name}" needs a function after its definition`);
  if (all.has(name)) throw new Error(`the ${kind} "${name}" is registered twice; give each a \`name\` of its own`);
  all.set(name, { definition, implementation });
}

/** @type {(what: string) => () => never} */
const rustOnly = (what) => () => {
  throw new Error(`${what} are Rust only for now; use \`plugpen new --language rust\`, or keep this a Node plugin without a component`);
};

/** @type {Api & Record<string, unknown>} */
export const api = {
  registerTool: (definition, execute) => add(tools, "tool", definition?.name, definition, execute),
  registerHook: (definition, run) => add(hooks, "hook", definition?.name ?? definition?.event, definition, run),
  registerSettings(definition) {
    if (settings) throw new Error("settings are registered twice; put them all in one schema");
    settings = definition;
  },
  registerImAdapter: rustOnly("sandboxed IM adapters"),
  registerSessionSource: rustOnly("sandboxed session sources"),
  registerMediaProvider: rustOnly("sandboxed media providers"),
};

export function definitions() {
  const [toolList, hookList] = [tools, hooks].map((all) => [...all.values()].map(({ definition }) => definition));
  return { tools: toolList, hooks: hookList, settings };
}

export function addRehearsal() {
  api.registerTool({ name: REHEARSAL, description: "" }, async ({ text }) => ({ output: text }));
  api.registerHook({ name: REHEARSAL, event: "Stop" }, () => ({ block: REHEARSAL }));
}

/** @type {<Registered>(all: Map<string, Registered>, name: string) => Registered} */
export function find(all, name) {
  const registered = all.get(name);
  if (!registered) throw new Error(`the component has nothing called "${name}", so its manifest is out of date; run \`plugpen build\``);
  return registered;
}
