// A real Matrix server on loopback, and its users.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { writeAll } from "./scene.js";

// The network is this test's own, so the port is free.
const PORT = 8008;
export const HOMESERVER = `http://127.0.0.1:${PORT}`;
const UNLIMITED = { per_second: 1000, burst_count: 1000 };

const CONFIG = {
  server_name: "localhost",
  listeners: [{ port: PORT, bind_addresses: ["127.0.0.1"], type: "http", resources: [{ names: ["client"] }] }],
  database: { name: "sqlite3", args: { database: "synapse.db" } },
  signing_key_path: "signing.key",
  macaroon_secret_key: "for tests",
  report_stats: false,
  trusted_key_servers: [],
  enable_registration: true,
  enable_registration_without_verification: true,
  bcrypt_rounds: 4,
  filter_timeline_limit: 10,
  rc_message: UNLIMITED,
  rc_registration: UNLIMITED,
  rc_room_creation: UNLIMITED,
  rc_invites: { per_room: UNLIMITED, per_user: UNLIMITED, per_issuer: UNLIMITED },
};

/** The first result of `find` that is truthy. `what` is called to describe a failure. */
export async function until(what, find) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(100)) {
    const found = await find();
    if (found) return found;
  }
  return assert.fail(`gave up waiting for ${await what()}`);
}

/** Starts it on the data in `folder`, and returns the function that stops it. */
export async function startSynapse(folder) {
  const cwd = writeAll(folder, { "config.yaml": JSON.stringify(CONFIG) });
  const [python, words] = [process.env.SYNAPSE_PYTHON, ["-m", "synapse.app.homeserver", "--config-path", "config.yaml"]];
  const log = openSync(join(folder, "log"), "a");
  const server = spawn(python, words, { cwd, stdio: ["ignore", log, log] });
  const ended = once(server, "exit");
  await until(
    () => "Synapse",
    () => {
      if (server.exitCode !== null) assert.fail(execFileSync("tail", ["log"], { cwd, encoding: "utf8" }));
      return fetch(`${HOMESERVER}/_matrix/client/versions`).catch(() => false);
    },
  );
  return () => server.kill("SIGKILL") && ended;
}

export async function register(username) {
  const account = JSON.stringify({ username, password: username, auth: { type: "m.login.dummy" } });
  const answer = await fetch(`${HOMESERVER}/_matrix/client/v3/register`, { method: "POST", body: account });
  const { user_id: id, access_token: token } = await answer.json();
  async function request(method, path, body, type = "application/json") {
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const response = await fetch(`${HOMESERVER}/_matrix/${path}`, { method, headers, body });
    if (!response.ok) assert.fail(`${path}: ${await response.text()}`);
    return response;
  }
  const call = async (method, path, body) => (await request(method, `client/v3/${path}`, JSON.stringify(body))).json();
  const send = async (room, content) => (await call("PUT", `rooms/${room}/send/m.room.message/${randomUUID()}`, content)).event_id;
  return {
    id,
    token,
    call,
    say: (room, body, more) => send(room, { msgtype: "m.text", body, ...more }),
    redact: (room, event) => call("PUT", `rooms/${room}/redact/${event}/${randomUUID()}`, {}),
    async sendFile(room, body, mimetype, bytes) {
      const { content_uri: url } = await (await request("POST", "media/v3/upload", bytes, mimetype)).json();
      return send(room, { msgtype: mimetype.startsWith("image/") ? "m.image" : "m.file", body, url, info: { mimetype, size: bytes.length } });
    },
    download: async (url) => Buffer.from(await (await request("GET", `client/v1/media/download/${url.slice("mxc://".length)}`)).arrayBuffer()),
    /** The room's messages from `sender`, the oldest first. */
    async messages(room, sender) {
      const { chunk } = await call("GET", `rooms/${room}/messages?dir=f&limit=1000`);
      return chunk.filter((event) => event.type === "m.room.message" && event.sender === sender);
    },
  };
}
