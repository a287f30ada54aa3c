// The small pieces that every view is made of.

import { h } from "page/ui/dom.js";
import { icon } from "page/ui/icons.js";

/** @import { Child } from "page/ui/dom.js" */
/** @typedef {"plain" | "good" | "warn" | "bad" | "accent"} Tone */

/**
 * @param {Child} text
 * @param {Tone} [tone]
 */
export const badge = (text, tone = "plain") => h("span", `badge ${tone}`, text);

/** @param {Child} text */
export const code = (text) => h("code", {}, text);

/** @param {...Child} children */
export const actions = (...children) => h("div", "actions", children);

/**
 * @param {string} title
 * @param {Child} lead
 * @param {...Child} controls
 */
export function header(title, lead, ...controls) {
  const words = h("div", "grow", h("h1", {}, title), lead && h("p", "lead", lead));
  return h("header", "header", words, actions(controls));
}

/**
 * @param {{ title: string, hint?: Child, controls?: Child }} head
 * @param {...Child} children
 */
export function section({ title, hint, controls }, ...children) {
  const words = h("div", "grow", h("h2", {}, title), hint && h("p", "soft", hint));
  return h("section", "section", h("div", "section-head", words, controls && actions(controls)), children);
}

/**
 * @param {string} href
 * @param {string} label
 */
export const backLink = (href, label) => h("a", { class: "back", href }, icon("back"), label);

/**
 * @param {Tone} tone
 * @param {...Child} children
 */
export const notice = (tone, ...children) => h("div", `notice ${tone}`, icon("warning"), h("div", "grow", children));

/**
 * @param {import("page/ui/icons.js").IconName} picture
 * @param {string} title
 * @param {Child} [words]
 * @param {Child} [action]
 */
export function empty(picture, title, words, action) {
  return h("div", "empty", icon(picture), h("h2", {}, title), words && h("p", "soft", words), action);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h("dl", "facts", known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {{ lead?: Child, title: Child, marks?: Child, detail?: Child, end?: Child }} parts */
export function row({ lead, title, marks, detail, end }) {
  const top = h("div", "row-title", h("span", "name", title), marks);
  return h("li", "row", lead, h("div", "grow", top, detail && h("div", "row-detail", detail)), end && actions(end));
}

/** @param {...Child} children */
export const rows = (...children) => h("ul", "card rows", children);

/**
 * @param {string} label
 * @param {{ href: string, label: string, current: boolean }[]} links
 */
export function tabs(label, links) {
  const tab = (/** @type {(typeof links)[0]} */ link) =>
    h("a", { href: link.href, "aria-current": link.current && "page" }, link.label);
  return h("nav", { class: "tabs", "aria-label": label }, links.map(tab));
}

/**
 * @param {Child} summary
 * @param {() => Child} content Built when it is first opened.
 */
export function folded(summary, content) {
  const details = h("details", "folded", h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(h("div", "stack", content())), { once: true });
  return details;
}
