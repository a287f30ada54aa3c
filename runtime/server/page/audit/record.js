// One call in the timeline. What was refused is always in sight, and the rest unfolds.

import { h } from "page/ui/dom.js";
import { badge, code, facts } from "page/ui/parts.js";
import { capitalised, counted, spaced, timeOfDay } from "page/ui/wording.js";

/** @import { AuditRecord } from "page/api/types.js" */

const VERBS = { read: "reading", write: "writing", origin: "contacting", socket: "a socket:", chats: "chats:", media: "media:" };

/** @param {Record<string, unknown>} target */
function describe(target) {
  const named = Object.entries(VERBS).filter(([key]) => key in target);
  return named.map(([key, verb]) => [`${verb} `, code(String(target[key]))]);
}

/** @param {AuditRecord} record */
function details({ used, refused, session, command, cause, omitted }) {
  const allowing = new Set(refused?.map(({ allow }) => allow).filter(Boolean));
  return facts([
    ["Used", used?.length ? used.map((target) => h("div", {}, describe(target))) : "No file or origin"],
    ["To allow", allowing.size > 0 && Array.from(allowing, (words) => h("pre", {}, words))],
    ["Not listed", omitted ? counted(omitted, "more use") : undefined],
    ["Command", command && code(command)],
    ["Cause", cause],
    ["Session", session && code(session)],
  ]);
}

/** @param {AuditRecord} record */
export function recordItem(record) {
  const { time, plugin, tool, outcome, durationMs, blocked } = record;
  const refusals = (record.refused ?? []).map((refusal) => h("p", "refusal", "Refused ", describe(refusal), ` · ${spaced(refusal.reason)}`));
  const calm = outcome === "ok" && !blocked ? "good" : "warn";
  const tone = refusals.length > 0 || outcome === "refused" ? "bad" : calm;
  const summary = h(
    "summary",
    {},
    h("time", { datetime: time }, timeOfDay(time)),
    h("span", `dot ${tone}`),
    h("div", "grow", h("strong", {}, plugin), " ", h("span", "soft", tool), refusals),
    h("span", "soft", `${Math.round(durationMs).toLocaleString()} ms`),
    h("span", "outcome", badge(blocked ? "Blocked" : capitalised(outcome), tone)),
  );
  const element = h("details", "call", summary);
  element.addEventListener("toggle", () => element.append(details(record)), { once: true });
  return h("li", {}, element);
}
