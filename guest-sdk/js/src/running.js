// Runs one call to its end. Whatever it throws, even in a timer, becomes its error and not a trap.

import { log } from "plugpen:plugin/context@0.1.0";
import { withStack } from "./errors.js";

/** @template Value @typedef {{ tag: "ok", val: Value } | { tag: "err", val: string }} Outcome */

/** @type {(outcome: Outcome<any>) => void} */
let settle;

/** @param {unknown} error */
export function fail(error) {
  log("error", withStack(error));
  // The engine throws these bare words when the host refuses it more.
  const advice = error === "out of memory" ? "; the plugin's manifest can raise x-plugpen.limits.memoryMiB" : "";
  settle({ tag: "err", val: String(error) + advice });
}

/** @type {<Value>(work: () => Promise<Outcome<Value>>) => Promise<Outcome<Value>>} */
export function run(work) {
  return new Promise((resolve) => {
    settle = resolve;
    work().then(resolve, fail);
  });
}
