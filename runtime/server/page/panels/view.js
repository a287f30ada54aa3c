// The panels of the plugins that are on.

import { get } from "page/api/client.js";
import { href } from "page/app/route.js";
import { panelFrame, panelPath } from "page/panels/frame.js";
import { button } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { avatar, icon } from "page/ui/icons.js";
import { paged } from "page/ui/paging.js";
import { backLink, badge, empty, header, row } from "page/ui/parts.js";
import { capitalised } from "page/ui/wording.js";

/** @import { Panel } from "page/api/types.js" */
/** @import { Visit } from "page/app/route.js" */

/**
 * @param {Panel} panel
 * @param {Visit} visit
 */
async function panelView(panel, { refresh, signal }) {
  const { html } = await get(`${panelPath(panel)}/document`, {}, signal);
  const words = ["The plugin ", h("a", { href: href("plugins", panel.pluginId) }, panel.pluginId), " draws all that is below, and sees what you type there."];
  const bar = h("div", "panel-bar unthemed", icon("panel"), h("p", {}, words));
  const frame = panelFrame(panel, signal, html, () =>
    frame.replaceWith(empty("warning", "The panel was closed", "It tried to go to another page.", button("Open it again", refresh))),
  );
  return [backLink(href("panels"), "Panels"), header(panel.label, undefined), h("div", "card panel", bar, frame)];
}

/** @param {Visit} visit */
export async function panelsView(visit) {
  /** @type {{ panels: Panel[] }} */
  const { panels } = await get("/plugins/panels", {}, visit.signal);
  const open = panels.find(({ pluginId, id }) => pluginId === visit.path[0] && id === visit.path[1]);
  if (open) return panelView(open, visit);
  const list = paged(panels, ({ pluginId, id, label, slot }) =>
    row({ lead: avatar({ id: pluginId }), title: h("a", { href: href("panels", pluginId, id) }, label), detail: pluginId, end: badge(capitalised(slot)) }),
  );
  const none = empty("panel", "No panels", "A plugin's panels are listed here while it is on.");
  return [header("Panels", "Plugins' own pages, each in a sandboxed frame"), panels.length > 0 ? list : none];
}
