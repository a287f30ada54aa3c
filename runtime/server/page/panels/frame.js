// A panel in a sandboxed frame, and Kiki's bridge to it. The frame has no origin, and never gets the token.

import { pluginPath, post } from "page/api/client.js";
import { currentScheme } from "page/app/theme.js";
import { h } from "page/ui/dom.js";

const CHANNEL = "kiki.panel.v1";
/** A browser opens six connections to a server, and the manager needs some of them. */
const MAX_REQUESTS_AT_ONCE = 4;
const MAX_WAITING = 256;

/** Runs at most so many tasks at once, in order. */
function limiter() {
  /** @type {((value?: unknown) => void)[]} */
  const queue = [];
  let running = 0;
  return async (/** @type {() => Promise<any>} */ task) => {
    if (queue.length >= MAX_WAITING) throw new Error("too many requests are waiting");
    if (running < MAX_REQUESTS_AT_ONCE) running += 1;
    else await new Promise((resolve) => queue.push(resolve));
    try {
      return await task();
    } finally {
      const next = queue.shift();
      if (next) next();
      else running -= 1;
    }
  };
}

/**
 * @param {import("page/api/types.js").Panel} panel
 * @param {AbortSignal} signal Ends the bridge.
 * @param {string} html
 * @param {() => void} onLeave Called if the frame goes to another document.
 */
export function panelFrame(panel, signal, html, onLeave) {
  const frame = h("iframe", { sandbox: "allow-scripts", src: "/frame", title: panel.label, referrerpolicy: "no-referrer" });
  // A document with no origin can be addressed only as "*".
  const send = (/** @type {unknown} */ message) => frame.contentWindow?.postMessage(message, "*");
  /** @param {string} kind */
  const present = (kind) => send({ channel: CHANNEL, kind, sessionId: null, presentation: { locale: navigator.language.split("-")[0], theme: currentScheme() } });
  const limited = limiter();

  /** @param {MessageEvent} event */
  async function answer({ source, data }) {
    if (!source || source !== frame.contentWindow || data?.channel !== CHANNEL || data.kind !== "request") return;
    const { id, method, action, args, values, text } = data;
    // The path is ours, so a panel speaks only for its own plugin.
    const ask = () => post(`${panelPath(panel)}/bridge`, { method, action, args, values, text }, signal);
    const outcome = await limited(ask).then(
      ({ result }) => ({ ok: true, result }),
      (error) => ({ ok: false, error: error.message }),
    );
    send({ channel: CHANNEL, kind: "response", id, ...outcome });
  }

  // The empty frame loads first, and then the panel that is written into it.
  const steps = [() => send(html), () => present("init")];
  frame.addEventListener("load", () => (steps.shift() ?? onLeave)());
  addEventListener("message", answer, { signal });
  addEventListener("themechange", () => present("presentation"), { signal });
  return frame;
}

/** @param {import("page/api/types.js").Panel} panel */
export const panelPath = ({ pluginId, id }) => `${pluginPath(pluginId)}/panels/${encodeURIComponent(id)}`;
