// Turns places in the bundle into places in the author's files. The build uses this too.

/**
 * `lines` has the segments of each line of the bundle as JSON, so that only those of a stack are parsed.
 * @typedef {{ files: string[], lines: string[] }} SourceMap
 */

export const BUNDLE = "bundle.js";
export const BINDINGS = "bindings.js";

/** A frame as the engine writes it, or a place alone at the start of a line. `line` marks code from `eval`. */
const FRAME = /^ *(?:([^@\n]*)@)?\/?(bundle\.js(?: line [^:\n]*)?|bindings\.js|self-hosted):(\d+):(\d+)(\n?)/gm;

/** @type {(map: SourceMap, line: number, column: number) => string | undefined} */
function locate({ files, lines }, line, column) {
  /** @type {number[][]} */
  const segments = JSON.parse(lines[line - 1] || "[]");
  const segment = segments.findLast(([start]) => start < column) ?? segments[0];
  return segment?.length > 1 ? `${files[segment[1]]}:${segment[2] + 1}:${segment[3] + 1}` : undefined;
}

/**
 * Rewrites the frames in `text` in Node's style, and drops those of the SDK.
 * @type {(map: SourceMap, text: string) => string}
 */
export function withSourceLocations(map, text) {
  return text.replace(FRAME, (_, caller, file, line, column, end) => {
    const place = file === BUNDLE && locate(map, Number(line), Number(column));
    // The engine writes `async*outer/inner<` for a closure that was awaited.
    const name = caller?.replace(/^.*[*/]/, "").replace(/<+$/, "");
    return place ? `    at ${name ? `${name} (${place})` : place}${end}` : "";
  });
}
