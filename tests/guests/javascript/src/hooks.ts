import type { Api } from "plugpen";

export function addHooks(api: Api): void {
  api.registerHook({ event: "PreToolUse", matcher: "Bash", name: "commands" }, ({ tool_input }) =>
    tool_input.command.includes("rm -rf") ? { block: "Too sweeping." } : undefined,
  );
  api.registerHook({ event: "PreToolUse", matcher: "Write", name: "writes", failClosed: true }, ({ tool_input }) => tool_input.answer);
  api.registerHook({ event: "UserPromptSubmit" }, async ({ prompt }, { settings }) => ({ addContext: `${settings.greeting}, ${prompt}` }));
}
