// Runs the binary for the tests of `serve --http`.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const { PLUGPEN } = process.env;
assert(PLUGPEN, "run this with `make test-peers`");

export const plugpen = (env, ...words) =>
  execFileSync(PLUGPEN, words, { env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28 });

export async function serveHttp({ env = {}, port = 0, options = [] } = {}) {
  const child = spawn(PLUGPEN, ["serve", "--json", "--http", `${port}`, ...options], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exit = once(child, "exit");
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  const { url, token } = JSON.parse(line);
  async function stop() {
    child.kill();
    assert.deepEqual(await exit, [0, null]);
  }
  return { url: new URL(url), headers: { authorization: `Bearer ${token ?? env.PLUGPEN_TOKEN}` }, stop };
}
