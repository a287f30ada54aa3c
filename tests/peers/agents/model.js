// A scripted model on loopback, in the wire formats of four providers.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const chunk = (delta, reason) => ({ choices: [{ index: 0, delta, finish_reason: reason }] });

// Each turns a step, which is a tool call or else the end, into the events of one answer.
const FORMATS = {
  "/chat/completions": (step, id) => {
    const call = step && { name: step.name, arguments: JSON.stringify(step.input) };
    const delta = step ? { tool_calls: [{ index: 0, id, type: "function", function: call }] } : { content: "done" };
    return [chunk({ role: "assistant", ...delta }), chunk({}, step ? "tool_calls" : "stop"), "[DONE]"];
  },
  "/responses": (step, id) => {
    const item = step
      ? { type: "function_call", call_id: id, namespace: step.namespace, name: step.name, arguments: JSON.stringify(step.input) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };
    return [{ type: "response.output_item.done", item }, { type: "response.completed", response: { id } }];
  },
  ":streamGenerateContent": (step) => {
    const part = step ? { functionCall: { name: step.name, args: step.input } } : { text: "done" };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
  "/messages": (step, id) => {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const block = step ? { type: "tool_use", id, name: step.name, input: {} } : { type: "text", text: "" };
    const delta = step ? { type: "input_json_delta", partial_json: JSON.stringify(step.input) } : { type: "text_delta", text: "done" };
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: "mock", content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: step ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** Makes the tool calls in `steps`, one to a request, and keeps those requests. */
export async function startModel(steps) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const route = Object.keys(FORMATS).find((ending) => request.url.split("?")[0].endsWith(ending));
    if (!route) return void response.writeHead(404).end();
    const body = await json(request);
    // A request with no tools asks for a title or the like, and is not a part of the conversation.
    const step = body.tools?.length ? steps[requests.push(body) - 1] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of FORMATS[route](step, `call_${requests.length}`)) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { base: `http://127.0.0.1:${server.address().port}`, requests, close: () => server.close().closeAllConnections() };
}
