// A job's file. It needs the token, so it is fetched here and not by an element's `src`.

import { getFile } from "page/api/client.js";
import { button } from "page/ui/controls.js";
import { fill, h } from "page/ui/dom.js";
import { causeOf } from "page/ui/wording.js";

/** A larger one waits to be asked for. */
const SHOWN_BYTES = 8 << 20;
const KILOBYTES = new Intl.NumberFormat(undefined, { style: "unit", unit: "kilobyte", maximumSignificantDigits: 3 });

/**
 * @param {import("page/api/types.js").Artifact} artifact
 * @param {string} path
 * @param {AbortSignal} signal Frees its memory.
 */
export function artifactCard({ name, bytes }, path, signal) {
  const stage = h("div", "stage");
  async function load() {
    const blob = await getFile(path, signal);
    const url = URL.createObjectURL(blob);
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return { url, kind: blob.type.split("/")[0] };
  }
  async function show() {
    const { url, kind } = await load();
    const onerror = () => fill(stage, "This browser cannot show it");
    if (kind === "image") fill(stage, h("img", { src: url, alt: name, onerror }));
    else if (kind === "audio" || kind === "video") fill(stage, h(kind, { src: url, controls: true, "aria-label": name, onerror }));
    else fill(stage, "No preview");
  }
  const save = async () => h("a", { href: (await load()).url, download: name }).click();

  if (bytes > SHOWN_BYTES) fill(stage, button("Show", show, { "aria-label": `Show ${name}` }));
  else {
    const watcher = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      watcher.disconnect();
      show().catch((error) => fill(stage, causeOf(error)));
    });
    watcher.observe(stage);
  }
  const words = h("span", "grow", name, " ", h("span", "soft", KILOBYTES.format(bytes / 1000)));
  return h("figure", "artifact", stage, h("figcaption", {}, words, button("Save", save, { class: "button link", "aria-label": `Save ${name}` })));
}
