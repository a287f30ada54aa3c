import { readFile, readdir, stat } from "node:fs/promises";
import { join, relative } from "node:path";

/**
 * @typedef {object} Context
 * @property {{ markers?: string }} settings
 * @property {string} workspaceRoot
 * @property {AbortSignal} signal
 * @property {(update: { kind: "status", text: string }) => void} progress
 */

const MAX_FILE_BYTES = 8 << 20;
const SKIPPED = new Set(["node_modules", "target"]);

const manifest = JSON.parse(await readFile(new URL("kimi.plugin.json", import.meta.url), "utf8"));
const { tools, settings } = manifest["x-kiki"];

/**
 * Hidden entries and links are left out, as they may hold or lead to secrets.
 * @param {string} folder
 * @returns {AsyncGenerator<string>}
 */
async function* filesIn(folder) {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith(".") || SKIPPED.has(entry.name)) continue;
    if (entry.isDirectory()) yield* filesIn(join(folder, entry.name));
    else if (entry.isFile()) yield join(folder, entry.name);
  }
}

/** @type {(args: { path: string }, context: Context) => Promise<{ output: string }>} */
async function scan({ path }, context) {
  /** @type {string} An entry gets only what the user saved, and never a default. */
  const listed = context.settings.markers ?? settings.schema.properties.markers.default;
  const markers = new Set(listed.split(/[\s,]+/).filter(Boolean));
  const found = [];
  for await (const file of (await stat(path)).isDirectory() ? filesIn(path) : [path]) {
    context.signal.throwIfAborted();
    const name = relative(context.workspaceRoot, file);
    context.progress({ kind: "status", text: name });
    if ((await stat(file)).size > MAX_FILE_BYTES) {
      found.push(`${name}: not read, as it is over ${MAX_FILE_BYTES >> 20} MiB`);
      continue;
    }
    const text = await readFile(file, "utf8");
    for (const [index, line] of text.includes("\0") ? [] : text.split("\n").entries()) {
      const words = line.split(/[^\p{L}\p{N}_]+/u);
      if (words.some((word) => markers.has(word))) found.push(`${name}:${index + 1}: ${line.trim()}`);
    }
  }
  return { output: found.join("\n") || "Nothing is marked." };
}

/** @param {{ registerTool: (definition: object, execute: typeof scan) => void }} api */
export function register(api) {
  api.registerTool(tools[0], scan);
}
