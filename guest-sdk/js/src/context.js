// The second argument of a tool or a hook. Most calls use little of it, so nothing is fetched early.

import { progress, settings } from "plugpen:plugin/context@0.1.0";
import { initialCwd } from "wasi:cli/environment@0.2.12";
import { STORAGE } from "./folders.js";

/** @import { Context, ToolDefinition } from "./index.js" */

/** @type {Context["settings"] | undefined} */
let saved;
/** @type {AbortSignal | undefined} */
let signal;
/** @type {{ accesses?: ToolDefinition["accesses"], args?: Record<string, any> }} */
export const toolCall = { accesses: undefined, args: undefined };

/** @type {(reason: string) => () => Promise<never>} */
const rejecting = (reason) => () => Promise.reject(new Error(reason));
const noMedia = rejecting("only the Rust SDK can start media jobs from the sandbox");

/** @type {Context} One is enough, as an instance serves one call. */
export const context = {
  get settings() {
    return (saved ??= JSON.parse(settings()));
  },
  get workspaceRoot() {
    return initialCwd();
  },
  get approvedPaths() {
    const { accesses = [], args = {} } = toolCall;
    const paths = accesses.flatMap((access) => (access.kind === "file" ? (args[access.path.slice("$.".length)] ?? []) : []));
    return paths.filter((path) => !`${path}/`.startsWith(`${initialCwd()}/`));
  },
  get signal() {
    return (signal ??= new AbortController().signal);
  },
  dataDir: STORAGE,
  kikiHome: STORAGE,
  imageIn: true,
  progress: (update) => progress(String(update?.text ?? ""), update?.percent),
  messages: { send: rejecting('sending messages needs "messages": true under x-plugpen.permissions; add it and build again') },
  media: { generate: noMedia, media: noMedia },
};
