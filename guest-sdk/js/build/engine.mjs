// Fits ComponentizeJS's engine to a plugin's world, and wraps its snapshot as a component.

import { throws } from "node:assert";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { componentNew, preview1AdapterReactorPath } from "@bytecodealliance/jco";
import { _setPreopens } from "@bytecodealliance/preview2-shim/filesystem";
import { SDK, toolchainFile, toolchainModule } from "./packages.mjs";

/**
 * @typedef {{ imports: string[], exports: string[], hasHttp: boolean }} World
 * @typedef {{ params: string[], ret?: string, retptr: boolean, retsize: number, paramptr: boolean }} Signature
 * @typedef {{ wasm: Uint8Array<ArrayBuffer>, jsBindings: string, exports: [string, Signature][], imports: [string, string, number][] }} Engine
 */

const SPLICER_HEAP_BYTES = 448 << 20;

const { splicer } = await toolchainModule("componentize-js/lib/spidermonkey-embedding-splicer.js");

// The splicer is itself WebAssembly, and this folder is all that it sees.
const witFolder = mkdtempSync(join(tmpdir(), "plugpen-wit-"));
process.on("exit", () => rmSync(witFolder, { recursive: true }));
cpSync(toolchainFile("jco/lib/wit/builtin/0.2.12"), join(witFolder, "deps"), { recursive: true });
cpSync(join(SDK, "wit/plugin.wit"), join(witFolder, "deps/plugpen/plugin.wit"));
_setPreopens({ "/": witFolder });

// Its memory would grow in thousands of steps, at each of which V8 collects garbage. A large argument
// that it rejects and frees makes that one step, which halves the time of a build.
throws(() => splicer.stubWasi(new Uint8Array(SPLICER_HEAP_BYTES), [], "", undefined, undefined));

/**
 * Calls one of the splicer's functions, all of which take a module and a world.
 * @type {(step: Function, wasm: Uint8Array, world: World) => any}
 */
function splice(step, wasm, { imports, exports, hasHttp }) {
  const items = [...imports.map((name) => `import ${name};`), ...exports.map((name) => `export plugpen:plugin/${name}@0.1.0;`)];
  writeFileSync(join(witFolder, "world.wit"), `package plugpen:guest;\nworld guest {\n${items.join("\n")}\n}\n`);
  return step(wasm, ["stdio", "random", "clocks", ...(hasHttp ? ["http"] : [])], undefined, "/", "guest", false);
}

/** The engine has no option for its limit of 32 MiB of objects. Without that limit, the manifest's `memoryMiB` decides. */
function readEngineWithoutHeapLimit() {
  const wasm = readFileSync(toolchainFile("componentize-js/lib/starlingmonkey_embedding.wasm"));
  // The instructions that store 2²⁵ in SpiderMonkey's `gcMaxBytes`, and the same with 2³² − 1.
  const [limited, unlimited] = ["4190126a4180808010360200", "4190126a41ffffff7f360200"];
  wasm.write(unlimited, wasm.indexOf(limited, 0, "hex"), "hex");
  return wasm;
}

/** @type {(world: World) => Engine} */
export const engineFor = (world) => splice(splicer.spliceBindings, readEngineWithoutHeapLimit(), world);

/** @type {(snapshot: Uint8Array, world: World) => Promise<Uint8Array>} What the world does not need is stubbed out. */
export const toComponent = (snapshot, world) =>
  componentNew(splice(splicer.stubWasi, snapshot, world), [["wasi_snapshot_preview1", readFileSync(preview1AdapterReactorPath())]]);
