// Finds each conversation without parsing it, since a large export does not fit in one string.

import { hash } from "node:crypto";
import { closeSync, openSync, readSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const [QUOTE, BACKSLASH, COLON, OPEN, CLOSE] = Buffer.from('"\\:{}');
/** Up to here, a loop finds the end of a string sooner than a call to `indexOf` does. */
const SHORT_STRING = 48;

/** @typedef {{ id: string, title: string, revision: string, path: string, stamp: string, offset: number, length: number }} Entry */

export class Index {
  /** @type {Entry[]} */
  entries = [];
  /** @type {Map<string, Entry>} */
  #byId = new Map();

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
    this.#build();
  }

  #build() {
    const names = readdirSync(this.folder).filter((name) => /^conversations[^a-z]*\.json$/i.test(name));
    this.entries = names.toSorted().flatMap((name) => scan(join(this.folder, name)));
    this.#byId = new Map(this.entries.map((entry) => [entry.id, entry]));
  }

  /** @param {string} id */
  #locate(id) {
    const entry = this.#byId.get(id);
    if (!entry) throw new Error("the export has no conversation with that id");
    return entry;
  }

  /** @param {string} id */
  find(id) {
    const { path, stamp } = this.#locate(id);
    if (stampOf(path) !== stamp) this.#build();
    return this.#locate(id);
  }

  /** @param {string} id */
  read(id) {
    const { path, offset, length } = this.#locate(id);
    const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(length)];
    const read = readSync(file, bytes, 0, length, offset);
    closeSync(file);
    return JSON.parse(bytes.toString("utf8", 0, read));
  }
}

/** @param {string} path */
function stampOf(path) {
  const { size, mtimeMs } = statSync(path);
  return `${size} ${mtimeMs}`;
}

/** @param {string} path */
function scan(path) {
  const [file, stamp] = [openSync(path, "r"), stampOf(path)];
  /** @type {Entry[]} */
  const entries = [];
  for (let offset = 0, buffer = Buffer.allocUnsafe(4 << 20); ; ) {
    const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset));
    let done = 0;
    for (let found; (found = nextObject(bytes, done)); done = found.end) {
      const { start, end, fields } = found;
      const revision = hash("sha256", bytes.subarray(start, end));
      const [id, title] = [fields.conversation_id ?? fields.id ?? revision, (fields.title ?? "").slice(0, 500)];
      entries.push({ id, title, revision, path, stamp, offset: offset + start, length: end - start });
    }
    if (bytes.length < buffer.length) break;
    if (done < buffer.length / 2) buffer = Buffer.allocUnsafe(2 * buffer.length);
    offset += done;
  }
  closeSync(file);
  return entries;
}

/**
 * The next whole object, with those of its own fields that name it.
 * @param {Buffer} bytes
 * @param {number} from
 */
function nextObject(bytes, from) {
  const start = bytes.indexOf(OPEN, from);
  /** @type {Record<string, string>} */
  const fields = {};
  for (let at = start, depth = 0, key = ""; at >= 0 && at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const end = stringEnd(bytes, at + 1);
      if (end < 0) break;
      if (depth === 1 && bytes[end + 1] === COLON) key = bytes.toString("latin1", at + 1, end);
      else if (depth === 1 && (key === "title" || key === "id" || key === "conversation_id")) {
        fields[key] = JSON.parse(bytes.toString("utf8", at, end + 1));
      }
      at = end;
    } else if (byte === OPEN) depth++;
    else if (byte === CLOSE && --depth === 0) return { start, end: at + 1, fields };
  }
  return undefined;
}

/**
 * @param {Buffer} bytes
 * @param {number} from
 */
function stringEnd(bytes, from) {
  let at = from;
  for (const stop = Math.min(bytes.length, from + SHORT_STRING); at < stop; at++) {
    if (bytes[at] === QUOTE) return at;
    if (bytes[at] === BACKSLASH) at++;
  }
  for (; (at = bytes.indexOf(QUOTE, at)) >= 0; at++) {
    let before = at - 1;
    while (bytes[before] === BACKSLASH) before--;
    if ((at - before) % 2 === 1) break;
  }
  return at;
}
