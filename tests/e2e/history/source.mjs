// A source whose one page tells what it was given. Each other name is a way to go wrong.
const NAMES = ["chat", "role", "cursor", "nothing", "thrown"];

export function discover({ cursor }) {
  const at = Number(cursor ?? 0);
  return { entries: [{ externalId: NAMES[at], title: "Tea" }], cursor: NAMES[at + 1] ? `${at + 1}` : null };
}

export const probe = ({ home }) =>
  ({ revision: "r1", title: "Tea \ud83c", formatVersion: "v1", status: "preserved", losses: [], totalBytes: 0, sourceHome: home });

export async function parse(input, { signal, ...context }) {
  signal.throwIfAborted();
  const page = (role, text, cursor) => ({ records: [{ id: role, part: 0, role, text }], cursor, losses: [], bytesRead: 1 });
  if (input.externalId === "role") return page("robot", "", null);
  if (input.externalId === "cursor") return page("user", "", undefined);
  if (input.externalId === "nothing") return;
  if (input.externalId === "thrown") throw new Error("no tea left");
  if (input.externalId === "exit") process.exit(7);
  if (!input.cursor) return page("user", "cut \ud83c \u{e0041}", "next");
  return page("assistant", JSON.stringify({ input, context }), null);
}

export function register(api) {
  api.registerSessionSource({ schemaVersion: 1, id: "tea", label: "Tea", formatVersion: "v1" }, { discover, probe, parse });
}

export function activate() {}
