import { get, pluginPath, post } from "page/api/client.js";
import { h } from "page/ui/dom.js";
import { form } from "page/ui/form.js";
import { empty } from "page/ui/parts.js";
import { settingFields } from "page/ui/setting-fields.js";
import { toast } from "page/ui/toast.js";

/**
 * @param {import("page/api/types.js").Plugin} plugin
 * @param {import("page/app/route.js").Visit} visit
 */
export async function settingsTab({ id }, { refresh, signal }) {
  const path = `${pluginPath(id)}/settings`;
  /** @type {import("page/api/types.js").Settings} */
  const { schema, values, secretsConfigured, missing, origins } = await get(path, {}, signal);
  const saved = new Map(Object.entries(values));
  const shown = Object.entries(schema?.schema.properties ?? {}).filter(([, property]) => !property.hidden);
  if (shown.length === 0) return empty("text", "It has no settings");
  const { fields, save } = settingFields(
    shown.map(([key, property]) => ({
      ...property,
      key,
      value: saved.get(key),
      set: saved.has(key) || secretsConfigured.includes(key),
      missing: missing.includes(key),
      decidesOrigin: origins.includes(key),
    })),
  );
  async function submit() {
    await save((changed) => post(path, { values: changed }));
    toast("Saved.");
    await refresh();
  }
  return h("div", "card measured", form({ label: "Save", submit }, fields));
}
