import { get } from "page/api/client.js";
import { href } from "page/app/route.js";
import { askToGenerate } from "page/media/generate.js";
import { jobList } from "page/media/jobs.js";
import { sourceList } from "page/media/sources.js";
import { button } from "page/ui/controls.js";
import { icon } from "page/ui/icons.js";
import { header, notice, tabs } from "page/ui/parts.js";

/** @param {import("page/app/route.js").Visit} visit */
export async function mediaView(visit) {
  /** @type {{ sources: import("page/api/types.js").Source[], problems: string[] }} */
  const { sources, problems } = await get("/media/sources", {}, visit.signal);
  const isResults = visit.path[0] === "results";
  const ready = sources.filter(({ state }) => state === "ready");
  const generate = button([icon("plus"), "Generate"], () => askToGenerate(ready), { kind: "primary", disabled: ready.length === 0 });
  return [
    header("Media", "Images, video and speech, as jobs that are never submitted twice", generate),
    tabs("Media", [
      { href: href("media"), label: "Sources", current: !isResults },
      { href: href("media", "results"), label: "Results", current: isResults },
    ]),
    isResults ? await jobList(visit) : [problems.map((words) => notice("warn", words)), sourceList(sources, visit.refresh)],
  ];
}
