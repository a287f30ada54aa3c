import type { Api, Result } from "plugpen";
import { addTools } from "./tool.js";

// The cases name lines of this file.
function explode(message: string): never {
  throw new RangeError(message, { cause: new Error("the fuse") });
}

export function addResults(api: Api): void {
  api.registerTool<Result>({ name: "result", description: "Returns its arguments.", parameters: { type: "object" } }, (result) => result);
  addTools(api, {
    throws: ({ message }) => explode(message),
    throws_late: () => new Promise(() => setTimeout(() => explode("in a timer"), 1)),
    throws_text: ({ message }) => Promise.reject(message),
    logs_error: () => (console.error("caught", new Error("only logged")), "went on"),
    logs: () => (console.log("counted", { apples: 3 }), "logged"),
    progress: (_, { progress }) => (progress({ kind: "progress", text: "half", percent: 50 }), progress(), "done"),
    settings: (_, { settings }) => ({ ...settings, salt: settings.salt?.length, keys: Object.keys(settings).toSorted().join() }),
    context: (_, { signal, imageIn, approvedPaths, workspaceRoot }) => ({
      aborted: signal.aborted,
      imageIn,
      approvedPaths: approvedPaths.length,
      startsInWorkspace: workspaceRoot === process.cwd(),
    }),
    media: (_, { media }) => media.generate({}),
    message: (input, { messages }) => messages.send(input),
  });
}
