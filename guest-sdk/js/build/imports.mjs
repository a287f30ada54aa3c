// Decides what each import is in the sandbox, and refuses those that it cannot have.

import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { guestFile, SDK } from "./packages.mjs";
import { projectPath } from "./project.mjs";

export const WIT_INTERFACE = /^(wasi|plugpen):/;

/** jco has these, and they need nothing but WASI. */
const FROM_JCO = new Set(
  `assert assert/strict async_hooks buffer crypto diagnostics_channel events fs fs/promises module path path/posix path/win32
  perf_hooks querystring readline readline/promises stream stream/consumers stream/promises string_decoder timers timers/promises
  util util/types`.split(/\s+/),
);

/** @type {(name: string) => string} */
const fromUnenv = (name) => fileURLToPath(import.meta.resolve(`unenv/node/${name}`));

/** @type {Record<string, string>} */
const REPLACED = {
  "node:buffer": guestFile("node/buffer.js"),
  "node:os": fromUnenv("os"),
  "node:process": guestFile("node/process.js"),
  "node:tty": fromUnenv("tty"),
  // jco's would replace the engine's URL with half a megabyte of JavaScript.
  "node:url": fromUnenv("url"),
  "@bytecodealliance/jco-std/wasi/0.2.x/node/24.x.x/fs/host-imports": guestFile("node/files.js"),
};

const STAY = "or keep this a Node plugin without a component";
/** @type {[RegExp, string][]} */
const REFUSALS = [
  [/^node:(child_process|cluster|worker_threads)$/, `a sandboxed plugin starts no processes or threads; do the work in JavaScript, ${STAY}`],
  [/^node:(net|tls|dgram|dns|https?|http2)\b/, "a sandboxed plugin has no sockets; use `fetch`, and list the origin under x-plugpen.permissions.network"],
  [/^node:zlib$/, "the sandbox has no zlib; use CompressionStream or DecompressionStream"],
  [/^node:/, `the sandbox lacks this part of Node; remove the import, ${STAY}`],
  [/^plugpen$/, "it has only types; use `import type`, or `@import` in a comment"],
  [/\.node$/, "a native addon cannot run in the sandbox; use a package that is written in JavaScript"],
  [/^[a-z][\w-]+:/, "the host offers no such module to JavaScript; use `node:fs`, `fetch` and the call's context"],
  [/^[./]/, "there is no such file; correct the path"],
  [/^/, "it is not installed; add it to package.json and run `npm install`"],
];

/** @type {(file: string, specifier: string) => string} */
function placeOf(file, specifier) {
  const lines = readFileSync(file, "utf8").split("\n");
  const column = (/** @type {string} */ line) => Math.max(line.indexOf(`"${specifier}"`), line.indexOf(`'${specifier}'`));
  const index = lines.findIndex((line) => column(line) >= 0);
  return projectPath(file) + (index < 0 ? "" : `:${index + 1}:${column(lines[index]) + 1}`);
}

/** @type {(id: string) => boolean} Whether a module is the SDK's or the bundler's, and not the author's. */
export const isInternal = (id) => id.startsWith("\0") || id.startsWith(guestFile("")) || id.startsWith(`${SDK}node_modules`);

/** @param {string[]} problems Gets a line for each refused import. */
export function importsPlugin(problems) {
  return {
    name: "imports",
    /** @type {(this: any, specifier: string, importer: string | undefined, options: { kind: string }) => Promise<unknown>} */
    async resolveId(specifier, importer, options) {
      if (importer === undefined || specifier.startsWith("\0")) return null;
      const id = isBuiltin(specifier) ? specifier.replace(/^(node:)?/, "node:") : specifier;
      if (Object.hasOwn(REPLACED, id) && REPLACED[id] !== importer) return REPLACED[id];
      if (isInternal(importer)) {
        if (id.startsWith("wasi:cli/environment") && importer.startsWith("\0")) return guestFile("node/environment.js");
        return WIT_INTERFACE.test(id) ? { id, external: true } : null;
      }
      const isUsable = !isBuiltin(id) || FROM_JCO.has(id.slice("node:".length));
      const found = isUsable && !/^\w{2,}:\/\/|\.node$/.test(id) && (await this.resolve(id, importer, options));
      if (found && !found.external) return found;
      // An installed package may stand in for a part of Node, and a `browser` field may do without one.
      const substitute = id !== specifier && (await this.resolve(specifier, importer, options));
      if (substitute && !substitute.external && !substitute.id.startsWith("\0jco")) return substitute;
      // Packages try for optional ones with `require`, which then throws as it does in Node.
      if (options.kind === "require-call" && !isBuiltin(id) && importer.includes("node_modules")) return null;
      problems.push(`${placeOf(importer, specifier)}: cannot import "${specifier}": ${REFUSALS.find(([names]) => names.test(id))?.[1]}`);
      return { id, external: true };
    },
  };
}
