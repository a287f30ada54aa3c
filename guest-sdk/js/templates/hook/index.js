/** @param {import("plugpen").Api} api */
export function register(api) {
  api.registerHook({ event: "PreToolUse", matcher: "Edit|Write" }, ({ tool_input }) => {
    if (tool_input.file_path?.endsWith(".lock")) {
      return { block: "Let the package manager write lock files." };
    }
  });
}
