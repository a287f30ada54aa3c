import { createHash, randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { EOL } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { format } from "node:util";
import type { Api } from "plugpen";
import { addTools } from "./tool.js";

export function addPlatform(api: Api): void {
  addTools(api, {
    // A sequence that went on from the snapshot would be the same in two calls.
    random: () => [Math.random(), crypto.randomUUID(), randomBytes(8).toString("hex")].join(" "),
    sha256: ({ text }) => createHash("sha256").update(text).digest("hex"),
    recode: ({ text, from, to, start, end }) => Buffer.from(text, from).toString(to, start, end),
    words: ({ text }) => text.match(/\p{L}+/gu).join("|"),
    environment: () => format("%d variables%s", Object.keys(process.env).length, EOL),
    async clock() {
      const start = performance.now();
      await sleep(20);
      return { waited: performance.now() - start >= 19, isToday: new Date().getFullYear() >= 2025 };
    },
    async events() {
      const emitter = new EventEmitter();
      setTimeout(() => emitter.emit("rang", "twice"), 1).unref();
      return once(emitter, "rang");
    },
    objects: ({ count }) => Array.from({ length: count }, (_, index) => ({ index, name: `#${index}` })).length,
    aborts: () => sleep(10_000, "slept", { signal: AbortSignal.any([AbortSignal.timeout(1)]) }),
  });
}
