// The entry loads once, during `plugpen build`, and calls start from a snapshot of the result.
// Until then the build plays the host, and answers in `settings` what was last asked in `log`.

import { log, settings } from "plugpen:plugin/context@0.1.0";

export let isBuilding = true;

/** @type {(question: "sourceMap" | "packageFile" | "registered" | "failed", detail?: unknown) => any} */
export function askBuilder(question, detail) {
  log("debug", JSON.stringify({ question, detail }));
  return JSON.parse(settings()).answer;
}

export function finishBuilding() {
  isBuilding = false;
}

/** @param {string} what */
export function refuseWhileBuilding(what) {
  if (isBuilding) throw new Error(`${what} is not available while the entry loads, which is during the build; move it into a tool or a hook`);
}
