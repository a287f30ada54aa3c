import { get, pluginPath } from "page/api/client.js";
import { h } from "page/ui/dom.js";
import { cursorPaged } from "page/ui/paging.js";
import { empty } from "page/ui/parts.js";
import { moment } from "page/ui/wording.js";

/** @param {import("page/api/types.js").Plugin} plugin */
export function logTab({ id }) {
  return cursorPaged(["Newer", "Older"], async (/** @type {string | undefined} */ cursor, _, signal) => {
    /** @type {{ lines: { time?: string, part: string, text: string }[], next?: string }} */
    const { lines, next } = await get(`${pluginPath(id)}/logs`, { cursor, limit: 200 }, signal);
    const list = lines.map(({ time, part, text }) =>
      h("li", {}, h("span", "soft", time && moment(time)), h("span", "soft", part), h("pre", {}, text)),
    );
    return { content: list.length > 0 ? h("ol", "card padded log", list) : empty("text", "It has logged nothing"), next };
  });
}
