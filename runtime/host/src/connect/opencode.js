// Written by `plugpen connect opencode`, and removed by `plugpen disconnect opencode`.
// OpenCode has no command hooks, so this module hands its events to `plugpen hook`.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";

/** @type {{ program: string, home: string | null }} */
const LAUNCHER = { program: "plugpen", home: null };
const BLOCKED = 2;

/**
 * @typedef {{ block?: string, context?: string, input?: Record<string, unknown> }} Answer
 * @typedef {{ type: string, text?: string, id?: string, synthetic?: boolean, sessionID?: string, messageID?: string }} Part
 * @typedef {{ tool: string, sessionID: string, callID: string, args?: unknown }} ToolCall
 */

/**
 * @param {number | null} status
 * @param {string} output
 * @param {string} errors
 * @returns {Answer}
 */
function read(status, output, errors) {
  if (status === BLOCKED) return { block: errors.trim() };
  if (status !== 0 || !output.startsWith("{")) return {};
  const { decision, reason, hookSpecificOutput: own = {} } = JSON.parse(output);
  if (decision === "block") return { block: reason };
  if (own.permissionDecision === "deny") return { block: own.permissionDecisionReason };
  return { context: own.additionalContext, input: own.updatedInput };
}

/**
 * A plugpen that cannot be started blocks nothing, as in the other agents.
 * @param {string} event
 * @param {Record<string, unknown>} payload
 * @returns {Promise<Answer>}
 */
function run(event, payload) {
  const env = LAUNCHER.home ? { ...process.env, PLUGPEN_HOME: LAUNCHER.home } : process.env;
  const child = spawn(LAUNCHER.program, ["hook", event, "--agent", "opencode"], { env });
  let [output, errors] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (errors += text));
  child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, ...payload }));
  return new Promise((resolve) => {
    child.on("error", () => resolve(null)).on("close", resolve);
  }).then((status) => read(status, output, errors));
}

/**
 * @param {{ directory: string }} project
 * @returns {Promise<Record<string, Function>>}
 */
export async function Plugpen({ directory }) {
  /** @type {Map<string, string | null>} Why each known session must start again, if it must. */
  const starts = new Map();
  /** @type {Set<string>} The sessions that were neither resumed nor made for a subagent. */
  const fresh = new Set();
  /** @type {(event: string, session: string, payload?: object) => Promise<Answer>} */
  const fire = (event, session, payload) => run(event, { session_id: session, cwd: directory, ...payload });

  return {
    /** @type {(input: { sessionID: string }, output: { message: { id: string }, parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const source = starts.has(sessionID) ? starts.get(sessionID) : "startup";
      starts.set(sessionID, null);
      const start = source ? await fire("SessionStart", sessionID, { source, is_fresh: fresh.has(sessionID) }) : {};
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const answer = await fire("UserPromptSubmit", sessionID, { prompt });
      if (answer.block !== undefined) throw new Error(answer.block);
      const text = [start.context, answer.context].filter(Boolean).join("\n\n");
      if (text) {
        const id = `prt_${randomBytes(13).toString("hex")}`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    /** @type {(call: ToolCall, output: { args: Record<string, unknown> }) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const answer = await fire("PreToolUse", sessionID, call);
      if (answer.block !== undefined) throw new Error(answer.block);
      if (answer.input) {
        // OpenCode keeps its own reference to the arguments.
        for (const key of Object.keys(args)) delete args[key];
        Object.assign(args, answer.input);
      }
    },

    /** @type {(call: ToolCall, result?: { output?: string, content?: Part[] }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const response = result?.output ?? result;
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: response };
      const answer = await fire("PostToolUse", sessionID, call);
      const text = answer.block ?? answer.context;
      if (text && result?.content) result.content.push({ type: "text", text });
      else if (text && result) result.output = `${result.output ?? ""}\n\n${text}`;
    },

    /** @type {(input: { sessionID: string }) => Promise<void>} */
    "experimental.session.compacting": async ({ sessionID }) => {
      starts.set(sessionID, "compact");
      await fire("PreCompact", sessionID, { trigger: "auto" });
    },

    /** @type {(input: { event: { type: string, properties: { sessionID: string, info: { id: string, parentID?: string } } } }) => Promise<void>} */
    event: async ({ event }) => {
      if (event.type === "session.created" && !event.properties.info.parentID) fresh.add(event.properties.info.id);
      if (event.type === "session.idle") await fire("Stop", event.properties.sessionID);
    },
  };
}
