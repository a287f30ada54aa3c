// Where the SDK and its npm packages are.

import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const SDK = fileURLToPath(new URL("..", import.meta.url));

/** @type {(file: string) => string} */
export const guestFile = (file) => join(SDK, "src", file);

/** @type {(file: string) => string} A file that its package does not export, which the pinned version keeps in place. */
export const toolchainFile = (file) => join(SDK, "node_modules/@bytecodealliance", file);

/** @type {(file: string) => Promise<any>} */
export const toolchainModule = (file) => import(pathToFileURL(toolchainFile(file)).href);
