// What jco's `node:fs` runs on: `wasi:filesystem` in a call, and the package's files during the build.

import { createWasiFsHost } from "@bytecodealliance/jco-std/wasi/0.2.x/node/26.x.x/vfs/impl/wasi-filesystem";
import * as preopens from "wasi:filesystem/preopens@0.2.12";
import { askBuilder, isBuilding, refuseWhileBuilding } from "../builder.js";
import { initialCwd } from "./environment.js";

/** @type {Record<string, string>} */
const MEANINGS = {
  EACCES: "permission denied",
  EEXIST: "file already exists",
  EISDIR: "illegal operation on a directory",
  ENOENT: "no such file or directory",
  ENOSPC: "no space left on device",
  ENOTDIR: "not a directory",
  ENOTEMPTY: "directory not empty",
  EPERM: "operation not permitted",
};

/** @type {Record<string, (...values: any[]) => unknown>} */
const wasi = createWasiFsHost(preopens, initialCwd);

/** @type {(value: any) => string | undefined} jco gives a path as a variant, or as a variant within one. */
function pathOf(value) {
  if (value?.tag === "path") return pathOf(value.val);
  if (value?.tag === "file-url") return decodeURIComponent(new URL(value.val).pathname);
  return value?.tag === "text" ? value.val : undefined;
}

/** @type {(code: string, syscall: string, path?: string) => Error} */
function systemError(code, syscall, path) {
  const message = `${code}: ${MEANINGS[code] ?? "the operation failed"}, ${syscall}${path === undefined ? "" : ` '${path}'`}`;
  return Object.assign(new Error(message), { code, syscall, path });
}

/** @type {(operation: string, path?: string) => unknown} */
function fromPackage(operation, path) {
  if (operation !== "readFile" && operation !== "exists") refuseWhileBuilding(`fs.${operation}`);
  const { base64, refusal } = askBuilder("packageFile", path);
  if (refusal) throw new Error(refusal);
  if (operation === "exists") return base64 !== undefined;
  if (base64 === undefined) throw systemError("ENOENT", "open", path);
  return /** @type {any} */ (Uint8Array).fromBase64(base64);
}

/** @type {(operation: string, values: unknown[]) => unknown} */
function perform(operation, values) {
  if (isBuilding) return fromPackage(operation, pathOf(values[0]));
  try {
    return wasi[operation](...values);
  } catch (/** @type {any} */ error) {
    if (!/^E[A-Z]+$/.test(error?.code)) throw error;
    // As in Node, which says no more of a path that it may not see.
    if (operation === "exists") return false;
    throw systemError(error.code, operation.endsWith("File") ? "open" : operation, pathOf(values[0]));
  }
}

export default Object.fromEntries(Object.keys(wasi).map((operation) => [operation, (/** @type {unknown[]} */ ...values) => perform(operation, values)]));
