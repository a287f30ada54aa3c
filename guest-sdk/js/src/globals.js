// Brings the engine's globals in line with Node's, before the entry loads.

// oxlint-disable-next-line import/no-unassigned-import -- It mends the engine's AbortSignal in place.
import "@bytecodealliance/jco-std/wasi/0.2.x/node/24.x.x/abort-globals";
import { isBuilding, refuseWhileBuilding } from "./builder.js";
import { located, withStack } from "./errors.js";
import { fail } from "./running.js";

/** @type {Record<string, any>} */
const globals = globalThis;

globals.global = globalThis;

// A plugin that fetches gets the real one from fetch.js. For any other, the engine's would trap.
export const engineFetch = globalThis.fetch;
globals.fetch = async () => {
  throw new TypeError("this component was built without HTTP, as its code never names `fetch`; call `fetch` by that name");
};

for (const level of ["debug", "error", "info", "log", "warn"]) {
  const print = globals.console[level];
  globals.console[level] = (/** @type {unknown[]} */ ...values) =>
    print(...values.map((value) => (value instanceof Error ? withStack(value) : typeof value === "string" ? located(value) : value)));
}

/** @type {(callback: (...values: unknown[]) => void) => (...values: unknown[]) => void} */
function failingTheCall(callback) {
  return (...values) => {
    try {
      callback(...values);
    } catch (error) {
      if (isBuilding) throw error;
      fail(error);
    }
  };
}

const { queueMicrotask } = globals;
globals.queueMicrotask = (/** @type {() => void} */ callback) => queueMicrotask(failingTheCall(callback));

for (const name of ["setInterval", "setTimeout"]) {
  const schedule = globals[name];
  globals[name] = (/** @type {() => void} */ callback, /** @type {unknown[]} */ ...rest) => {
    refuseWhileBuilding(name);
    const id = schedule(failingTheCall(callback), ...rest);
    // No timer outlives its call, so `ref` and `unref` have nothing to change.
    return { valueOf: () => id, ref() {}, unref() {} };
  };
}

globals.ReadableStream.prototype[Symbol.asyncIterator] = async function* () {
  const reader = this.getReader();
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    await reader.cancel();
  }
};

// What these gave during the build would be the same in every call, for every user.
for (const name of ["getRandomValues", "randomUUID"]) {
  const draw = globals.crypto[name].bind(globals.crypto);
  globals.crypto[name] = (/** @type {unknown[]} */ ...values) => {
    refuseWhileBuilding(`crypto.${name}`);
    return draw(...values);
  };
}
