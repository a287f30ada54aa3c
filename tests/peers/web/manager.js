// `plugpen web` in a home of its own, and Chromium at its page.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const { PLUGPEN = "", CHROMIUM } = process.env;
assert(PLUGPEN && CHROMIUM, "run this with `make test-peers`");

const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export async function openManager() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "plugpen-web-")));
  /**
   * Returns the folder's path.
   * @param {string} folder
   * @param {Record<string, string | Buffer | object>} files
   */
  function write(folder, files) {
    for (const [name, content] of Object.entries(files)) {
      const path = join(scratch, folder, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
    }
    return join(scratch, folder);
  }
  const market = write("market", { "marketplace.json": { plugins: [] } });
  const env = { ...process.env, PLUGPEN_HOME: join(scratch, "home"), PLUGPEN_MARKETPLACE_URL: join(market, "marketplace.json") };
  const options = { env, cwd: write("workspace", { "notes.txt": "notes" }) };
  const plugpen = (/** @type {string[]} */ ...words) => execFileSync(PLUGPEN, words, { ...options, encoding: "utf8", stdio: "pipe" });

  const browser = await chromium.launch({ executablePath: CHROMIUM, args: [...OFFLINE, "--allow-loopback-in-peer-connection"] });
  const server = spawn(PLUGPEN, ["web", "--no-open"], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  const [link] = await once(createInterface(server.stdout), "line");
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 } });
  context.setDefaultTimeout(15_000);
  async function close() {
    await browser.close();
    server.kill();
    await exited;
    plugpen("daemon", "stop");
    rmSync(scratch, { recursive: true });
  }
  return { link: new URL(link), context, plugpen, write, close };
}
