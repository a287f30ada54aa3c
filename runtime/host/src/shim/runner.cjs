// Gives one of Kiki's Node entries its API, and answers plugpen's requests to it. Given a second
// argument, it takes the module itself for the session source of that name.
//
// Requests arrive on descriptor 3 and answers leave on 4, as JSON-RPC with one message to a line.
// So nothing that the entry prints, or that its children do, can reach the protocol.
"use strict";

const { writeSync } = require("node:fs");
const { Socket } = require("node:net");
const { pathToFileURL } = require("node:url");

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{ id?: number, method?: string, params: Fields, result?: unknown, error?: { message: string } }} Message
 */

const [INPUT, OUTPUT] = [3, 4];
const BRIDGE_PATIENCE_MS = 20_000;
const LINE_FEED = 10;
const MAX_REPLY_BYTES = 16 << 20;
/** The code of an error that the entry threw, and of one that it caused. */
const [THROWN, BROKEN] = [1, 2];
/** The functions that each kind of contribution needs, other than tools. */
const ADAPTERS = {
  sessionSources: ["discover", "probe", "parse"],
  mediaProviders: ["describe", "submit"],
  imAdapters: ["start", "stop"],
};

// An entry may replace these globals.
const { parse, stringify } = JSON;

/** @type {Record<string, Map<string, { definition: Fields, implementation: any }>>} */
const registered = { tools: new Map(), sessionSources: new Map(), mediaProviders: new Map(), imAdapters: new Map() };
/** @type {Map<number, Call>} */
const calls = new Map();
/** @type {Map<number, { resolve: (value: unknown) => void, reject: (error: Error) => void }>} */
const questions = new Map();
let lastQuestion = 0;
/** @type {Fields} */
let entry = {};
/** @type {Promise<void> | undefined} */
let stopping;

/** @param {string} line */
function write(line) {
  const bytes = Buffer.from(`${line}\n`);
  try {
    for (let sent = 0; sent < bytes.length; ) sent += writeSync(OUTPUT, bytes, sent);
  } catch {
    void stop();
  }
}

/** @param {Fields} message */
function send(message) {
  write(stringify({ jsonrpc: "2.0", ...message }));
}

/** @type {(method: string, params: unknown, signal?: AbortSignal) => Promise<unknown>} */
function ask(method, params, signal) {
  const id = ++lastQuestion;
  const cancel = () => {
    send({ method: "notifications/cancelled", params: { requestId: id } });
    questions.get(id)?.reject(signal?.reason);
  };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    questions.set(id, { resolve, reject });
    send({ id, method, params });
    signal?.addEventListener("abort", cancel);
  }).finally(() => {
    questions.delete(id);
    signal?.removeEventListener("abort", cancel);
  });
}

/** One request that is under way, or the life of an App. */
class Call {
  /** @type {AbortController | undefined} Made when first needed, as it costs more than a small call. */
  #controller;
  /** @type {string | undefined} */
  #id;

