import { h } from "page/ui/dom.js";
import { paged } from "page/ui/paging.js";
import { badge, row } from "page/ui/parts.js";
import { capitalised, dotted } from "page/ui/wording.js";

const TONES = /** @type {const} */ ({ high: "bad", medium: "warn", low: "plain" });

/** @param {import("page/api/types.js").Finding[]} findings */
export function findingList(findings) {
  if (findings.length === 0) return h("p", "soft", "Nothing suspicious. That is evidence, and not a proof.");
  return paged(findings, ({ rule, severity, message, file, line, evidence, new: isNew }) =>
    row({
      title: h("span", "regular", capitalised(message)),
      detail: [dotted(rule, file && (line ? `${file}:${line}` : file)), evidence && h("pre", {}, evidence)],
      end: [isNew && badge("New", "warn"), badge(capitalised(severity), TONES[severity])],
    }),
  );
}
