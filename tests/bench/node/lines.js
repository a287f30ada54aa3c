// The least that a Node child does to answer a line of JSON. Its twin is entry/.

import { createInterface } from "node:readline";

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, args } = JSON.parse(line);
  process.stdout.write(`${JSON.stringify({ id, result: { output: args.text } })}\n`);
});
