// A plugin's MCP server with the tools that the conformance suite calls, less the plugin's name.

import { setTimeout } from "node:timers/promises";

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");
const text = { type: "text", text: "Some words." };
const image = { type: "image", mimeType: "image/png", data: base64("89504e470d0a1a0a0000000d49484452") };
const audio = { type: "audio", mimeType: "audio/wav", data: base64("524946460400000057415645") };
const resource = {
  type: "resource",
  resource: { uri: "test://note", mimeType: "text/plain", text: "A note." },
};

const RESULTS = {
  simple_text: { content: [text] },
  image_content: { content: [image] },
  audio_content: { content: [audio] },
  embedded_resource: { content: [resource] },
  multiple_content_types: { content: [text, image, resource] },
  error_handling: { content: [text], isError: true },
  tool_with_progress: { content: [text] },
};
const WITH_DEFINITIONS = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { type: "object", properties: { city: { type: "string" } } } },
  properties: { address: { $ref: "#/$defs/address" } },
  additionalProperties: false,
};

const tool = (name, inputSchema = { type: "object" }) => ({ name, description: name, inputSchema });
const tools =
  process.argv[2] === "json"
    ? [tool("schema_2020_12_tool", WITH_DEFINITIONS)]
    : Object.keys(RESULTS).map((name) => tool(name));

const server = new Server({ name: "tools", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
  for (const progress of params.name === "tool_with_progress" ? [0, 50, 100] : []) {
    const report = { progressToken: params["_meta"].progressToken, progress, total: 100 };
    await sendNotification({ method: "notifications/progress", params: report });
    await setTimeout(100);
  }
  return RESULTS[params.name];
});
await server.connect(new StdioServerTransport());
