// Gives Kiki's IM adapters their context. What one emits waits here until plugpen asks for it, and
// is settled by plugpen's next request, once it is on the disk.
"use strict";

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{ wire: Fields, files: Buffer[], size: number, isSettled: boolean, settle: (refusal?: string | null) => void }} Item
 */

const MESSAGE_LIMITS = Object.freeze({
  parts: 256,
  mediaBytes: 33_554_432,
  textChars: 1_048_576,
  serializedChars: 67_108_864,
  chunkChars: 4_194_304,
});
const PATIENCE_MS = 30_000;
const MAX_WAITING = 65_536;
const MAX_BATCH_ITEMS = 4096;
const MAX_BATCH_BYTES = 3 << 20;
/** Twice what the longest text takes as JSON. With a batch before it, it fits a reply. */
const MAX_ITEM_BYTES = 12 << 20;
const STOPPED = "the connection has stopped";

class Connection {
  controller = new AbortController();
  /** @type {string | undefined} Why nothing can be emitted now. */
  closed = "`start` has not resolved yet";
  /** @type {Item[]} */
  waiting = [];
  /** @type {Item[]} What plugpen has, and has not answered for. */
  offered = [];
  wake = () => {};

  /** @param {Fields} adapter @param {Fields} params */
  constructor(adapter, { settings, instanceId }) {
    this.adapter = adapter;
    this.context = { signal: this.controller.signal, settings, instanceId, messageLimits: MESSAGE_LIMITS };
  }

  /** @param {Fields} params */
  async start({ offset, inbound }) {
    const emit = (/** @type {Fields} */ event) => this.queue("event", event);
    const report = (/** @type {Fields} */ diagnostic) => this.queue("report", diagnostic);
    const account = await this.adapter.start({ ...this.context, ...(offset === null ? {} : { offset }), emit, report });
    if (!this.controller.signal.aborted) this.closed = inbound ? undefined : "this adapter is not inbound";
    return account;
  }

  /** @param {string} kind @param {Fields} value @returns {Promise<void>} */
  queue(kind, value) {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error(this.closed);
      if (this.waiting.length >= MAX_WAITING) throw new Error(`over ${MAX_WAITING} events are waiting; await them`);
      /** @type {Buffer[]} */
      const files = [];
      const wire = withoutBytes(value, files);
      const size = Buffer.byteLength(JSON.stringify(wire));
      const timer = setTimeout(() => item.settle(`plugpen did not take it within ${PATIENCE_MS / 1000} s`), PATIENCE_MS);
      /** @type {Item} */
      const item = {
        wire: size > MAX_ITEM_BYTES ? { oversized: size } : { [kind]: wire },
        files,
        size: files.reduce((sum, file) => sum + file.length, size),
        isSettled: false,
        settle(refusal) {
          item.isSettled = true;
          clearTimeout(timer);
          if (refusal) reject(new Error(refusal));
          else resolve();
        },
      };
      this.waiting.push(item);
      this.wake();
    });
  }

  /** @param {Fields} params */
  async receive({ refusals }) {
    this.offered.splice(0).forEach((item, index) => item.settle(refusals[index]));
    while (!this.offered.length && !this.controller.signal.aborted) {
      if (!this.waiting.length) await new Promise((resolve) => (this.wake = () => resolve(null)));
      let [count, size] = [0, 0];
      while (count < Math.min(this.waiting.length, MAX_BATCH_ITEMS) && size < MAX_BATCH_BYTES) size += this.waiting[count++].size;
      this.offered = this.waiting.splice(0, count).filter((item) => !item.isSettled);
    }
    return this.offered.map((item) => item.wire);
  }

  /** @param {Fields} params */
  bytes({ item, file }) {
    return this.offered[item].files[file].toString("base64");
  }

  /** @param {Fields} params */
  async call({ name, input }) {
    if (typeof this.adapter[name] !== "function") return { missing: true };
    if (name === "sendMedia") input.bytes = new Uint8Array(Buffer.from(input.bytes, "base64"));
    return { answer: await this.adapter[name](input, this.context) };
  }

  async stop() {
    this.closed = STOPPED;
    this.controller.abort();
    for (const item of [...this.offered.splice(0), ...this.waiting.splice(0)]) item.settle(STOPPED);
    this.wake();
    await this.adapter.stop();
  }
}

/** A copy whose media have their size in place of their bytes. @type {(value: Fields, files: Buffer[]) => Fields} */
function withoutBytes(value, files) {
  const copy = { ...value };
  if (copy.media) {
    const { bytes } = copy.media;
    if (!ArrayBuffer.isView(bytes)) throw new TypeError("media.bytes must be a Uint8Array");
    files.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
    copy.media = { ...copy.media, bytes: bytes.byteLength };
  }
  if (Array.isArray(copy.parts)) copy.parts = copy.parts.map((part) => withoutBytes(part, files));
  return copy;
}

/** @type {Map<string, Connection>} */
const connections = new Map();

/** @type {(adapter: Fields, params: Fields) => unknown} */
exports.answer = (adapter, params) => {
  /** @type {"start" | "receive" | "bytes" | "call" | "stop"} */
  const action = params.action;
  if (action === "start") connections.set(params.adapter, new Connection(adapter, params));
  const connection = connections.get(params.adapter);
  if (action === "stop") connections.delete(params.adapter);
  else if (!connection) throw new Error(STOPPED);
  return connection?.[action](params);
};
