// plugins-examples/chatgpt-history, written for Node: one index, then a conversation at a time.

import { realpathSync } from "node:fs";

import { convert } from "./conversation.mjs";
import { Index } from "./index.mjs";

const definition = { schemaVersion: 1, id: "export", label: "ChatGPT export", formatVersion: "chatgpt-export-v1" };
const MAX_ENTRIES = 100;
const MAX_RECORDS = 64;
/** Below the limit on a page by more than its losses take. */
const PAGE_BYTES = 480 << 10;

/** @typedef {{ home: string, externalId: string, mode?: string, cursor?: string }} Input */

/** @type {Map<string, Index>} */
const indexes = new Map();
/** @type {Map<string, ReturnType<typeof convert>>} Conversations with pages still to give. */
const begun = new Map();

/** @param {string} home */
function indexOf(home) {
  const index = indexes.get(home) ?? new Index(realpathSync(home));
  indexes.set(home, index);
  return index;
}

const adapter = {
  /** @param {Input} input */
  async discover({ home, cursor }) {
    const { entries } = indexOf(home);
    const end = Number(cursor ?? 0) + MAX_ENTRIES;
    return {
      entries: entries.slice(end - MAX_ENTRIES, end).map(({ id, title }) => ({ externalId: id, title })),
      cursor: end < entries.length ? String(end) : null,
    };
  },

  /** @param {Input} input */
  async probe({ home, externalId }) {
    const index = indexOf(home);
    const { revision, title, length } = index.find(externalId);
    const { formatVersion } = definition;
    return { revision, title, formatVersion, status: "partial", losses: [], totalBytes: length, sourceHome: index.folder };
  },

  /** @param {Input} input */
  async parse({ home, externalId, mode, cursor }) {
    const key = JSON.stringify([home, externalId, mode]);
    const whole = (cursor && begun.get(key)) || convert(indexOf(home).read(externalId), mode === "native-session");
    const start = Number(cursor ?? 0);
    let end = start;
    for (let bytes = 0; end < whole.records.length && end - start < MAX_RECORDS; end++) {
      // A unit takes at most six bytes as JSON.
      bytes += 6 * (whole.records[end].text.length + 100);
      if (bytes > PAGE_BYTES && end > start) break;
    }
    const hasMore = end < whole.records.length;
    if (hasMore) begun.set(key, whole);
    else begun.delete(key);
    const losses = start === 0 ? whole.losses : [];
    return { records: whole.records.slice(start, end), cursor: hasMore ? String(end) : null, losses, bytesRead: 0 };
  },
};

/** @param {{ registerSessionSource: (definition: object, adapter: object) => void }} api */
export function register(api) {
  api.registerSessionSource(definition, adapter);
}
