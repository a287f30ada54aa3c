// Loads the bundle in the engine, and gives the memory that results.
//
// ComponentizeJS does this with Wizer, which leaves the time, random bytes and the machine's paths
// in that memory, and first compiles the whole engine. Here the engine sees only what it is handed.

import { runInNewContext } from "node:vm";
import { ConsoleStdout, File, OpenFile, PreopenDirectory, WASI, WASIProcExit } from "@bjorn3/browser_wasi_shim";
import { BINDINGS, BUNDLE, withSourceLocations } from "../src/locations.js";
import { REHEARSAL } from "../src/rehearsal.js";
import { Problem } from "./problem.mjs";

/** @import { Engine } from "./engine.mjs" */
/** @typedef {Record<string, (detail: any) => unknown>} Answers */

/** A Node entry has as long to load. */
const PATIENCE_SECONDS = 15;
/** Calls before the snapshot, so that what the engine sets up on first use is not set up for every real call. */
const REHEARSALS = 2;
const SUCCESS = 0;
/** Replaces the generated function of this name, which measures a string one character at a time. */
const QUICK_STRINGS = `
function _utf8AllocateAndEncode(text, realloc, memory) {
  const bytes = TEXT_ENCODER_UTF8.encode(text);
  const len = bytes.length;
  if (len === 0) return { ptr: 1, len };
  const ptr = realloc(0, 0, 1, len);
  new Uint8Array(memory.buffer, ptr, len).set(bytes);
  return { ptr, len };
}`;

/** @type {(engine: Engine) => string[]} The engine learns the signatures of its bindings from these. */
function variables({ exports, imports }) {
  return [
    "DEBUG=",
    "FEATURE_CLOCKS=1",
    `SOURCE_NAME=${BUNDLE}`,
    `EXPORT_CNT=${exports.length}`,
    `IMPORT_CNT=${imports.length}`,
    ...exports.flatMap(([name, { params, paramptr, ret = "", retptr, retsize }], index) => [
      `EXPORT${index}_NAME=${name}`,
      `EXPORT${index}_ARGS=${paramptr ? "*" : ""}${params.join(",")}`,
      `EXPORT${index}_RET=${retptr ? "*" : ""}${ret}`,
      `EXPORT${index}_RETSIZE=${retsize}`,
    ]),
    ...imports.flatMap(([, name, count], index) => [`IMPORT${index}_NAME=${name}`, `IMPORT${index}_ARGCNT=${count}`]),
  ];
}

/** @type {(report: string) => string} The engine's report says each thing twice. This leaves the error, and then its places. */
function withoutRepeats(report) {
  const [, place, error] = /^(bundle\.js:\d+:\d+) (.*)$/m.exec(report) ?? [];
  return error ? `${error}\n${report.split("Stack:\n")[1] ?? place}` : report;
}

/** @type {(text: string) => unknown} */
const fileOf = (text) => new File(Buffer.from(text));

/** @type {(engine: Engine, bundle: import("./bundle.mjs").Bundle, answers: Answers) => Uint8Array} */
export function load(engine, { code, sourceMap }, answers) {
  let errors = "";
  const wasi = new WASI(
    [],
    variables(engine),
    [
      new OpenFile(fileOf(`--initializer-script-path ${BINDINGS} ${BUNDLE}`)),
      new ConsoleStdout(() => {}),
      new ConsoleStdout((/** @type {Uint8Array} */ bytes) => (errors += Buffer.from(bytes))),
      new PreopenDirectory("/", new Map([[BINDINGS, fileOf(engine.jsBindings + QUICK_STRINGS)], [BUNDLE, fileOf(code)]])),
    ],
    { debug: false },
  );
  const memory = () => Buffer.from(wasi.inst.exports.memory.buffer);
  /** @type {(text: string) => [at: number, length: number]} The engine frees it. */
  function place(text) {
    const at = wasi.inst.exports.cabi_realloc(0, 0, 1, Buffer.byteLength(text));
    return [at, memory().write(text, at)];
  }
  let answer = "";
  let draws = 0n;

  /** @type {Record<string, Record<string, Function>>} */
  const provided = {
    wasi_snapshot_preview1: {
      ...wasi.wasiImport,
      // The engine takes a time of zero for none.
      clock_time_get(/** @type {number} */ _clock, /** @type {bigint} */ _precision, /** @type {number} */ at) {
        memory().writeBigUInt64LE(1000n, at);
        return SUCCESS;
      },
      // `crypto` and `Math.random` do not draw on these.
      random_get(/** @type {number} */ at, /** @type {number} */ length) {
        memory().fill("plugpen", at, at + length);
        return SUCCESS;
      },
    },
    // Libraries make ids with `Math.random` as they load. In a call it asks the host each time.
    "wasi:random/random@0.2.10": { "get-random-u64": () => BigInt.asIntN(64, ++draws * 0x9e3779b97f4a7c15n) },
    "plugpen:plugin/context@0.1.0": {
      log(/** @type {number} */ _level, /** @type {number} */ at, /** @type {number} */ length) {
        const { question, detail } = JSON.parse(memory().toString("utf8", at, at + length));
        answer = JSON.stringify({ answer: answers[question](detail) });
      },
      settings(/** @type {number} */ result) {
        const [at, length] = place(answer);
        memory().writeUInt32LE(at, result);
        memory().writeUInt32LE(length, result + 4);
      },
    },
  };

  const { Instance, Module, RuntimeError } = /** @type {any} */ (globalThis).WebAssembly;
  const compiled = new Module(engine.wasm);
  for (const { module, name } of Module.imports(compiled)) {
    (provided[module] ??= {})[name] ??= () => {
      throw new Problem(`the entry uses ${module} as it loads, which is during the build; move that into a tool or a hook`);
    };
  }
  const instance = new Instance(compiled, provided);
  try {
    wasi.initialize(instance);
    runInNewContext("start()", { start: instance.exports["componentize.wizer"] }, { timeout: PATIENCE_SECONDS * 1000 });
  } catch (/** @type {any} */ error) {
    if (error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
      throw new Problem(`the entry did not load in ${PATIENCE_SECONDS} s; move long work into a tool`);
    }
    if (!(error instanceof WASIProcExit || error instanceof RuntimeError)) throw error;
    throw new Problem(`the entry failed to load:\n${withSourceLocations(sourceMap, withoutRepeats(errors)).trim() || error.message}`);
  }
  for (const name of ["tools@0.1.0#call", "hooks@0.1.0#run"]) {
    const [call, finish] = ["", "cabi_post_"].map((prefix) => instance.exports[`${prefix}plugpen:plugin/${name}`]);
    for (let left = call ? REHEARSALS : 0; left > 0; left--) finish(call(...place(REHEARSAL), ...place('{"text": "text"}')));
  }
  return memory();
}
