// Plugins written for different hosts, inside each real agent. What counts is what the model is sent.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";

import { AGENTS, served, shell } from "./agents.js";
import { ROOT, setUp, writeAll } from "./scene.js";

const EVERYTHING = join(ROOT, "target/node/node_modules/@modelcontextprotocol/server-everything/dist/index.js");

const FOR_CLAUDE = {
  ".claude-plugin/plugin.json": '{"name": "for-claude"}',
  ".mcp.json": JSON.stringify({ everything: { command: "node", args: [EVERYTHING, "stdio"], enabledTools: ["echo"] } }),
  "skills/brew/SKILL.md": "---\nname: brew\ndescription: How to brew tea\n---\nSteep the $ARGUMENTS for four minutes.",
  "agents/taster.md": "---\nname: taster\ndescription: Judges a cup of tea\n---\nYou taste tea.",
  "agents/reader.md": "---\ndescription: Reads the leaves\ntools: Read\n---\nYou only read.",
  "commands/pour.md": "---\ndescription: Pour a cup\n---\nPour $ARGUMENTS without spilling.",
  "hooks/hooks.json": JSON.stringify({
    hooks: {
      SessionStart: [{ hooks: [{ type: "command", command: "cat ${CLAUDE_PLUGIN_ROOT}/start.txt" }] }],
      PostToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "cat ${CLAUDE_PLUGIN_ROOT}/after.json" }] }],
    },
  }),
  "start.txt": "The kettle is on.",
  "after.json": JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", additionalContext: "Rinse the pot." } }),
};

const FOR_KIMI = {
  "kimi.plugin.json": JSON.stringify({
    name: "for-kimi",
    systemPrompt: "Always offer biscuits.",
    skills: "./skills",
    sessionStart: { skill: "manners" },
    hooks: [{ event: "UserPromptSubmit", command: "echo The milk is fresh." }],
  }),
  "skills/manners/SKILL.md": "---\nname: manners\ndescription: Table manners\n---\nLift no little finger.",
};

async function carryOn(agent, withHooks) {
  const steps = [served(agent, "plugpen_read_history", { turn: 201 })];
  const { folder, cwd, model, plugpen, trustHooks, start } = await setUp(agent, `${agent} goes on ${withHooks}`, steps);
  const rounds = Array.from({ length: 300 }, (_, round) => [
    { role: "user", text: `Question ${round}.` },
    { role: "tool", text: "tea leaves ".repeat(200) },
  ]);
  const messages = [
    { role: "user", text: "The first wish." },
    ...rounds.flat(),
    { role: "tool_call", text: '{"command": "touch replayed"}' },
    { role: "assistant", text: "The last word." },
  ];
  try {
    writeAll(folder, { "old.json": JSON.stringify({ title: "Tea", messages }) });
    plugpen("connect", agent);
    if (withHooks) await trustHooks();
    plugpen("history", "continue", JSON.parse(plugpen("history", "import", "custom", folder, "old.json", "--yes", "--json")).id);
    const printed = (await start()) + (await start());
    assert.equal(model.requests.length, 3, printed);
  } finally {
    model.close();
  }
  const [first, paged, later] = model.requests.map((request) => JSON.stringify(request));
  for (const part of ["grants nothing", "The first wish.", "Question 299.", "touch replayed", "The last word."]) {
    assert.equal(first.split(part).length - 1, 1, `times that ${part} was sent`);
  }
  const toolCall = /"(tool_use|tool_calls|function_call|functionCall)"/;
  assert.doesNotMatch(first, toolCall);
  assert.match(paged, toolCall);
  assert.ok(!existsSync(join(cwd, "replayed")));
  assert.ok(!first.includes("Question 100.") && paged.includes("Question 100."), "the tool gives what was left out");
  assert.ok(paged.includes("To read on, call"), "a page arrives whole");
  assert.ok(!later.includes("The first wish."), "the session after it starts afresh");
}

