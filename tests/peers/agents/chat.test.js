// The Matrix example against a real Synapse, and real agents that answer in its rooms.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import { served, shell, write } from "./agents.js";
import { PLUGPEN, ROOT, setUp, writeAll } from "./scene.js";
import { HOMESERVER, register, startSynapse, until } from "./synapse.js";

const FOLDER = join(process.cwd(), "chat");
const DOT = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==", "base64");
// Without these, Kimi asks about SendMessage, and not about a write in a Git work tree.
const KIMI_RULES = `[permission]
ask = [{ pattern = "Write" }, { pattern = "Edit" }]
allow = [{ pattern = "mcp__plugpen__SendMessage" }]
`;
const env = { PATH: process.env.PATH, HOME: join(FOLDER, "user"), PLUGPEN_HOME: join(FOLDER, "home") };
const cwd = writeAll(join(FOLDER, "work"), { "dot.png": DOT });

const plugpen = (...words) => execFileSync(PLUGPEN, words, { env, cwd, encoding: "utf8" });
const im = (...words) => JSON.parse(plugpen("im", ...words, "--json"));
const waitFor = (what, find) => until(() => `${what}\n${plugpen("im", "list")}`, find);
let stopSynapse, ann, eve, bot;

function killDaemon() {
  process.kill(JSON.parse(plugpen("daemon", "status", "--json")).pid, "SIGKILL");
  return waitFor("the daemon's end", () => !JSON.parse(plugpen("daemon", "status", "--json")).running);
}

/** A room of Ann's that the bot has joined on her invitation, and a way to wait for its next message there. */
async function newRoom() {
  const { room_id: room } = await ann.call("POST", "createRoom", { invite: [bot.id, eve.id] });
  await eve.call("POST", `join/${room}`, {});
  await waitFor("the bot to join", async () => bot.id in (await ann.call("GET", `rooms/${room}/joined_members`)).joined);
  let count = 0;
  async function next() {
    const event = await waitFor("the bot's message", async () => (await ann.messages(room, bot.id))[count]);
    count += 1;
    return { id: event.event_id, ...event.content };
  }
  return { room, next };
}

before(async () => {
  stopSynapse = await startSynapse(join(FOLDER, "synapse"));
  [ann, eve, bot] = await Promise.all(["ann", "eve", "bot"].map(register));
  plugpen("install", join(ROOT, "plugins-examples/matrix"), "--allow", "--enable");
  plugpen("settings", "matrix", "set", "homeserver", HOMESERVER);
  plugpen("settings", "matrix", "set", "token", bot.token);
  plugpen("settings", "matrix", "set", "inviters", ann.id);
  plugpen("im", "connect", "matrix/bot");
});

after(async () => {
  await stopSynapse?.();
  plugpen("daemon", "stop");
});

describe("the Matrix example", () => {
  let room, next;
  const records = () => im("history", "--session", "records", "--limit", "100").messages;
  const record = (id, holds = () => true) =>
    waitFor(`the record of ${id}`, () => records().find((message) => message.sourceMessageId === id && holds(message)));
  const send = (...words) => im("send", ...words, "--session", "records");

  it("joins on an inviter's invitation, and not on a stranger's", async () => {
    await eve.call("POST", "createRoom", { invite: [bot.id] });
    ({ room, next } = await newRoom());
    assert.deepEqual((await bot.call("GET", "joined_rooms")).joined_rooms, [room]);
  });

  it("records a room only once it is bound", async () => {
    await ann.say(room, "unbound");
    await waitFor("the target", () => plugpen("im", "targets").includes(ann.id));
    plugpen("im", "bind", "matrix/bot", room, "--session", "records", "--scope", "chat", "--sender", ann.id);
    await record(await eve.say(room, "bound 語 😀"));
    assert.deepEqual(records().map(({ text, identity }) => [text, identity.senderId]), [["bound 語 😀", eve.id]]);
  });

  it("carries mentions and replies both ways", async () => {
    const asked = await record(await ann.say(room, "bot: hello", { "m.mentions": { user_ids: [bot.id] } }));
    assert.ok(asked.mentioned && !records()[0].mentioned);
    send("hello yourself", "--reply-to", asked.sourceMessageId, "--mention", ann.id);
    const sent = await next();
    assert.equal(sent["m.relates_to"]["m.in_reply_to"].event_id, asked.sourceMessageId);
    assert.deepEqual(sent["m.mentions"].user_ids, [ann.id]);
    const reply = await record(await ann.say(room, "thanks", { "m.relates_to": { "m.in_reply_to": { event_id: sent.id } } }));
    assert.equal(reply.replyToMessageId, sent.id);
  });

  it("applies the sender's edit and a redaction, and no edit of another's", async () => {
    const id = await ann.say(room, "frist");
    const edit = (user, body) =>
      user.say(room, `* ${body}`, { "m.new_content": { msgtype: "m.text", body }, "m.relates_to": { rel_type: "m.replace", event_id: id } });
    await edit(ann, "first");
    await edit(eve, "forged");
    await record(await eve.say(room, "after the edits"));
    assert.equal((await record(id)).text, "first");
    await ann.redact(room, id);
    assert.equal((await record(id, (message) => message.retracted)).text, "");
  });

  it("carries an image both ways", async () => {
    const { parts } = await record(await ann.sendFile(room, "dot.png", "image/png", DOT));
    assert.deepEqual([parts[0].kind, parts[0].file.size], ["image", DOT.length]);
    send("a dot", "--attach", "dot.png");
    const image = [await next(), await next()].find(({ msgtype }) => msgtype === "m.image");
    assert.deepEqual(await ann.download(image.url), DOT);
  });

  it("reads the server's history", () => {
    const { messages } = im("history", "--session", "records", "--platform", "--limit", "50");
    assert.ok(messages.some(({ text }) => text === "unbound"));
  });

  it("loses and repeats nothing when the daemon or the server is killed", async () => {
    const known = records().length;
    send("once", "--request-id", "r");
    await killDaemon();
    // More than one sync holds, so that the gap has to be filled.
    const missed = Array.from({ length: 25 }, (_, number) => `missed ${number}`);
    for (const text of missed) await ann.say(room, text);
    assert.ok(send("once", "--request-id", "r").deduplicated);
    await waitFor("what was missed", () => records().at(-1).text === missed.at(-1));
    await stopSynapse();
    stopSynapse = await startSynapse(join(FOLDER, "synapse"));
    await record(await ann.say(room, "back"));
    assert.deepEqual(records().slice(known).map(({ text }) => text), ["once", ...missed, "back"]);
    assert.equal((await ann.messages(room, bot.id)).filter(({ content }) => content.body === "once").length, 1);
  });
});

