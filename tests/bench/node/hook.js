// A guard hook as people write one: it reads the event, and blocks one kind of command.

import { readFileSync } from "node:fs";

/** @type {{ tool_name: string, tool_input: { command?: string } }} */
const event = JSON.parse(readFileSync(0, "utf8"));

if (event.tool_name === "Bash" && /\brm\s+-rf\s+\//.test(event.tool_input.command ?? "")) {
  console.error("That command is destructive.");
  process.exitCode = 2;
}
