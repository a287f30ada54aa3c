// Both generations of the official TypeScript client, against the server that `run` prepares.

import assert from "node:assert/strict";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpTransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { serveHttp } from "./http/serve.js";

const { PLUGPEN, PLUGPEN_HOME } = process.env;
assert(PLUGPEN && PLUGPEN_HOME, "run this with `make test-peers`");

const SERVER = { command: PLUGPEN, args: ["serve"], env: { PLUGPEN_HOME } };
const IDENTITY = { name: "peer", version: "0" };
const PNG_START = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
// Ends every page but the last, and says how to get the next.
const NOTICE = /\n\n\[Cut .*(?<tool>plugpen_read_attachment) with (?<args>\{.*\})\]$/s;

const http = await serveHttp();
after(() => http.stop());
const overHttp = (Transport) => new Transport(http.url, { requestInit: { headers: http.headers } });

async function connectV1(transport = new TransportV1(SERVER)) {
  const client = new ClientV1(IDENTITY);
  // This client tells only its transport what was negotiated.
  transport.setProtocolVersion ??= (negotiated) => (transport.protocolVersion = negotiated);
  await client.connect(transport);
  const call = (name, args, options) =>
    client.callTool({ name, arguments: args }, undefined, options);
  return { client, revision: transport.protocolVersion, call };
}

async function connectV2(clientOptions, transport = new StdioClientTransport(SERVER)) {
  const client = new Client(IDENTITY, clientOptions);
  await client.connect(transport);
  const call = (name, args, options) => client.callTool({ name, arguments: args }, options);
  return { client, revision: client.getNegotiatedProtocolVersion(), call };
}

const DISCOVERING = { versionNegotiation: { mode: "auto" } };
const PEERS = [
  ["v1", "2025-11-25", connectV1],
  ...["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map((revision) => [
    "v2 with initialize",
    revision,
    () => connectV2({ supportedProtocolVersions: [revision] }),
  ]),
  ["v2 with discovery", "2026-07-28", () => connectV2(DISCOVERING)],
  ["v1 over HTTP", "2025-11-25", () => connectV1(overHttp(HttpTransportV1))],
  [
    "v2 over HTTP",
    "2026-07-28",
    () => connectV2(DISCOVERING, overHttp(StreamableHTTPClientTransport)),
  ],
];

function textOf(result, { isError = false } = {}) {
  const text = result.content.map((part) => part.text).join("\n");
  assert.equal(result.isError ?? false, isError, text);
  return text;
}

for (const [label, revision, connect] of PEERS) {
  describe(`${label}, ${revision}`, { timeout: 60_000 }, () => {
    let peer;
    before(async () => (peer = await connect()));
    after(() => peer?.client.close());

    async function listTools() {
      const { tools } = await peer.client.listTools();
      return Object.fromEntries(tools.map((tool) => [tool.name, tool]));
    }

    it("negotiates the revision", () => {
      assert.equal(peer.revision, revision);
    });

    it("lists a tool with its description and schema", async () => {
      const { description, inputSchema } = (await listTools()).fixture_echo;
      assert.match(description, /Return the text unchanged/);
      assert.equal(inputSchema.properties.text.type, "string");
      assert.deepEqual(inputSchema.required, ["text"]);
    });

    it("marks as read-only just the tools that cannot write", async () => {
      const tools = await listTools();
      assert.equal(tools.fixture_read_beside.annotations.readOnlyHint, true);
      assert.equal(tools.fixture_write_late.annotations.readOnlyHint, false);
    });

    it("calls a tool", async () => {
      const text = 'two\n"lines", 汉字 🦀';
      assert.equal(textOf(await peer.call("fixture_echo", { text })), text);
    });

    it("receives an image", async () => {
      const { content } = await peer.call("fixture_picture", { bytes: [...PNG_START] });
      const data = PNG_START.toString("base64");
      assert.deepEqual(content, [{ type: "image", mimeType: "image/png", data }]);
    });

    it("receives a tool's error as a result", async () => {
      const result = await peer.call("fixture_fail", { message: "out of cheese" });
      assert.match(textOf(result, { isError: true }), /out of cheese/);
    });

    it("learns which argument is invalid", async () => {
      const result = await peer.call("fixture_fail", { message: 7 });
      assert.match(textOf(result, { isError: true }), /message.*string/s);
    });

    it("gets a protocol error for an unknown tool", async () => {
      await assert.rejects(peer.call("fixture_absent", {}), { code: -32602 });
    });

    it("follows progress", async () => {
      const reports = [];
      const onprogress = ({ progress, total }) => reports.push(progress / total);
      assert.equal(textOf(await peer.call("fixture_steps", {}, { onprogress })), "done");
      assert.deepEqual(reports, [0.25, 0.5, 0.75]);
    });

    it("stops a tool by cancelling, and then calls another", async () => {
      const cancel = new AbortController();
      const options = { signal: cancel.signal, onprogress: () => cancel.abort("seen enough") };
      const write = (file, callOptions) => peer.call("fixture_write_late", { file }, callOptions);
      await assert.rejects(write("cancelled.txt", options), /seen enough/);

      // Had the first call gone on, it would have ended before this one.
      textOf(await write("finished.txt"));
      assert(!existsSync("cancelled.txt"));
      assert(existsSync("finished.txt"));
      rmSync("finished.txt");
    });

    it("pages through a long result", async () => {
      const text = Array.from({ length: 12_000 }, (_, number) => `líne ${number}`).join("\n");
      let page = textOf(await peer.call("fixture_echo", { text }));
      assert(page.length <= 50_000);

      let earlier = "";
      for (let notice; (notice = NOTICE.exec(page)); ) {
        earlier += page.slice(0, notice.index);
        page = textOf(await peer.call(notice.groups.tool, JSON.parse(notice.groups.args)));
      }
      assert.equal(earlier + page, text);
    });

    it("reads the file that it names, and is refused the one beside it", async () => {
      writeFileSync("given.txt", "given words");
      writeFileSync("beside.txt", "private words");
      const read = (name) => peer.call("fixture_read_beside", { file: "given.txt", name });
      assert.equal(textOf(await read("given.txt")), "given words");

      const refusal = textOf(await read("beside.txt"), { isError: true });
      assert.match(refusal, /refused.*beside\.txt/is);
      assert.doesNotMatch(refusal, /private words|plugpen grant/);
    });
  });
}
