// Runs a hook, and turns its answer into the host's verdict.

import { context } from "./context.js";
import { find, hooks } from "./registry.js";
import { run } from "./running.js";

/** @typedef {{ tag: "proceed" } | { tag: "block" | "add-context", val: string }} Verdict */

/** @type {(answer: any) => Verdict} */
function verdict(answer) {
  if (answer === undefined || answer === null) return { tag: "proceed" };
  if (typeof answer.block === "string") return { tag: "block", val: answer.block };
  if (typeof answer.addContext === "string") return { tag: "add-context", val: answer.addContext };
  throw new TypeError('a hook must return {block: "reason"}, {addContext: "text"} or nothing');
}

/** @type {(name: string, json: string) => Promise<import("./running.js").Outcome<Verdict>>} */
export function runHook(name, json) {
  return run(async () => ({ tag: "ok", val: verdict(await find(hooks, name).implementation(JSON.parse(json), context)) }));
}
