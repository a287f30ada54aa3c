// Reads the author's project, which is the current folder.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, posix, relative, resolve, sep } from "node:path";
import { PACKAGE } from "../src/folders.js";
import { Problem } from "./problem.mjs";

/** @typedef {{ entry: string, kiki: Record<string, any>, sendsMessages: boolean }} Project */

const MANIFESTS = ["kimi.plugin.json", ".kimi-plugin/plugin.json", ".claude-plugin/plugin.json"];

/** @type {(file: string) => string} With forward slashes, so that every system builds the same bytes. */
export const projectPath = (file) => relative(".", file).replaceAll(sep, "/");

/** @type {(file: string) => boolean} */
const isFile = (file) => existsSync(file) && statSync(file).isFile();

/** @type {(...candidates: string[]) => Record<string, any>} */
function readJson(...candidates) {
  const file = candidates.find(isFile);
  try {
    return (file && JSON.parse(new TextDecoder().decode(readFileSync(file)))) ?? {};
  } catch (error) {
    throw new Problem(`${file} is not valid JSON: ${/** @type {Error} */ (error).message}`);
  }
}

/** @returns {Project} */
export function readProject() {
  const manifest = readJson(...MANIFESTS);
  const kiki = manifest["x-kiki"] ?? {};
  const entry = readJson("package.json").main ?? kiki.entry;
  if (typeof entry !== "string") throw new Problem('the plugin has no entry; name the module that exports `register` as "main" in package.json');
  if (!isFile(entry)) throw new Problem(`the entry ${entry} is not a file; correct "main" in package.json`);
  if (kiki.activation) {
    throw new Problem("an App cannot be sandboxed, as each call has a fresh instance; remove x-kiki.activation, or keep this a Node plugin");
  }
  return { entry: realpathSync(entry), kiki, sendsMessages: manifest["x-plugpen"]?.permissions?.messages === true };
}

/** @type {Set<string>} */
export const packageFilesRead = new Set();

/**
 * A file that the entry reads as it loads. Its content ends up in the component, so secrets must not.
 * @type {(guestPath: string) => { base64?: string, refusal?: string }}
 */
export function packageFile(guestPath) {
  const file = resolve(posix.relative(PACKAGE, posix.resolve(PACKAGE, guestPath)));
  packageFilesRead.add(file);
  if (!isFile(file)) return {};
  const path = projectPath(realpathSync(file));
  const isHidden = isAbsolute(path) || path.split("/").some((name) => name.startsWith("."));
  if (isHidden && !MANIFESTS.includes(path)) {
    return { refusal: `${guestPath} is hidden or outside the package, so it cannot be built into the component; read it in a tool, or use a setting` };
  }
  return { base64: readFileSync(file, "base64") };
}
