// What jco's `node:fs` runs on: `wasi:filesystem` in a call, and the package's files during the build.

import { dirname, resolve } from "node:path";
import { createWasiFsHost } from "@bytecodealliance/jco-std/wasi/0.2.x/node/26.x.x/vfs/impl/wasi-filesystem";
import * as preopens from "wasi:filesystem/preopens@0.2.12";
import { Descriptor } from "wasi:filesystem/types@0.2.12";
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
const R_OK = 4;
/** The host limits the size of any one value that it is handed. */
const MAX_WRITE_BYTES = 512 << 10;

const { write } = Descriptor.prototype;
Descriptor.prototype.write = function (/** @type {Uint8Array} */ bytes, /** @type {bigint} */ offset) {
  let written = 0;
  while (written < bytes.length) {
    written += Number(write.call(this, bytes.subarray(written, written + MAX_WRITE_BYTES), offset + BigInt(written)));
  }
  return BigInt(written);
};

/** @type {Record<string, (...values: any[]) => any>} */
const stock = createWasiFsHost(preopens, initialCwd);

/**
 * Gives the first folder that it made. jco starts at the root, where the plugin would be refused.
 * @type {(path: string) => string | undefined}
 */
function makeFolders(path) {
  const folder = { tag: "text", val: path };
  try {
    stock.mkdir(folder, {});
    return path;
  } catch (/** @type {any} */ error) {
    if (error.code === "EEXIST" && stock.stat(folder, {})?.fileType === "directory") return undefined;
    if (error.code !== "ENOENT") throw error;
    const first = makeFolders(dirname(path));
    stock.mkdir(folder, {});
    return first ?? path;
  }
}

/** @type {typeof stock} */
const wasi = {
  ...stock,
  access: (path, mode) => stock.access(path, mode & ~R_OK),
  mkdir: (path, options) => (options.recursive ? makeFolders(resolve(pathOf(path) ?? "")) : stock.mkdir(path, options)),
};

/** @type {(value: any) => string | undefined} jco gives a path as a variant, or as a variant within one. */
function pathOf(value) {
  if (value?.tag === "path") return pathOf(value.val);
  if (value?.tag === "file-url") return decodeURIComponent(new URL(value.val).pathname);
  if (value?.tag === "bytes") return new TextDecoder().decode(value.val);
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

export default Object.fromEntries(
  Object.keys(wasi).map((operation) => [operation, (/** @type {unknown[]} */ ...values) => perform(operation, values)]),
);
