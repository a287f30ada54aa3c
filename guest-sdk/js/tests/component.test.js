import assert from "node:assert/strict";
import { test } from "node:test";
import { build, SDK } from "./project.js";

const VARIABLES = { PLUGPEN_CANARY: "a-value-from-the-environment" };

/** The names of a component's own imports and exports start with their length. */
const names = (component, name) => component.includes(Buffer.concat([Buffer.of(0, name.length), Buffer.from(name)]));
const INTERFACES = {
  tools: "plugpen:plugin/tools@0.1.0",
  hooks: "plugpen:plugin/hooks@0.1.0",
  http: "wasi:http/outgoing-handler@0.2.10",
  files: "[method]descriptor.open-at",
};

function succeeds(files) {
  const built = build(files, VARIABLES);
  assert.deepEqual({ status: built.status, stderr: built.stderr }, { status: 0, stderr: "" });
  assert.ok(built.stdout.includes(built.folder), "it lists the files that went in");
  return { ...built, uses: Object.keys(INTERFACES).filter((key) => names(built.component, INTERFACES[key])) };
}

test("a project builds to the same bytes anywhere, with its packages and nothing of the machine", () => {
  const files = {
    "index.js": `
      import { readFileSync } from "node:fs";
      import { describe } from "modern";
      import old from "old";
      const { name } = JSON.parse(readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));
      const seen = [Date.now(), Math.random(), process.env.PLUGPEN_CANARY, process.cwd(), old.folder];
      export const register = (api) => api.registerTool({ description: describe(name, old.word), name }, () => fetch(seen));`,
    "kimi.plugin.json": { name: "same", "x-kiki": { tools: [{ schemaVersion: 1, name: "same", description: "same/old", disclosure: "deferred" }] } },
    "node_modules/modern/package.json": { type: "module", exports: "./main.js" },
    "node_modules/modern/main.js": 'export { join as describe } from "node:path";',
    "node_modules/old/package.json": { browser: { net: false } },
    "node_modules/old/index.js": `
      require("net");
      try { require("optional"); } catch {}
      module.exports = { word: require("path").basename("/very/old"), folder: __dirname };`,
  };
  const [first, second] = [succeeds(files), succeeds(files)];
  assert.ok(first.component.equals(second.component));
  for (const text of [first.folder, SDK, VARIABLES.PLUGPEN_CANARY]) assert.ok(!first.component.includes(text), text);
  assert.deepEqual(first.uses, ["tools", "http", "files"]);
});

test("only what is registered is exported, and only what is used is imported", () => {
  const { uses } = succeeds({
    "index.js": `
      // Nothing here uses fetch.
      export function register(api) {
        if (process.env.WITH_TOOL) api.registerTool({ name: "never", description: "Never." }, () => {});
        api.registerHook({ event: "Stop" }, () => {});
      }`,
  });
  assert.deepEqual(uses, ["hooks"]);
});
