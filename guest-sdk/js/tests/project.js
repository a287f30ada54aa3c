import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

if (!process.env.PLUGPEN_SDK) throw new Error("set PLUGPEN_SDK to an installed SDK, such as a built plugin's .plugpen-build/sdk");
export const SDK = resolve(process.env.PLUGPEN_SDK);

/**
 * Builds a project of these files, whose entry is index.js unless they say otherwise.
 * @param {Record<string, string | object>} files
 * @param {Record<string, string>} [variables]
 */
export function build(files, variables) {
  const folder = mkdtempSync(join(tmpdir(), "plugpen-js-"));
  try {
    for (const [name, content] of Object.entries({ "package.json": { main: "index.js" }, ...files })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    }
    const { status, stdout, stderr } = spawnSync(process.execPath, [join(SDK, "build/main.mjs"), "plugin.wasm"], {
      cwd: folder,
      env: { ...process.env, ...variables },
      encoding: "utf8",
    });
    const output = join(folder, "plugin.wasm");
    return { folder, status, stdout, stderr, component: existsSync(output) ? readFileSync(output) : undefined };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
