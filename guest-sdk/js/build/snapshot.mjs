// Rewrites the engine's module so that it starts with a given memory.
//
// That is all of its state: its table never changes, and its stack pointer is back at the start.

const SECTIONS = { memory: 5, export: 7, data: 11, dataCount: 12 };
const HEADER_BYTES = 8;
const WASM_PAGE_BYTES = 64 << 10;
/** Running one of these again would undo the snapshot. */
const INITIALIZERS = new Set(["_initialize", "wizer-initialize", "componentize.wizer"]);
const ZEROS = Buffer.alloc(4096);
/** Wasmtime maps an image that is larger than this only if most of it is data, and otherwise copies it for each call. */
const MAX_SPARSE_BYTES = 16 << 20;

/** @type {(value: number) => Buffer} LEB128, padded so that it reads the same as signed and as unsigned. */
const integer = (value) => Buffer.from([0, 7, 14, 21, 28].map((shift) => ((value >>> shift) & 0x7f) | (shift < 28 ? 0x80 : 0)));

/** @type {(items: Uint8Array[]) => Buffer} */
const vector = (items) => Buffer.concat([integer(items.length), ...items]);

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  integer() {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  sized() {
    const length = this.integer();
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

/** @type {(section: Uint8Array) => Buffer} */
function withoutInitializers(section) {
  const reader = new Reader(section);
  const kept = [];
  for (let left = reader.integer(); left > 0; left--) {
    const start = reader.at;
    const name = Buffer.from(reader.sized()).toString();
    // Its kind, and its index.
    reader.integer();
    reader.integer();
    if (!INITIALIZERS.has(name)) kept.push(section.subarray(start, reader.at));
  }
  return vector(kept);
}

/** @type {(memory: Uint8Array) => Buffer[]} */
function dataSegments(memory) {
  /** @type {[start: number, end: number][]} */
  const ranges = [];
  for (let start = 0; start < memory.length; start += ZEROS.length) {
    const end = start + ZEROS.length;
    if (ZEROS.equals(memory.subarray(start, end))) continue;
    const last = ranges.at(-1);
    if (last && (last[1] === start || memory.length > MAX_SPARSE_BYTES)) last[1] = end;
    else ranges.push([start, end]);
  }
  const [ACTIVE, I32_CONST, END] = [0x00, 0x41, 0x0b];
  return ranges.map(([start, end]) =>
    Buffer.concat([Buffer.of(ACTIVE, I32_CONST), integer(start), Buffer.of(END), integer(end - start), memory.subarray(start, end)]),
  );
}

/** @type {(module: Uint8Array, memory: Uint8Array) => Uint8Array} */
export function snapshot(module, memory) {
  const segments = dataSegments(memory);
  /** @type {Record<number, (section: Uint8Array) => Uint8Array>} */
  const rewrite = {
    // One memory, with no maximum.
    [SECTIONS.memory]: () => vector([Buffer.concat([Buffer.of(0), integer(memory.length / WASM_PAGE_BYTES)])]),
    [SECTIONS.export]: withoutInitializers,
    [SECTIONS.data]: () => vector(segments),
    [SECTIONS.dataCount]: () => integer(segments.length),
  };
  const parts = [module.subarray(0, HEADER_BYTES)];
  for (const reader = new Reader(module.subarray(HEADER_BYTES)); reader.at < reader.bytes.length; ) {
    const id = reader.integer();
    const original = reader.sized();
    const section = rewrite[id]?.(original) ?? original;
    parts.push(Buffer.of(id), integer(section.length), section);
  }
  return Buffer.concat(parts);
}
