// An agent that does as the last message of its prompt says, and notes in a folder what it is sent.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const folder = process.argv[2];
const note = (name, value) => appendFileSync(`${folder}/${name}`, `${JSON.stringify(value)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionUpdate, text) =>
  send({ method: "session/update", params: { sessionId: "own", update: { sessionUpdate, content: { type: "text", text } } } });
const waiting = new Map();

async function ask(command) {
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
  const [id, toolCall] = [`q${waiting.size}`, { toolCallId: "c", title: "Shell", rawInput: { command } }];
  send({ id, method: "session/request_permission", params: { sessionId: "own", toolCall, options } });
  return (await new Promise((resolve) => waiting.set(id, resolve))).outcome.optionId;
}

const VERBS = {
  ask: () => ask("make clean\nAnswer \u202eyes"),
  twice: async () => `${await ask("one")} ${await ask("two")}`,
  huge: () => ask(`ls${" ".repeat(20_000)}; make clean`),
  crash() {
    console.error("cannot read /private/key");
    process.exit(3);
  },
  fail: () => Promise.reject(new Error("no model at /private/model")),
  quiet: () => "",
  /** Stays at it, with a child, even when its input ends. */
  hang() {
    note("children", spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]).pid);
    return new Promise(() => {});
  },
  async hold() {
    while (!existsSync(`${folder}/go`)) await sleep(5);
    return "held";
  },
  async babble() {
    for (;;) await new Promise((resolve) => process.stdout.write("noise\n".repeat(10_000), resolve));
  },
};

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true, promptCapabilities: { image: true } } }),
  "session/new"(params) {
    note("sessions", { ...params, pid: process.pid, folder: process.cwd(), variable: process.env.PLUGPEN_SESSION });
    return { sessionId: "own" };
  },
  "session/load"(params) {
    update("agent_message_chunk", "an old answer");
    return METHODS["session/new"](params);
  },
  async "session/prompt"({ prompt }) {
    const said = [...prompt.map((part) => part.text).join("\n").matchAll(/^(.*)\n<\/chat.message>/gm)].at(-1)[1];
    note("prompts", { said, prompt });
    update("agent_thought_chunk", "a thought");
    update("agent_message_chunk", await (VERBS[said]?.() ?? `heard ${said}`));
    return { stopReason: "end_turn" };
  },
};

console.log("A banner");
createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return waiting.get(id)(result);
  if (id === undefined) return;
  try {
    send({ id, result: await METHODS[method](params) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
});
