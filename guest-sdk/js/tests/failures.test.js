import assert from "node:assert/strict";
import { test } from "node:test";
import { build, SDK } from "./project.js";

const TOOL = { name: "one", description: "The first.", parameters: { type: "object", properties: { path: { type: "string" } } } };
const registering = (...tools) =>
  `export function register(api) {\n${tools.map((tool) => `api.registerTool(${JSON.stringify(tool)}, () => {});`).join("\n")}\n}`;

function fails(files, ...patterns) {
  const { folder, status, stdout, stderr, component } = build(files);
  assert.deepEqual({ status, stdout, component }, { status: 1, stdout: "", component: undefined }, stderr);
  for (const pattern of patterns) assert.match(stderr, pattern);
  for (const noise of [folder, SDK, "bundle.js", "node:internal"]) assert.ok(!stderr.includes(noise), stderr);
}

test("a missing entry", () => {
  fails({ "package.json": {} }, /no entry.*"main" in package\.json/);
  fails({}, /index\.js is not a file/);
});

test("a damaged package.json", () => fails({ "package.json": "{" }, /^package\.json is not valid JSON/));

test("an App", () => fails({ "index.js": "", "kimi.plugin.json": { "x-kiki": { activation: "app" } } }, /App cannot be sandboxed/));

test("a syntax error", () => fails({ "index.js": 'import "./lib/a.ts";', "lib/a.ts": "\nconst a: number = ;" }, /lib\/a\.ts:2:19/));

test("imports that the sandbox lacks, all at once", () =>
  fails(
    {
      "index.js": ['import "node:child_process";', "import 'net';", 'import "wasi:sockets/tcp@0.2.0";', 'import "absent";', 'import "./gone.js";', 'import "forks";'].join("\n"),
      "node_modules/forks/index.js": 'require("cluster");',
    },
    /^index\.js:1:8: cannot import "node:child_process": .*no processes.*keep this a Node plugin/m,
    /^index\.js:2:8: cannot import "net": .*use `fetch`/m,
    /^index\.js:3:8: cannot import "wasi:sockets\/tcp@0\.2\.0": the host offers no such module/m,
    /^index\.js:4:8: cannot import "absent": .*npm install/m,
    /^index\.js:5:8: cannot import "\.\/gone\.js": there is no such file/m,
    /^node_modules\/forks\/index\.js:1:9: cannot import "cluster"/m,
  ));

test("definitions that differ from x-kiki's", () => {
  const changed = { ...TOOL, parameters: { type: "object", properties: { path: { type: "number" } } } };
  fails(
    {
      "index.js": registering(changed, { ...TOOL, name: "extra" }),
      "kimi.plugin.json": { "x-kiki": { tools: [TOOL, { ...TOOL, name: "missing" }] } },
    },
    /"one" differs from x-kiki\.tools: parameters\.properties\.path\.type is "number" in the code, and "string" in the manifest; change/,
    /registers "extra", which is not under x-kiki\.tools/,
    /does not register "missing"/,
  );
});

test("an IM adapter", () =>
  fails({ "index.js": "export function register(api) {\n  api.registerImAdapter({}, {});\n}" }, /IM adapters are Rust only for now/, /index\.js:2:7/));

test("an entry with no register", () => fails({ "index.js": "export default {};" }, /write `export function register\(api\)`/));

test("a throw as the entry loads", () =>
  fails({ "index.js": "\nconst key = crypto.randomUUID();\nexport const register = () => key;" }, /^the entry failed to load:\nError: crypto\.randomUUID is not available while .*\n    at index\.js:2:20\n$/));

test("a hidden file is not built in", () =>
  fails({ "index.js": 'import fs from "node:fs";\nfs.readFileSync(".env");', ".env": "KEY=1" }, /\.env is hidden or outside the package/, /index\.js:2:4/));
