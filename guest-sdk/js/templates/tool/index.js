import { readFile } from "node:fs/promises";

/** @param {import("plugpen").Api} api */
export function register(api) {
  api.registerTool(
    {
      name: "greet",
      description: "Greet someone by name.",
      parameters: {
        type: "object",
        properties: { name: { type: "string", description: "Whom to greet." } },
        required: ["name"],
      },
    },
    ({ name }) => ({ output: `Hello, ${name}!` }),
  );

  api.registerTool(
    {
      name: "count_lines",
      description: "Count a file's lines.",
      parameters: {
        type: "object",
        properties: { file: { type: "string", description: "The file to count." } },
        required: ["file"],
      },
      // This opens the one file that the argument names, so the plugin needs no permission.
      accesses: [{ kind: "file", operation: "read", path: "$.file" }],
    },
    async ({ file }) => {
      const lines = (await readFile(file, "utf8")).split("\n");
      if (lines.at(-1) === "") lines.pop();
      return { output: String(lines.length) };
    },
  );
}
