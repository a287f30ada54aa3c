// Builds the plugin in the current folder: `node main.mjs OUTPUT.wasm`. It lists the files that went in on
// standard output, so that plugpen knows when to build again.

import { writeFileSync } from "node:fs";
import { bundle } from "./bundle.mjs";
import { settle } from "./definitions.mjs";
import { load } from "./loading.mjs";
import { Problem } from "./problem.mjs";
import { packageFile, packageFilesRead, readProject } from "./project.mjs";
import { snapshot } from "./snapshot.mjs";

/** @import { Bundle } from "./bundle.mjs" */
/** @import { Project } from "./project.mjs" */

const INTERFACES = /** @type {const} */ (["tools", "hooks"]);

/** @type {(project: Project) => Promise<Bundle & { hasHttp: boolean }>} */
async function bundleWhatIsUsed({ entry, sendsMessages }) {
  const parts = sendsMessages ? ["messages.js"] : [];
  const plain = await bundle(entry, parts);
  const hasHttp = /\bfetch\b/.test(plain.authorsCode);
  return { ...(hasHttp ? await bundle(entry, [...parts, "fetch.js"]) : plain), hasHttp };
}

/**
 * The engine is fitted to its exports before the entry can say what it has. So a wrong guess at them is built again.
 * @type {(project: Project, bundled: Bundle & { hasHttp: boolean }, exports: string[]) => Promise<Uint8Array>}
 */
async function componentize(project, bundled, exports) {
  // It takes a second to load, which a mistake in the source need not wait for.
  const { engineFor, toComponent } = await import("./engine.mjs");
  const world = { imports: bundled.imports.toSorted(), exports, hasHttp: bundled.hasHttp };
  const engine = engineFor(world);
  /** @type {string[] | undefined} */
  let used;
  const memory = load(engine, bundled, {
    sourceMap: () => bundled.sourceMap,
    packageFile,
    failed(report) {
      throw new Problem(`the entry failed to register:\n${report}`);
    },
    registered(definitions) {
      used = INTERFACES.filter((name) => definitions[name].length > 0);
      return settle(definitions, project.kiki);
    },
  });
  if (!used) throw new Problem("the entry waits for something that never happens as it loads; move that into a tool or a hook");
  return String(used) === String(exports) ? toComponent(snapshot(engine.wasm, memory), world) : componentize(project, bundled, used);
}

try {
  const project = readProject();
  const bundled = await bundleWhatIsUsed(project);
  const isNamed = { tools: /\bregisterTool\b/, hooks: /\bregisterHook\b/ };
  const guess = INTERFACES.filter((name) => isNamed[name].test(bundled.authorsCode));
  writeFileSync(process.argv[2], await componentize(project, bundled, guess));
  console.log([...bundled.files, ...packageFilesRead].join("\n"));
} catch (error) {
  console.error(error instanceof Problem ? error.message : error);
  process.exitCode = 1;
}
