// A chat service made of files. Each line of `inbox` is an event, and its number is its cursor.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const manifest = JSON.parse(readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));
const kiki = manifest["x-kiki"];
const folder = manifest.description;
const note = (name, value) => appendFileSync(`${folder}/${name}`, `${JSON.stringify(value)}\n`);
const lines = (name) => (existsSync(`${folder}/${name}`) ? readFileSync(`${folder}/${name}`, "utf8").split("\n").slice(0, -1) : []);
const evaluate = (code, context) => new Function("context", `return (async () => { ${code} })()`)(context);

/** Media are written with a `size` or a `text` in place of their bytes. */
function withBytes(key, value) {
  if (key !== "media") return value;
  const { size, text, ...media } = value;
  return { ...media, bytes: text === undefined ? new Uint8Array(size) : Buffer.from(text) };
}

async function listen(context) {
  let cursor = context.offset ?? 0;
  while (!context.signal.aborted) {
    await sleep(5);
    for (const line of lines("inbox").slice(cursor)) {
      const event = JSON.parse(line, withBytes);
      cursor += 1;
      try {
        await (event.code ? evaluate(event.code, context) : context.emit({ eventId: `e${cursor}`, cursor, ...event }));
        note("settled", { cursor });
      } catch (error) {
        if (context.signal.aborted) return;
        note("settled", { cursor, error: error.message });
      }
    }
  }
}

/** A text that starts with `!` is code that gives the receipt. */
async function send(kind, message) {
  const bytes = message.bytes && Buffer.from(message.bytes);
  note("sent", { kind, at: Date.now(), ...message, bytes: bytes?.toString(), base64: bytes?.toString("base64") });
  const count = lines("sent").length;
  if (message.text?.startsWith("!")) return evaluate(message.text.slice(1), { count });
  return { status: "delivered", messageIds: [`s${count}`] };
}

export function register(api) {
  for (const tool of kiki.tools) {
    api.registerTool(tool, async ({ code }, context) => ({ output: JSON.stringify((await evaluate(code, context)) ?? null) }));
  }
  let signal;
  api.registerImAdapter(kiki.imAdapters[0], {
    async start(context) {
      signal = context.signal;
      const early = await context.emit({}).catch((error) => error.message);
      const { offset, instanceId, messageLimits } = context;
      note("starts", { pid: process.pid, offset, instanceId, messageLimits, early });
      if (context.settings.account === "broken") throw new Error("the token is wrong");
      void listen(context);
      return { accountId: context.settings.account ?? "bot", targets: JSON.parse(context.settings.targets ?? "[]") };
    },
    stop: async () => note("stops", { aborted: signal.aborted }),
    sendText: (message) => send("text", message),
    editText: (message) => send("edit", message),
    sendMedia: (message) => send(message.kind, message),
    answerCallback: async (id) => note("callbacks", id),
    readHistory: (request) => evaluate(readFileSync(`${folder}/history`, "utf8"), request),
  });
}

export function activate(context) {
  globalThis.app = context;
}
