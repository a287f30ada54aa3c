// An echo server as the MCP SDK's users write one. Its twin is plugins/echo.

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";

/** @returns {McpServer} */
export function echoServer() {
  const server = new McpServer({ name: "echo", version: "0.1.0" });
  server.registerTool(
    "echo",
    { description: "Return the text unchanged.", inputSchema: { text: z.string() } },
    ({ text }) => ({ content: [{ type: "text", text }] }),
  );
  return server;
}