  get id() {
    return (this.#id ??= require("node:crypto").randomUUID());
  }

  get controller() {
    return (this.#controller ??= new AbortController());
  }
}

const life = new Call();

/** @type {(kind: string, key: unknown, definition: Fields, implementation: unknown) => void} */
function add(kind, key, definition, implementation) {
  if (typeof key !== "string" || registered[kind].has(key)) {
    throw new Error(`${kind}: ${stringify(key)} is not a name, or is registered twice`);
  }
  registered[kind].set(key, { definition, implementation });
}

/** @type {(kind: keyof typeof ADAPTERS) => (definition: Fields, adapter: Fields) => void} */
const adapterRegistry = (kind) => (definition, adapter) => {
  const missing = ADAPTERS[kind].find((name) => typeof adapter?.[name] !== "function");
  if (missing) throw new TypeError(`${kind}: ${stringify(definition.id)} has no function ${missing}`);
  add(kind, definition.id, definition, adapter);
};

const api = {
  /** @type {(definition: Fields, execute: unknown) => void} */
  registerTool(definition, execute) {
    if (typeof execute !== "function") throw new TypeError(`tools: ${stringify(definition.name)} has no function`);
    add("tools", definition.name, definition, execute);
  },
  registerSessionSource: adapterRegistry("sessionSources"),
  registerMediaProvider: adapterRegistry("mediaProviders"),
  registerImAdapter: adapterRegistry("imAdapters"),
};

/** @type {(id: number, update?: { text?: string, percent?: number }) => void} */
function report(id, update) {
  const params = { progressToken: id, message: update?.text, progress: update?.percent, total: 100 };
  if (calls.has(id)) send({ method: "notifications/progress", params });
}

/** @type {(method: string, input: unknown, signal?: AbortSignal) => Promise<unknown>} */
const askBridge = (method, input, signal) =>
  ask(method, input ?? {}, AbortSignal.any([AbortSignal.timeout(BRIDGE_PATIENCE_MS), signal ?? life.controller.signal]));

/** @param {string} name */
function exported(name) {
  if (typeof entry[name] !== "function") throw new TypeError(`the module exports no function ${name}; write \`export function ${name}\``);
  return entry[name];
}

/** @type {Record<string, (params: Fields, call: Call, id: number) => unknown>} */
const METHODS = {
  ping: () => null,

  execute({ name, args, context }, call, id) {
    /** @type {(method: string, input: unknown, callId?: string) => Promise<unknown>} */
    const askDuringCall = async (method, input, callId) => {
      if (!calls.has(id)) throw new Error(`${method} works only while its tool call is running`);
      return ask(method, { input, caller: context.caller, callId }, call.controller.signal);
    };
    return registered.tools.get(name)?.implementation(args, {
      get signal() {
        return call.controller.signal;
      },
      progress: (/** @type {Fields=} */ update) => report(id, update),
      settings: context.settings,
      workspaceRoot: context.workspaceRoot,
      workspaceId: context.workspaceId,
      approvedPaths: context.approvedPaths,
      imageIn: true,
      kikiHome: process.env.KIKI_HOME,
      media: {
        generate: (/** @type {unknown} */ input) => askDuringCall("media.generate", input, call.id),
        media: (/** @type {unknown} */ input) => askDuringCall("media.media", input, call.id),
      },
      messages: { send: (/** @type {unknown} */ input) => askDuringCall("messages.send", input) },
    });
  },

  media({ provider, method, input, jobId, context: { settings, stagingDir } }, call, id) {
    const { definition, implementation } = registered.mediaProviders.get(provider) ?? {};
    return implementation[method]?.(input, {
      signal: call.controller.signal,
      settings,
      jobId,
      stagingDir,
      progress: (/** @type {Fields=} */ update) => report(id, update),
      async connection() {
        if (settings[definition?.connectionSetting]) throw new Error("plugpen has no model connections; give this source a key of its own");
      },
    });
  },

  source: ({ action, input, settings }, call) =>
    registered.sessionSources.get(input.sourceId)?.implementation[action](input, { signal: call.controller.signal, settings }),

  im: (params) => require("./im.cjs").answer(registered.imAdapters.get(params.adapter)?.implementation, params),

  panel: ({ action, args, settings }) =>
    exported("handlePanelRequest")(action, args, { settings, kikiHome: process.env.KIKI_HOME }),

  prerequisite: ({ destination }) => exported("installPrerequisite")({ consent: true, destination }),

  async activate({ settings, userHome, dataDir }) {
    await exported("activate")({
      settings,
      userHome,
      dataDir,
      signal: life.controller.signal,
      updateSettings: async (/** @type {Fields} */ values) => void (await ask("updateSettings", values)),
      // plugpen has no sessions of its own to report on or to show.
      onActivity(/** @type {(sessions: never[]) => void} */ listener) {
        listener([]);
        return () => {};
      },
      focusSession: (/** @type {string} */ sessionId) => ask("focusSession", { sessionId }),
      im: {
        capabilities: (/** @type {AbortSignal=} */ signal) => askBridge("im.capabilities", null, signal),
        listRoutes: (/** @type {AbortSignal=} */ signal) => askBridge("im.listRoutes", null, signal),
        send: (/** @type {unknown} */ request, /** @type {AbortSignal=} */ signal) => askBridge("im.send", request, signal),
      },
    });
  },
};

/** @type {(id: number, method: string, params: Fields) => Promise<void>} */
async function answer(id, method, params) {
  const call = new Call();
  calls.set(id, call);
  let code = THROWN;
  try {
    const result = await METHODS[method](params, call, id);
    code = BROKEN;
    const text = stringify(result) ?? "null";
    if (Buffer.byteLength(text) > MAX_REPLY_BYTES) {
      throw new RangeError(`its reply is over the fixed limit of ${MAX_REPLY_BYTES >> 20} MiB; write large results to a file`);
    }
    write(`{"jsonrpc":"2.0","id":${id},"result":${text}}`);
  } catch (error) {
    if (calls.has(id)) console.error(error);
    send({ id, error: { code, message: String(error) } });
  } finally {
    calls.delete(id);
  }
}

/** @param {Message} message */
function receive({ id, method, params, result, error }) {
  if (method === "notifications/cancelled") {
    calls.get(params.requestId)?.controller.abort();
    calls.delete(params.requestId);
  } else if (id === undefined) {
    return;
  } else if (method === "initialize") {
    // A failure here ends the process, as only then does Node print the line of a syntax error.
    void loading.then((definitions) => send({ id, result: definitions }));
  } else if (method) {
    void answer(id, method, params);
  } else {
    const question = questions.get(id);
    if (error) question?.reject(new Error(error.message));
    else question?.resolve(result);
  }
}

async function load() {
  const [file, source] = process.argv.slice(2);
  entry = await import(pathToFileURL(file).href);
  if (source) api.registerSessionSource({ id: source }, Object.fromEntries(ADAPTERS.sessionSources.map((name) => [name, exported(name)])));
  else await exported("register")(api);
  const definitions = Object.entries(registered).map(([kind, all]) => [kind, [...all.values()].map((one) => one.definition)]);
  return Object.fromEntries(definitions);
}

function stop() {
  return (stopping ??= (async () => {
    for (const call of [...calls.values(), life]) call.controller.abort();
    try {
      await entry.deactivate?.();
    } catch (error) {
      console.error(error);
    }
    process.exit();
  })());
}

/** @type {Buffer[]} The start of a line whose end has not come yet. */
let pieces = [];

/** @type {(length: number, buffer: Buffer) => boolean} */
function take(length, buffer) {
  let rest = buffer.subarray(0, length);
  for (let end; (end = rest.indexOf(LINE_FEED)) >= 0; rest = rest.subarray(end + 1)) {
    const line = pieces.length ? Buffer.concat([...pieces, rest.subarray(0, end)]).toString() : rest.toString("utf8", 0, end);
    pieces = [];
    receive(parse(line));
  }
  if (rest.length) pieces.push(Buffer.from(rest));
  return true;
}

// Node queues what a full pipe does not take, and loses it at a crash. A stream is made when first used.
for (const name of ["stdout", "stderr"]) {
  const { get } = Object.getOwnPropertyDescriptor(process, name) ?? {};
  Object.defineProperty(process, name, {
    get() {
      const stream = get?.call(process);
      stream["_handle"]?.setBlocking(true);
      return stream;
    },
  });
}

const loading = load();
METHODS.shutdown = stop;
METHODS["im.bytes"] = METHODS.im;
// A callback is several times quicker than a stream.
const input = { fd: INPUT, writable: false, onread: { buffer: Buffer.allocUnsafe(64 << 10), callback: take } };
new Socket(/** @type {import("node:net").SocketConstructorOpts} */ (input)).on("close", stop).on("error", stop);
process.on("SIGTERM", stop).on("SIGINT", stop);
