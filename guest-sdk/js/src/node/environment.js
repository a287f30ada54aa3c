// Stands in for `wasi:cli/environment` in jco's modules, which may also ask during the build.

import { initialCwd as askHost } from "wasi:cli/environment@0.2.12";
import { isBuilding } from "../builder.js";
import { PACKAGE } from "../folders.js";

/** @type {string | undefined} */
let workspace;

/** A Node entry, too, loads in its own package. */
export const initialCwd = () => (isBuilding ? PACKAGE : (workspace ??= askHost() ?? "/"));

/** @type {() => [string, string][]} */
export const getEnvironment = () => [];
