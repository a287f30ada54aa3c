// The official conformance suite. It asks for tools and prompts by name, so plugins supply them.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { dirname, join, resolve } from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { plugpen, serveHttp } from "./serve.js";

const beside = (name) => join(import.meta.dirname, name);
const SUITE = fileURLToPath(import.meta.resolve("@modelcontextprotocol/conformance/dist/index.js"));
const env = { PLUGPEN_HOME: resolve("../conformance-home") };

function install(name, skills = {}) {
  const server = { command: "node", args: [beside("conformance-tools.js"), name] };
  const manifest = { name, version: "1.0.0", mcpServers: { tools: server } };
  const files = { "kimi.plugin.json": JSON.stringify(manifest) };
  for (const [skill, text] of Object.entries(skills)) {
    files["kimi.plugin.json"] = JSON.stringify({ ...manifest, skills: "./skills/" });
    files[`skills/${skill}/SKILL.md`] = `---\nname: ${skill}\ndescription: A prompt\n${text}\n`;
  }
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(name, path)), { recursive: true });
    writeFileSync(join(name, path), text);
  }
  plugpen(env, "install", resolve(name), "--trust", "--enable");
}

// The suite cannot send a token. This adds one, and passes on everything else, `Host` included.
async function addingToken({ url, headers }) {
  const relay = createServer((incoming, outgoing) => {
    const { method, url: path } = incoming;
    const options = { method, path, headers: { ...incoming.headers, ...headers }, agent: false };
    const onward = request(url, options, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    outgoing.on("close", () => onward.destroy());
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return relay;
}

it("passes every scenario but those that do not apply", { timeout: 120_000 }, async (test) => {
  install("json");
  install("test", {
    test_simple_prompt: "---\nSay hello.",
    test_prompt_with_arguments: "arguments: [arg1, arg2]\n---\nCompare $arg1 with $arg2.",
  });
  const server = await serveHttp({ env });
  test.after(() => server.stop());
  const relay = await addingToken(server);
  test.after(() => relay.close());

  const url = `http://127.0.0.1:${relay.address().port}/mcp`;
  const baseline = ["--expected-failures", beside("not-applicable.yml")];
  const words = [SUITE, "server", "--url", url, "--suite", "all", ...baseline];
  const { code, stdout } = await promisify(execFile)(process.execPath, words).catch((failure) => failure);
  assert.equal(code, undefined, stdout);
  assert.match(stdout, /✓ tools-call-with-progress/);
  test.diagnostic(stdout.match(/Total: .*/)[0]);
});
