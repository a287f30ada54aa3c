// Calls a tool, and turns its result from Kiki's shape into the host's.

import { context, toolCall } from "./context.js";
import { find, tools } from "./registry.js";
import { run } from "./running.js";

/** @typedef {{ tag: "text", val: string } | { tag: "image", val: { format: string, bytes: Uint8Array } }} Content */

const IMAGE_START = /^data:image\/(png|jpeg|webp);base64,/;
const RESULT_SHAPE = 'a tool must return {output}, with text or a list of "text" and "image_url" parts';

/** @type {(part: import("./index.js").Part) => Content} */
function content(part) {
  if (part?.type === "text" && typeof part.text === "string") return { tag: "text", val: part.text };
  if (part?.type !== "image_url") throw new TypeError(RESULT_SHAPE);
  const start = IMAGE_START.exec(part.imageUrl?.url);
  if (!start) throw new TypeError("an image must be a PNG, JPEG or WebP file in a base64 data: URL of that type");
  const bytes = /** @type {any} */ (Uint8Array).fromBase64(part.imageUrl.url.slice(start[0].length));
  return { tag: "image", val: { format: start[1], bytes } };
}

/** @type {(output: unknown) => Content[]} */
function contents(output) {
  if (typeof output === "string") return [{ tag: "text", val: output }];
  if (!Array.isArray(output)) throw new TypeError(RESULT_SHAPE);
  return output.map(content);
}

/** @type {(name: string, json: string) => Promise<import("./running.js").Outcome<Content[]>>} */
export function callTool(name, json) {
  return run(async () => {
    const { definition, implementation } = find(tools, name);
    const args = JSON.parse(json);
    toolCall.accesses = definition.accesses;
    toolCall.args = args;
    const result = await implementation(args, context);
    const parts = contents(result?.output);
    if (result.isError !== true) return { tag: "ok", val: parts };
    return { tag: "err", val: parts.flatMap(({ tag, val }) => (tag === "text" ? val : [])).join("\n") };
  });
}
