// As much of `process` as libraries look at. A sandbox has no variables, arguments or signals.

import { initialCwd } from "./environment.js";

/** @type {(level: "log" | "error") => { isTTY: false, write(text: unknown): boolean }} */
const printer = (level) => ({
  isTTY: false,
  write(text) {
    console[level](String(text).replace(/\n$/, ""));
    return true;
  },
});

export const cwd = initialCwd;
/** @type {Record<string, string | undefined>} */
export const env = {};
/** @type {string[]} */
export const argv = [];
export const platform = "wasi";
export const arch = "wasm32";
export const version = "";
export const versions = {};
export const stdout = printer("log");
export const stderr = printer("error");

/** @type {(warning: unknown) => void} */
export const emitWarning = (warning) => console.warn(warning);

/** @type {(callback: (...values: unknown[]) => void, ...values: unknown[]) => void} */
export const nextTick = (callback, ...values) => queueMicrotask(() => callback(...values));

export default { arch, argv, cwd, emitWarning, env, nextTick, platform, stderr, stdout, version, versions };
