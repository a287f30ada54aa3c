// How to start each agent headless against a model at `base`, and what it calls its tools.

import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const MODULES = join(import.meta.dirname, "../../../target/agents/node_modules");
const PLATFORM = `${process.platform}-${process.arch}`;
const CODEX = join(MODULES, ".bin/codex");

/** What a user does by typing /hooks in Codex. */
async function trustCodexHooks({ env, cwd }) {
  const server = spawn(CODEX, ["app-server"], { env, cwd, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "tests", version: "1" } } });
  send({ method: "initialized" });
  send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    server.stdin.end();
    for (const { key, currentHash } of result.data[0].hooks) {
      const table = `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(env.HOME, ".codex/config.toml"), table);
    }
  }
}

const ones = (prefix, names) => Object.fromEntries(names.map((name) => [prefix + name, "1"]));

export const AGENTS = {
  kimi: (base) => ({
    command: [join(MODULES, ".bin/kimi"), "-p", "go"],
    acp: ["acp"],
    env: {
      KIMI_MODEL_NAME: "mock",
      KIMI_MODEL_PROVIDER_TYPE: "openai",
      KIMI_MODEL_BASE_URL: `${base}/v1`,
      KIMI_MODEL_API_KEY: "dummy",
      KIMI_MCP_STARTUP_WAIT_MS: "20000",
      KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START: "0",
      ...ones("KIMI_", ["DISABLE_TELEMETRY", "CODE_NO_AUTO_UPDATE"]),
    },
  }),
  codex: (base) => ({
    command: [CODEX, "exec", "--sandbox", "danger-full-access", "-c", 'mcp_servers.plugpen.default_tools_approval_mode="approve"', "go"],
    env: { MOCK_KEY: "dummy" },
    files: {
      ".codex/config.toml": `# The user's own.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = { plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false, daemon_updates = false, api_key_model_discovery = false }

[model_providers.mock]
name = "mock"
base_url = "${base}/v1"
env_key = "MOCK_KEY"
`,
    },
    afterConnect: trustCodexHooks,
  }),
  claude: (base) => ({
    command: [join(MODULES, `@anthropic-ai/claude-code-${PLATFORM}/claude`), "-p", "go", "--allowedTools", "Bash,mcp__plugpen"],
    env: { ANTHROPIC_BASE_URL: base, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  }),
  gemini: (base) => ({
    command: [join(MODULES, ".bin/gemini"), "--yolo", "-m", "gemini-2.5-flash", "-p", "go"],
    acp: ["--acp", "-m", "gemini-2.5-flash"],
    env: { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: base, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),
  opencode: (base) => ({
    command: [join(MODULES, `opencode-${PLATFORM}/bin/opencode`), "run", "go"],
    acp: ["acp"],
    env: { npm_config_offline: "true", ...ones("OPENCODE_DISABLE_", ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]) },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "mock/m",
        provider: { mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${base}/v1`, apiKey: "dummy" }, models: { m: { modalities: { input: ["text", "image"], output: ["text"] } } } } },
        enabled_providers: ["mock"],
        share: "disabled",
      }),
    },
  }),
};

/** The step that calls one of plugpen's served tools. */
export function served(agent, name, input) {
  if (agent === "codex") return { namespace: "mcp__plugpen", name, input };
  return { name: ({ gemini: "mcp_plugpen_", opencode: "plugpen_" }[agent] ?? "mcp__plugpen__") + name, input };
}

/** The step that runs a line in the agent's own shell tool. */
export function shell(agent, command) {
  if (agent === "codex") return { name: "exec_command", input: { cmd: command } };
  const name = { gemini: "run_shell_command", opencode: "bash" }[agent] ?? "Bash";
  return { name, input: { command, description: "A command" } };
}

/** The step that writes a file with the agent's own tool. Only for those that speak ACP. */
export function write(agent, path) {
  const [name, key] = { kimi: ["Write", "path"], gemini: ["write_file", "file_path"], opencode: ["write", "filePath"] }[agent];
  return { name, input: { [key]: path, content: "written" } };
}
