// An entry whose one tool runs the code that a test sends it.
import * as processes from "node:child_process";
import * as fs from "node:fs";

const manifest = JSON.parse(fs.readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));
const note = (words) => fs.appendFileSync(manifest.description, `${words}\n`);
const AsyncFunction = (async () => {}).constructor;
const state = {};
note(`start ${process.pid}`);

export function register(api) {
  for (const definition of manifest["x-kiki"].tools) {
    api.registerTool(definition, async (args, context) => {
      const scope = { args, context, fs, processes, note, state };
      const result = await new AsyncFunction(...Object.keys(scope), args.code)(...Object.values(scope));
      return typeof result === "object" ? result : { output: String(result) };
    });
  }
}

export function activate(context) {
  if (context.settings.colour === "bad") throw new Error("no such colour");
  state.app = context;
  note(`activate ${JSON.stringify(context.settings)}`);
}

export function deactivate() {
  note("deactivate");
}

export function handlePanelRequest(action, args, context) {
  if (action === "fail") throw new Error("no such action");
  return { action, args, settings: context.settings };
}

export function installPrerequisite({ consent, destination }) {
  fs.writeFileSync(destination, `#!/bin/sh\necho ${consent}\n`, { mode: 0o755 });
  return destination;
}
