// The review before an install or an update, and the consent to it.

import { get, pluginPath, post } from "page/api/client.js";
import { go } from "page/app/route.js";
import { difference } from "page/install/difference.js";
import { findingList } from "page/install/findings.js";
import { changePlugins, setOverride } from "page/plugins/change.js";
import { contentList, diagnosticList } from "page/plugins/contents.js";
import { fullAccessWarning, levelBadge, trustField } from "page/plugins/level.js";
import { askLine, grantLine, reachPicture } from "page/plugins/picture.js";
import { select } from "page/ui/controls.js";
import { openDialog } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { checkbox, form } from "page/ui/form.js";
import { code, facts, folded, notice, section } from "page/ui/parts.js";
import { waiting } from "page/ui/region.js";
import { toast } from "page/ui/toast.js";
import { causeOf, counted, dotted } from "page/ui/wording.js";

/** @import { Plan } from "page/api/types.js" */
/** @typedef {ReturnType<typeof openDialog>} Dialog */
/** @typedef {{ source: string, sha256?: string, marketplace?: string }} Wanted */
/** @typedef {{ fingerprint: string, consent: boolean, defaultEnabled?: boolean }} Agreement */

/** @type {[string, string][]} */
const STARTS = [["global", "On everywhere"], ["workspace", "On in this workspace"], ["off", "Off for now"]];

/**
 * What it can reach comes before the plugin's own lists, so that no amount of them pushes it away.
 * @param {Plan} plan
 */
function report(plan) {
  const { isUpdate, replaces, asks, findings } = plan;
  const lines = [...asks.map((ask) => ({ ...askLine(ask), isNew: isUpdate && ask.new })), ...plan.keptGrants.map(grantLine)];
  const about = facts([
    ["From", code(plan.location)],
    ["Version", isUpdate && `${plan.installedVersion ?? "none"} → ${plan.version ?? "none"}`],
    ["It says", h("span", "clamped", dotted(plan.description, plan.author, plan.license) || "Nothing of itself")],
  ]);
  return [
    about,
    replaces && !isUpdate && notice("warn", "It replaces the plugin from ", code(replaces), ", and gets none of its grants, settings, secrets or storage."),
    section({ title: "What it can reach", controls: levelBadge(plan.access) }, reachPicture(plan, lines)),
    section({ title: "What the review found" }, findingList(findings)),
    isUpdate && plan.difference && difference(plan.difference),
    diagnosticList(plan),
    folded(`What it adds (${plan.tools.length + plan.parts.length})`, () => contentList(plan)),
  ];
}

/**
 * @param {Dialog} dialog
 * @param {Plan} plan
 * @param {(agreement: Agreement) => Promise<unknown>} install
 */
function showPlan(dialog, plan, install) {
  const { id, fingerprint, needs, isUpdate } = plan;
  const verb = isUpdate ? "update" : "install";
  const labels = { nothing: isUpdate ? "Update" : "Install", allow: `Allow and ${verb}`, trust: `Trust and ${verb}` };
  const trust = checkbox({ required: true });
  const start = select(STARTS, "global", { "aria-label": "After installing", class: "apart", hidden: isUpdate });
  async function submit() {
    const consent = needs === "trust" ? trust.checked : needs === "allow";
    await install({ fingerprint, consent, defaultEnabled: isUpdate ? undefined : start.value === "global" });
    if (start.value === "workspace") await setOverride(id, { workspace_id: (await get("/workspaces")).current.id }, "on");
    dialog.close();
    toast(`${isUpdate ? "Updated" : "Installed"} ${id}.`);
    go("plugins", id);
  }
  const grave = plan.findings.filter(({ severity }) => severity === "high").length;
  const foot = [
    grave > 0 && notice("bad", `The review has ${counted(grave, "finding")} of high severity.`),
    plan.access === "full" && fullAccessWarning("Its code runs with all of your rights: your files, your keys and your network."),
    needs === "trust" && trustField(id, trust),
  ];
  const kind = needs === "trust" ? "danger" : "primary";
  dialog.widen();
  dialog.show(
    `${isUpdate ? "Update" : "Install"} ${id} ${plan.version ?? ""}`,
    form({ label: labels[needs], kind, submit, foot, others: [start, dialog.cancelButton()] }, report(plan)),
  );
}

/**
 * @param {Dialog} dialog
 * @param {Wanted} wanted
 * @param {Plan} plan
 */
export function showInstall(dialog, wanted, plan) {
  showPlan(dialog, plan, (agreement) => changePlugins("/plugins", { ...wanted, ...agreement }, dialog.signal));
}

/**
 * Shows a wait that can be cancelled, and then what `work` puts in its place.
 * @param {string} name
 * @param {(dialog: Dialog) => Promise<void>} work
 */
async function fetching(name, work) {
  const dialog = openDialog();
  dialog.tell(`Reviewing ${name}`, waiting("Fetching and reading it. Nothing of it runs."), "Cancel");
  await work(dialog).catch((error) => dialog.tell(`${name} could not be reviewed`, h("div", { role: "alert" }, notice("bad", causeOf(error)))));
  await dialog.closed;
}

/** @param {Wanted} wanted */
export function reviewInstall(wanted) {
  return fetching(wanted.source, async (dialog) => showInstall(dialog, wanted, await post("/plugins:preview", wanted, dialog.signal)));
}

/** @param {string} id */
export function reviewUpdate(id) {
  return fetching(id, async (dialog) => {
    /** @type {Plan} */
    const plan = await post(`${pluginPath(id)}:preview-update`, {}, dialog.signal);
    if (plan.unchanged) dialog.tell(`${id} is up to date`, h("p", {}, "Its source holds the very files that are installed."));
    else showPlan(dialog, plan, ({ fingerprint, consent }) => changePlugins(`${pluginPath(id)}:update`, { fingerprint, consent }, dialog.signal));
  });
}
