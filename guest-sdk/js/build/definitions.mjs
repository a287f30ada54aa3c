// Checks what the entry registered against what the manifest tells Kiki, so that both hosts offer the same.

import { isDeepStrictEqual } from "node:util";
import { Problem } from "./problem.mjs";

/** @typedef {{ tools: Record<string, any>[], hooks: object[], settings?: object }} Definitions */

/** What Kiki fills in, so that spelling it out makes no difference. */
const TOOL_DEFAULTS = { schemaVersion: 1, accesses: [{ kind: "all" }], disclosure: "deferred" };

/** @type {(inCode: any, declared: any, path: string) => string | undefined} */
function difference(inCode, declared, path) {
  if (isDeepStrictEqual(inCode, declared)) return undefined;
  if (inCode instanceof Object && declared instanceof Object) {
    for (const key of Object.keys({ ...inCode, ...declared })) {
      const found = difference(inCode[key], declared[key], path ? `${path}.${key}` : key);
      if (found) return found;
    }
  }
  return `${path} is ${JSON.stringify(inCode) ?? "absent"} in the code, and ${JSON.stringify(declared) ?? "absent"} in the manifest`;
}

/** @type {(inCode: Definitions["tools"], declared: Definitions["tools"]) => Generator<string>} */
function* toolProblems(inCode, declared) {
  for (const { name } of declared) {
    if (!inCode.some((tool) => tool.name === name)) yield `the code does not register "${name}", which is under x-kiki.tools`;
  }
  for (const tool of inCode) {
    const twin = declared.find(({ name }) => name === tool.name);
    const found = twin && difference({ ...TOOL_DEFAULTS, ...tool }, { ...TOOL_DEFAULTS, ...twin }, "");
    if (!twin) yield `the code registers "${tool.name}", which is not under x-kiki.tools`;
    if (found) yield `the tool "${tool.name}" differs from x-kiki.tools: ${found}`;
  }
}

/** @type {(registered: Definitions, kiki: Record<string, any>) => Definitions} Gives what `describe` is to say. */
export function settle({ tools, hooks, settings }, kiki) {
  if (tools.length + hooks.length === 0) {
    throw new Problem("the entry registers nothing; call `api.registerTool` or `api.registerHook` in `register`");
  }
  const problems = Array.isArray(kiki.tools) ? [...toolProblems(tools, kiki.tools)] : [];
  const found = settings && kiki.settings && difference({ schemaVersion: 1, ...settings }, { schemaVersion: 1, ...kiki.settings }, "");
  if (found) problems.push(`the settings differ from x-kiki.settings: ${found}`);
  if (problems.length) throw new Problem(problems.map((problem) => `${problem}; change the code or the manifest so that they agree`).join("\n"));
  return { tools, hooks, settings: settings ?? kiki.settings };
}
