// Two homes from one lock file behind nginx, with the configuration that the manual shows.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { it } from "node:test";
import { setTimeout } from "node:timers/promises";

import { plugpen, serveHttp } from "./serve.js";

const { NGINX_PROGRAM } = process.env;
assert(NGINX_PROGRAM, "run this with `make test-peers`");

const PLUGPEN_TOKEN = randomBytes(32).toString("hex");
const team = resolve("../team");
const options = ["--workspace", team, "--allow-host", "tools.example.com"];
const home = (name) => ({ PLUGPEN_HOME: resolve(`../${name}-home`), PLUGPEN_TOKEN });

function writeLockFile() {
  for (const file of ["kimi.plugin.json", "plugin.wasm"]) {
    cpSync(join(import.meta.dirname, "../fixture", file), join(team, "fixture", file));
  }
  plugpen(home("author"), "install", join(team, "fixture"), "--allow", "--enable");
  plugpen(home("author"), "sync", "--write", "--workspace", team);
}

async function freePort() {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  const { port } = holder.address();
  await once(holder.close(), "close");
  return port;
}

async function startNginx(replicas) {
  const [port, folder] = [await freePort(), resolve("../nginx")];
  const manual = readFileSync(join(import.meta.dirname, "../../../docs/mcp-http.md"), "utf8");
  const addresses = replicas.map((replica) => replica.url.host);
  const shown = manual
    .match(/```nginx\n(.*?)```/s)[1]
    .replaceAll(/10\.0\.0\.\d+:8080/g, () => addresses.shift())
    .replace(/listen .*;/, `listen 127.0.0.1:${port};`);
  assert.deepEqual(addresses, []);
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  mkdirSync(folder);
  const configuration = `daemon off; master_process off; pid pid; events {}
    http { access_log off; ${paths.join(" ")} ${shown} }`;
  writeFileSync(join(folder, "nginx.conf"), configuration);
  const child = spawn(NGINX_PROGRAM, ["-p", folder, "-c", "nginx.conf", "-e", "errors"], { stdio: "inherit" });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`, replicas[0]).catch(() => {}))?.ok) {
    assert.equal(child.exitCode, null);
    await setTimeout(20);
  }
  return { url: `${url}/mcp`, stop: () => child.kill() };
}

it("loses and repeats no call while a replica restarts", { timeout: 120_000 }, async (test) => {
  writeLockFile();
  const homes = [home("first"), home("second")];
  for (const env of homes) plugpen(env, "sync", "--allow", "--workspace", team);
  const replicas = await Promise.all(homes.map((env) => serveHttp({ env, options })));
  test.after(() => Promise.all(replicas.map((replica) => replica.stop())));
  const nginx = await startNginx(replicas);
  test.after(() => nginx.stop());

  const load = { sent: 0, failures: [], isOver: false };
  async function keepCalling(name) {
    while (!load.isOver) {
      const id = ++load.sent;
      const params = { name, arguments: name === "fixture_echo" ? { text: `${id}` } : {} };
      const reply = await fetch(nginx.url, {
        method: "POST",
        headers: { ...replicas[0].headers, "content-type": "application/json" },
        body: JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params }),
      });
      const body = await reply.text();
      if (!body.includes(`"text":"${params.arguments.text ?? "done"}"`)) load.failures.push(body);
    }
  }
  async function moreCalls(count) {
    for (const goal = load.sent + count; load.sent < goal; ) await setTimeout(10);
  }
  // The slow ones are certain to be running when the replica is told to stop.
  const callers = [...Array(12).fill("fixture_echo"), ...Array(4).fill("fixture_steps")].map(keepCalling);
  await moreCalls(500);
  await replicas[0].stop();
  await moreCalls(200);
  const again = [...options, "--session", "restarted"];
  replicas[0] = await serveHttp({ env: homes[0], port: replicas[0].url.port, options: again });
  await moreCalls(500);
  load.isOver = true;
  await Promise.all(callers);

  assert.deepEqual(load.failures, []);
  const lines = homes.flatMap((env) => plugpen(env, "audit", "--json").trim().split("\n"));
  const records = lines.map((line) => JSON.parse(line));
  assert.equal(records.length, load.sent);
  assert(records.every((record) => record.outcome === "ok"));
  const sessions = new Set(records.map((record) => record.session));
  assert(sessions.size === 3 && sessions.has("restarted"), "each of the three processes took calls");
  test.diagnostic(`${load.sent} calls`);
});
