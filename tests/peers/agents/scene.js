// A scratch home and project for a real agent.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";

import { AGENTS } from "./agents.js";
import { startModel } from "./model.js";

export const ROOT = join(import.meta.dirname, "../../..");
export const PLUGPEN = process.env.PLUGPEN;

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "agents run only where there is nothing but loopback");

export function writeAll(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** A home and a project for `agent`, whose model takes `steps`. */
export async function setUp(agent, name, steps, variables = {}) {
  const folder = join(process.cwd(), name);
  const [home, cwd] = [join(folder, "home"), join(folder, "project")];
  const model = await startModel(steps);
  const { command, acp, env: own, files = {}, afterConnect } = AGENTS[agent](model.base);
  const env = { PATH: process.env.PATH, HOME: home, ...own, ...variables };
  const run = (program, ...words) => execFileSync(program, words, { env, cwd, encoding: "utf8" });
  mkdirSync(writeAll(home, files), { recursive: true });
  writeAll(cwd, { "work.txt": "saved" });
  run("sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm start");
  return {
    folder,
    cwd,
    model,
    /** A line for a shell that starts it as an ACP agent. */
    acpCommand: () => ["env", ...Object.entries(env).map((pair) => pair.join("=")), command[0], ...acp].map((word) => `'${word}'`).join(" "),
    plugpen: (...words) => run(PLUGPEN, ...words),
    trustHooks: () => afterConnect?.({ env, cwd }),
    /** Runs one session, and returns what it printed. */
    async start() {
      const child = spawn(command[0], command.slice(1), { env, cwd, stdio: ["ignore", "pipe", "pipe"], timeout: 240_000 });
      return (await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")])).join("\n");
    },
  };
}
