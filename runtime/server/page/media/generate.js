import { post } from "page/api/client.js";
import { go } from "page/app/route.js";
import { KINDS } from "page/media/sources.js";
import { select } from "page/ui/controls.js";
import { ask } from "page/ui/dialog.js";
import { h } from "page/ui/dom.js";
import { field, textInput, typed } from "page/ui/form.js";

/** @param {import("page/api/types.js").Source[]} sources */
export async function askToGenerate(sources) {
  const offers = sources.flatMap(({ providers }) => providers).flatMap(({ id, kinds }) => kinds.map((kind) => ({ provider: id, kind })));
  const offer = select(offers.map(({ provider, kind }) => `${KINDS[kind]} from ${provider}`), undefined);
  const words = h("textarea", { rows: 4, required: true, autofocus: true });
  const [model, voice] = [textInput(), textInput()];
  const voiceField = field("Voice", voice);
  const fit = () => (voiceField.hidden = offers[offer.selectedIndex].kind !== "tts");
  offer.addEventListener("change", fit);
  fit();
  // The same id goes with each try, so one whose answer was lost is not bought again.
  const requestId = crypto.randomUUID();
  function submit() {
    const { provider, kind } = offers[offer.selectedIndex];
    const request = kind === "tts" ? { kind, text: words.value, voice: typed(voice) } : { kind, prompt: words.value };
    return post("/media/jobs", { request, provider, model: typed(model), request_id: requestId });
  }
  const fields = [
    field("Make", offer, "Its provider may charge for it."),
    field("Prompt or text", words),
    h("div", "pair", field("Model (optional)", model), voiceField),
  ];
  if (await ask("Generate", { label: "Start", submit }, fields)) go("media", "results");
}