for (const agent of ["kimi", "gemini", "opencode"]) {
  describe(`${agent} in a room`, () => {
    const steps = [];
    let room, next, scene;
    const lastRequest = () => JSON.stringify(scene.model.requests.at(-1));
    const has = (file) => existsSync(join(scene.cwd, file));

    function bind(...more) {
      const driven = ["--agent", scene.acpCommand(), "--workspace", scene.cwd, "--trust"];
      plugpen("im", "bind", "matrix/bot", room, "--session", agent, "--sender", ann.id, ...driven, ...more);
    }

    /** Ann writes, and the model takes `step` before it says "done". */
    async function turn(text, step) {
      steps[scene.model.requests.length] = step;
      await ann.say(room, text);
      return (await next()).body;
    }

    async function allow(question) {
      await ann.say(room, question.match(/allow \w{10}/)[0]);
      return (await next()).body;
    }

    before(async () => {
      ({ room, next } = await newRoom());
      scene = await setUp(agent, `${agent} in a room`, steps, { PLUGPEN_HOME: env.PLUGPEN_HOME });
      if (agent === "kimi") writeAll(scene.folder, { "home/.kimi-code/config.toml": KIMI_RULES });
      scene.plugpen("connect", agent);
      bind();
    });

    after(() => {
      scene.model.close();
      plugpen("im", "unbind", "matrix/bot", room);
    });

    it("answers the bound sender, and hears nobody else", async () => {
      await eve.say(room, "Eve's wish.");
      assert.equal(await turn("Ann's wish."), "done");
      assert.ok(lastRequest().includes("Ann's wish.") && !lastRequest().includes("Eve's wish."));
      assert.equal(JSON.stringify(scene.model.requests.at(-1).tools).match(/"name":"[^"]*plugpen[^"]*ReadMessageHistory"/g).length, 1);
    });

    it("shows its model an image", async () => {
      await ann.sendFile(room, "dot.png", "image/png", DOT);
      assert.equal((await next()).body, "done");
      assert.ok(lastRequest().includes(DOT.toString("base64")));
    });

    it("tells its model of a file", async () => {
      await ann.sendFile(room, "notes.txt", "text/plain", Buffer.from("Buy tea."));
      assert.equal((await next()).body, "done");
      assert.match(lastRequest(), /notes\.txt/);
    });

    it("is refused a command and an edit by default", async () => {
      assert.match(await turn("Run it.", shell(agent, "touch refused")), /^done$|was refused/);
      assert.match(await turn("Write it.", write(agent, join(scene.cwd, "unwritten"))), /^done$|was refused/);
      assert.ok(!has("refused") && !has("unwritten"));
    });

    it("runs a command that the sender allows", async () => {
      bind("--approvals");
      const question = await turn("Run it now.", shell(agent, "touch allowed"));
      assert.ok(question.includes("touch allowed") && !has("allowed"), question);
      assert.equal(await allow(question), "done");
      assert.ok(has("allowed"));
    });

    it("calls SendMessage", async () => {
      const first = await turn("Report.", served(agent, "SendMessage", { text: "On my way." }));
      assert.match(first, /On my way\./);
      // OpenCode does not ask about an MCP server's tools, and Kimi has its rule.
      assert.equal(agent === "gemini" ? await allow(first) : first, "On my way.");
      assert.equal((await next()).body, "done");
    });

    it("goes on with its conversation after the daemon is killed", async () => {
      await killDaemon();
      plugpen("daemon", "start");
      assert.equal(await turn("Still there?"), "done");
      assert.ok(lastRequest().includes("Ann's wish."));
    });
  });
}
