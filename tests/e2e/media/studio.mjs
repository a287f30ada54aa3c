// Providers and tools that run the code they are given. Each step is noted in the file that the description names.
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const manifest = JSON.parse(fs.readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));
const kiki = manifest["x-kiki"];
const note = (value) => fs.appendFileSync(manifest.description, `${JSON.stringify(value)}\n`);

function evaluate(code, input, context) {
  const helpers = {
    fs,
    sleep,
    input,
    context,
    isOpen: () => fs.existsSync(`${manifest.description}.gate`),
    file(name, content = "made", more = {}) {
      const path = `${context.stagingDir}/${name}`;
      if (content !== null) fs.writeFileSync(path, content);
      return { path, name, mime: "text/plain", kind: "file", role: "original", complete: true, ...more };
    },
    done: (...artifacts) => ({ state: "complete", artifacts }),
    later: (poll, more = {}) => ({ state: "pending", phase: "generation", retryAfterMs: 1, handle: { version: 1, data: { poll } }, ...more }),
  };
  return new Function(...Object.keys(helpers), `return (async () => { ${code} })()`)(...Object.values(helpers));
}

export function register(api) {
  for (const tool of kiki.tools) {
    api.registerTool(tool, async (input, context) => ({ output: JSON.stringify((await evaluate(input.code, input, context)) ?? null) }));
  }
  for (const definition of kiki.mediaProviders) {
    const step = (method, answer) => async (input, context) => {
      note({ method, provider: definition.id, input, settings: context.settings, pid: process.pid });
      return answer(input, context);
    };
    api.registerMediaProvider(definition, {
      describe: step("describe", () => ({ models: [{ id: "one", kind: "image" }] })),
      submit: step("submit", (input, context) => evaluate(input.request.options?.code ?? "return done(file('a.txt'))", input, context)),
      poll: step("poll", (handle, context) => evaluate(handle.data.poll, handle, context)),
      cancel: step("cancel", () => ({ remote: "requested", billing: "unknown" })),
      ...(definition.kinds.includes("tts") ? { voices: step("voices", () => ({ voices: [{ id: "ann", languages: ["en"] }] })) } : {}),
    });
  }
}

export function activate() {}
