// The MCP SDK's stateless HTTP server, in its quickest form: no framework, and JSON replies.

import { createServer } from "node:http";

import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

import { echoServer } from "./echo-server.js";

const listener = createServer(async (request, response) => {
  // Without sessions, the SDK needs a new server and transport for each request.
  const server = echoServer();
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
});

listener.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  console.log(`http://127.0.0.1:${port}/mcp`);
});
