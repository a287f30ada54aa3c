// The latest media jobs. One that is under way follows its own progress.

import { get, post } from "page/api/client.js";
import { artifactCard } from "page/media/artifact.js";
import { KINDS } from "page/media/sources.js";
import { button } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { paged } from "page/ui/paging.js";
import { badge, empty, row } from "page/ui/parts.js";
import { refill } from "page/ui/region.js";
import { toastFailure } from "page/ui/toast.js";
import { capitalised, dotted, moment, spaced } from "page/ui/wording.js";

/** @import { Job } from "page/api/types.js" */
/** @import { Visit } from "page/app/route.js" */

const LATEST = 200;
const POLL_MS = 1000;
/** @type {Record<string, import("page/ui/parts.js").Tone>} */
const TONES = { running: "accent", pending: "accent", succeeded: "good", partial: "warn", unknown: "warn", failed: "bad" };

/** @param {Job} job */
const isUnderWay = ({ state }) => state === "running" || state === "pending";

/**
 * @param {Job} job
 * @param {string} path
 * @param {Visit} visit
 */
function jobRow(job, path, { refresh, signal }) {
  const { kind, provider, model, state, error, artifacts } = job;
  const act = (/** @type {string} */ verb) => button(capitalised(verb), () => post(`${path}/${verb}`).then(refresh));
  async function remove() {
    const submit = () => post(`${path}/remove`);
    if (await ask("Delete this job?", { label: "Delete", kind: "danger", submit }, h("p", {}, "Its files go with it."))) await refresh();
  }
  const element = row({
    title: `${KINDS[kind]} from ${provider}`,
    marks: badge(capitalised(state), TONES[state]),
    detail: [dotted(moment(job.created_at), model, job.blocked_reason && spaced(job.blocked_reason)), error && h("p", "problem", capitalised(error.message))],
    end: [job.can_resume && act("resume"), isUnderWay(job) ? act("cancel") : button("Delete…", remove)],
  });
  const files = artifacts.map((file) => artifactCard(file, `${path}/files/${encodeURIComponent(file.file_id)}`, signal));
  if (files.length > 0) element.append(h("div", "artifacts", files));
  return element;
}

/**
 * @param {Job} job
 * @param {Visit} visit
 */
function followedRow(job, visit) {
  const path = `/media/jobs/${encodeURIComponent(job.job_id)}`;
  const element = jobRow(job, path, visit);
  async function follow() {
    while (isUnderWay(job)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (!element.isConnected) return;
      const before = JSON.stringify(job);
      Object.assign(job, await get(path));
      if (JSON.stringify(job) !== before) refill(element, Array.from(jobRow(job, path, visit).children));
    }
  }
  follow().catch(toastFailure);
  return element;
}

/** @param {Visit} visit */
export async function jobList(visit) {
  /** @type {{ jobs: Job[] }} */
  const { jobs } = await get("/media/jobs", { limit: LATEST }, visit.signal);
  if (jobs.length === 0) return empty("media", "No results yet", "What you and your agents generate shows here.");
  return [paged(jobs, (job) => followedRow(job, visit)), jobs.length === LATEST && h("p", "soft", `These are the latest ${LATEST}.`)];
}
