import { readFile, readdir, stat } from "node:fs/promises";
import { join, relative } from "node:path";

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

/** @type {import("plugpen").Execute<{ path: string }>} */
async function scan({ path }, context) {
  /** @type {string} A Node entry gets only what the user saved, and never a default. */
  const listed = context.settings.markers ?? settings.schema.properties.markers.default;
  const markers = listed.split(/[\s,]+/).filter(Boolean);
  /** @type {(text: string) => boolean} Far quicker than splitting it into words. */
  const mayBeMarked = (text) => markers.some((marker) => text.includes(marker));
  const found = [];
  for await (const file of (await stat(path)).isDirectory() ? filesIn(path) : [path]) {
    context.signal.throwIfAborted();
    const name = relative(context.workspaceRoot ?? ".", file);
    context.progress({ kind: "status", text: name });
    if ((await stat(file)).size > MAX_FILE_BYTES) {
      found.push(`${name}: not read, as it is over ${MAX_FILE_BYTES >> 20} MiB`);
      continue;
    }
    const text = await readFile(file, "utf8");
    if (text.includes("\0") || !mayBeMarked(text)) continue;
    for (const [index, line] of text.split("\n").entries()) {
      if (!mayBeMarked(line)) continue;
      const words = line.split(/[^\p{L}\p{N}_]+/u);
      if (words.some((word) => markers.includes(word))) found.push(`${name}:${index + 1}: ${line.trim()}`);
    }
  }
  return { output: found.join("\n") || "Nothing is marked." };
}

/** @param {import("plugpen").Api} api */
export function register(api) {
  api.registerTool(tools[0], scan);
}
