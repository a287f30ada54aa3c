import fs, { readFileSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Api } from "plugpen";
import { addTools } from "./tool.js";

const MOTTO = new URL("../data/motto.txt", import.meta.url);
const mottoAtLoad = readFileSync(MOTTO, "utf8");

export function addFiles(api: Api): void {
  addTools(api, { read_argument: ({ file }) => readFile(file, "utf8"), write_read_argument: ({ file }) => writeFile(file, "x") }, [
    { kind: "file", operation: "read", path: "$.file" },
  ]);
  addTools(api, { write_argument: async ({ file, text }) => (await writeFile(file, text), "written") }, [
    { kind: "file", operation: "write", path: "$.file" },
  ]);
  addTools(api, {
    read: ({ path, encoding = "utf8" }) => readFileSync(path, encoding),
    read_error: ({ path }) => readFile(path).catch(({ code, syscall, path: named }) => ({ code, syscall, path: named })),
    exists: ({ path }) => fs.existsSync(path),
    list: async ({ path }) => (await readdir(path, { recursive: true })).toSorted().join(),
    async stat({ path }) {
      const stats = await stat(path);
      return { size: stats.size, isFile: stats.isFile(), isRecent: Date.now() - stats.mtimeMs < 3_600_000 };
    },
    async write({ path }) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(`${path}.new`, "één\n");
      await appendFile(`${path}.new`, Buffer.from("two\n"));
      await rename(`${path}.new`, path);
      return relative(".", path);
    },
    async large({ path, length }) {
      await writeFile(path, "é".repeat(length));
      return (await readFile(path, "utf8")).length;
    },
    remove: async ({ path }) => (await rm(path, { recursive: true }), fs.existsSync(path)),
    async lines({ path }) {
      const lines = [];
      for await (const line of createInterface({ input: fs.createReadStream(path) })) lines.push(line);
      return lines.join("|");
    },
    package: async () => ({ mottoAtLoad, motto: await readFile(MOTTO, "utf8"), path: fileURLToPath(MOTTO), folder: import.meta.dirname }),
    async storage({ text }, { dataDir }) {
      await writeFile(join(dataDir, "kept"), text);
      return readFile(join(dataDir, "kept"), "utf8");
    },
  });
}
