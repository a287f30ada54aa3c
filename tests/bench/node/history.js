// The least that an import must do: hash each conversation in a folder, and parse each of its rows.

import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2];

for (const name of readdirSync(folder)) {
  const bytes = readFileSync(join(folder, name));
  let rows = 0;
  for (let start = 0, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) {
    if (JSON.parse(bytes.toString("utf8", start, end)).type) rows++;
  }
  console.log(createHash("sha256").update(bytes).digest("hex"), rows);
}
