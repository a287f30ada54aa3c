// Joins the entry, its dependencies and the SDK into the one module that the engine loads.

import { posix, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { decode } from "@jridgewell/sourcemap-codec";
import { rolldown } from "rolldown";
import { transformSync } from "rolldown/utils";
import { PACKAGE } from "../src/folders.js";
import { importsPlugin, isInternal, WIT_INTERFACE } from "./imports.mjs";
import { guestFile, toolchainModule } from "./packages.mjs";
import { Problem } from "./problem.mjs";
import { projectPath } from "./project.mjs";

/** @typedef {{ code: string, imports: string[], files: string[], authorsCode: string, sourceMap: import("../src/locations.js").SourceMap }} Bundle */

const { nodeBuiltinPlugin } = await toolchainModule("jco/dist/node-builtins/index.js");
const { rewriteUnicodePropertyEscapes } = await toolchainModule("jco/dist/engine-compat.js");

const MAIN = "\0main";
const JCO_PREFIX = "\\0jco-node-builtin:";
const TIMERS = ["clearImmediate", "clearInterval", "clearTimeout", "setImmediate", "setInterval", "setTimeout"];
/** Node's globals, each of which is bundled only if it is used. */
const GLOBALS = {
  Buffer: ["node:buffer", "Buffer"],
  process: ["node:process", "default"],
  ...Object.fromEntries(TIMERS.map((name) => [name, ["node:timers", name]])),
};

/** @type {(entry: string, parts: string[]) => object} The parts load first, as the entry may use what they set up. */
function mainPlugin(entry, parts) {
  const code = [
    ...["globals.js", ...parts].map((part) => `import ${JSON.stringify(guestFile(part))};`),
    `import { load } from ${JSON.stringify(guestFile("plugin.js"))};`,
    `import * as entry from ${JSON.stringify(entry)};`,
    // The whole namespace of an index.js would be named after the project's folder, and change the bytes.
    "export const { tools, hooks } = await load(entry.register);",
  ].join("\n");
  /** @type {(answer: string) => (id: string) => string | null} */
  const forMain = (answer) => (id) => (id === MAIN ? answer : null);
  return { name: "main", resolveId: forMain(MAIN), load: forMain(code) };
}

/** The engine has no `\p{…}`. What replaces one stays on its line, so the source map still holds. */
const unicodePlugin = {
  name: "unicode-properties",
  /** @type {(code: string, id: string) => object | undefined} */
  transform(code, id) {
    const rewritten = rewriteUnicodePropertyEscapes(code, id);
    return rewritten && { code: rewritten, map: null };
  },
};

/** Tells each module where it is in the installed package, and not on the author's machine. */
const ownPathPlugin = {
  name: "own-path",
  /** @type {(code: string, id: string) => object | undefined} */
  transform(code, id) {
    if (isInternal(id) || !/\.[cm]?[jt]sx?$/.test(id) || !/import\.meta|__dirname|__filename/.test(code)) return undefined;
    const path = posix.join(PACKAGE, projectPath(id));
    const [file, folder, url] = [path, posix.dirname(path), `file://${encodeURI(path)}`].map((text) => JSON.stringify(text));
    const define = { "import.meta.url": url, "import.meta.filename": file, "import.meta.dirname": folder, __filename: file, __dirname: folder };
    const defined = transformSync(id, code, { define, sourcemap: true });
    // The bundler reports a syntax error, with the source around it.
    return defined.errors.length ? undefined : { code: defined.code, map: defined.map };
  },
};

/** @type {(map: { sources: string[], mappings: string }) => Bundle["sourceMap"]} */
function authorsPart({ sources, mappings }) {
  const isAuthors = sources.map((source) => !source.includes("\0") && !isInternal(resolve(source)));
  const files = sources.filter((_, index) => isAuthors[index]);
  const indexes = sources.map((source) => files.indexOf(source));
  /** @type {number[][][]} */
  const lines = decode(mappings);
  return {
    files,
    lines: lines.map((segments) => {
      const kept = segments.filter(([, source]) => isAuthors[source]);
      return kept.length ? JSON.stringify(kept.map(([start, source, line, column]) => [start, indexes[source], line, column])) : "";
    }),
  };
}

/** @type {(entry: string, parts: string[]) => Promise<Bundle>} `parts` are optional files of the SDK. */
export async function bundle(entry, parts) {
  /** @type {string[]} */
  const problems = [];
  const build = await rolldown({
    input: MAIN,
    // A package's build for browsers is the one that needs least of Node.
    platform: "browser",
    resolve: { conditionNames: ["worker", "browser", "module", "default"] },
    transform: { target: "esnext", inject: GLOBALS, define: { "process.env.NODE_ENV": '"production"' } },
    experimental: { attachDebugInfo: "none" },
    logLevel: "silent",
    plugins: [mainPlugin(entry, parts), importsPlugin(problems), nodeBuiltinPlugin(), ownPathPlugin, unicodePlugin],
  });
  const generated = await build
    .generate({ dir: ".", codeSplitting: false, comments: false, minify: false, sourcemap: "hidden", sourcemapExcludeSources: true })
    .catch((/** @type {Error & { errors?: Error[] }} */ failure) => {
      problems.push(...(failure.errors ?? [failure]).map(({ message }) => stripVTControlCharacters(message).replace(JCO_PREFIX, "").trimEnd()));
    });
  await build.close();
  if (problems.length) throw new Problem([...new Set(problems)].join("\n"));
  const [{ code, imports, modules, map }] = generated.output;
  const authorsCode = Object.entries(modules).flatMap(([id, module]) => (isInternal(id) ? [] : module.code)).join("\n");
  const files = Object.keys(modules).filter((id) => !isInternal(id));
  return { code, imports: imports.filter((/** @type {string} */ name) => WIT_INTERFACE.test(name)), files, authorsCode, sourceMap: authorsPart(map) };
}
