// Says what went wrong, with the author's own files and lines.

import { askBuilder } from "./builder.js";
import { withSourceLocations } from "./locations.js";

/** A chain of causes may be a circle. */
const MAX_CAUSES = 4;

/** @type {import("./locations.js").SourceMap} */
const sourceMap = askBuilder("sourceMap");

/** @type {(text: string) => string} */
export const located = (text) => withSourceLocations(sourceMap, text);

/** @type {(error: unknown, causes?: number) => string} */
export function withStack(error, causes = MAX_CAUSES) {
  if (!(error instanceof Error)) return String(error);
  const report = `${error}\n${located(error.stack ?? "")}`.trimEnd();
  return error.cause === undefined || causes === 0 ? report : `${report}\nCaused by ${withStack(error.cause, causes - 1)}`;
}
