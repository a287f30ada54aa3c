// jco's `node:buffer`, with UTF-8 and base64 left to the engine, as a loop over bytes is slow here.

import buffer from "node:buffer";

export * from "node:buffer";
export default buffer;

/** @type {any} */
const { Buffer } = buffer;
const { from } = Buffer;
const { toString } = Buffer.prototype;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** @type {(encoding: unknown) => boolean} */
const isUtf8 = (encoding) => encoding === undefined || encoding === "utf8" || encoding === "utf-8";

/** @type {(value: unknown, ...rest: unknown[]) => Uint8Array} */
Buffer.from = (value, ...rest) =>
  typeof value === "string" && isUtf8(rest[0]) ? Object.setPrototypeOf(encoder.encode(value), Buffer.prototype) : from(value, ...rest);

/** @type {(this: Uint8Array, encoding?: string, start?: number, end?: number) => string} */
Buffer.prototype.toString = function (encoding, start, end) {
  if (!isUtf8(encoding) && encoding !== "base64") return toString.call(this, encoding, start, end);
  /** @type {any} */
  const bytes = new Uint8Array(this.buffer, this.byteOffset, this.length).subarray(Math.max(start ?? 0, 0), Math.max(end ?? Infinity, 0));
  return encoding === "base64" ? bytes.toBase64() : decoder.decode(bytes);
};