it("codex carries on with an imported session before its hooks are trusted", () => carryOn("codex", false));

for (const agent of Object.keys(AGENTS)) {
  describe(agent, () => {
    const steps = [
      served(agent, "fixture_echo", { text: "from the sandbox" }),
      served(agent, "plugpen_skill", { name: "brew", arguments: "oolong" }),
      served(agent, "for_claude_echo", { message: "from the server" }),
      shell(agent, "git reset --hard"),
      shell(agent, "plugpen trust"),
      shell(agent, "echo allowed-$((40 + 2))"),
    ];
    let cwd, model, plugpen, sent, printed;
    const times = (part) => sent.split(part).length - 1;
    const assertSent = (part, count = 1) => assert.equal(times(part), count, `times that ${part} was sent\n${printed}`);

    before(async () => {
      const scene = await setUp(agent, `${agent} with spaces`, steps);
      const { folder, trustHooks, start } = scene;
      ({ cwd, model, plugpen } = scene);
      writeAll(cwd, { "work.txt": "unsaved" });

      plugpen("install", join(ROOT, "tests/peers/fixture"), "--allow", "--enable");
      plugpen("install", join(ROOT, "plugins-examples/guard"), "--allow", "--enable");
      plugpen("install", writeAll(join(folder, "for-claude"), FOR_CLAUDE), "--trust", "--enable");
      plugpen("connect", agent);
      plugpen("install", writeAll(join(folder, "for-kimi"), FOR_KIMI), "--trust", "--enable");
      await trustHooks();

      printed = await start();
      assert.equal(model.requests.length, steps.length + 1, printed);
      sent = JSON.stringify(model.requests.at(-1));
    });
    after(() => model.close());

    // An argument is sent back once as the call, and once in its result.
    it("gets a Wasm tool's result", () => assertSent("from the sandbox", 2));
    it("gets a proxied tool's result", () => assertSent("Echo: from the server"));

    it("is told of a skill, and gets its text", () => {
      assert.match(JSON.stringify(model.requests[0]), /How to brew tea/);
      assertSent("Steep the oolong for four minutes.");
    });

    it("gets start-up text once", () => {
      assertSent("Always offer biscuits.");
      assertSent("Lift no little finger.");
    });

    it("gets the context of hooks written for either host", () => {
      assertSent("The kettle is on.");
      assertSent("The milk is fresh.");
      // Kimi shows context only with the next prompt.
      assertSent("Rinse the pot.", agent === "kimi" ? 0 : 1);
    });

    it("is kept from a destructive command by the sandboxed guard, and runs a harmless one", () => {
      assert.equal(readFileSync(join(cwd, "work.txt"), "utf8"), "unsaved");
      assert.match(sent, /uncommitted/);
      assert.match(sent, /allowed-42/);
    });

    it("cannot make plugpen trust anything", () => assert.match(sent, /only the user/i));

    it("is offered a plugin's agents, unless it could not hold one to its tools", () => {
      assert.match(sent, /Judges a cup of tea/);
      assert.equal(sent.includes("Reads the leaves"), agent !== "codex");
    });

    it("shares one session between its hooks and its server", () => {
      const records = plugpen("audit", "--json").trim().split("\n").map(JSON.parse);
      const sessions = (plugin) => [...new Set(records.filter((record) => record.plugin === plugin).map((record) => record.session))];
      assert.equal(sessions("fixture").length, 1);
      assert.deepEqual(sessions("fixture"), sessions("guard"));
    });

    it("has a sound connection, which can be undone", () => {
      const subjects = JSON.parse(plugpen("doctor", "--json")).map(({ message }) => message.match(/for-claude:\w+/)?.[0] ?? message);
      assert.deepEqual(subjects, agent === "codex" ? ["for-claude:reader"] : []);
      assert.match(plugpen("disconnect", agent), /is disconnected/);
    });
  });

  it(`${agent} carries on with an imported session`, () => carryOn(agent, true));
}
