// The sidebar, and the view that the address names.

import { currentPath, href } from "page/app/route.js";
import { themePicker } from "page/app/theme.js";
import { auditView } from "page/audit/view.js";
import { chatsView } from "page/chats/view.js";
import { historyView } from "page/history/view.js";
import { marketplaceView } from "page/install/marketplace.js";
import { mediaView } from "page/media/view.js";
import { panelsView } from "page/panels/view.js";
import { pluginsView } from "page/plugins/list.js";
import { button } from "page/ui/controls.js";
import { h } from "page/ui/dom.js";
import { icon } from "page/ui/icons.js";
import { empty } from "page/ui/parts.js";
import { region } from "page/ui/region.js";
import { toasts } from "page/ui/toast.js";

const SECTIONS = /** @type {const} */ ([
  { id: "plugins", label: "Plugins", picture: "plug", view: pluginsView },
  { id: "marketplace", label: "Marketplace", picture: "market", view: marketplaceView },
  { id: "panels", label: "Panels", picture: "panel", view: panelsView },
  { id: "audit", label: "Audit", picture: "audit", view: auditView },
  { id: "history", label: "History", picture: "history", view: historyView },
  { id: "chats", label: "Chats", picture: "chat", view: chatsView },
  { id: "media", label: "Media", picture: "media", view: mediaView },
]);

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select, dialog *");
  const search = document.querySelector("input[type=search]");
  if (event.key !== "/" || isTyping || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
}

export function shell() {
  const links = SECTIONS.map(({ id, label, picture }) => h("a", { href: href(id) }, icon(picture), label));
  const content = region((refresh, signal) => {
    const [id = "plugins", ...path] = currentPath();
    const section = SECTIONS.find((candidate) => candidate.id === id);
    for (const link of links) link.ariaCurrent = link.hash === href(id) ? "page" : null;
    document.title = section ? `${section.label} · plugpen` : "plugpen";
    return section ? section.view({ path, refresh, signal }) : empty("search", "There is no such page");
  });
  addEventListener("hashchange", () => {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    scrollTo(0, 0);
    return content.refresh();
  });
  addEventListener("keydown", focusSearch);
  const sidebar = h(
    "aside",
    "sidebar",
    h("div", "brand", icon("plug"), "plugpen"),
    h("nav", { "aria-label": "Sections" }, links),
    h("div", "sidebar-foot unthemed", themePicker()),
  );
  const skip = button("Skip to content", () => content.focus(), { class: "button skip" });
  return [skip, h("div", "shell", sidebar, h("main", {}, content)), toasts];
}
