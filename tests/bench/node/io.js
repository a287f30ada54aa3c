// File and HTTP work behind MCP tools. Its twins are plugins/files and plugins/http.

import { readFileSync } from "node:fs";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

/**
 * @param {number} total
 * @returns {import("@modelcontextprotocol/sdk/types.js").CallToolResult}
 */
function reply(total) {
  return { content: [{ type: "text", text: String(total) }] };
}

const server = new McpServer({ name: "io", version: "0.1.0" });

server.registerTool(
  "read_each",
  {
    description: "Read the numbered files of a folder one by one, and count their bytes.",
    inputSchema: { folder: z.string(), count: z.number().int() },
  },
  ({ folder, count }) => {
    let total = 0;
    for (let number = 0; number < count; number++) {
      total += readFileSync(`${folder}/${number}.txt`).length;
    }
    return reply(total);
  },
);

server.registerTool(
  "get",
  {
    description: "Request a URL several times in a row, and count the bytes of the bodies.",
    inputSchema: { url: z.string(), count: z.number().int() },
  },
  async ({ url, count }) => {
    let total = 0;
    for (let sent = 0; sent < count; sent++) {
      const response = await fetch(url);
      total += (await response.arrayBuffer()).byteLength;
    }
    return reply(total);
  },
);

await server.connect(new StdioServerTransport());
