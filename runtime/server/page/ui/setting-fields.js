// The fields for a plugin's or a media source's settings. The host judges the values, and never sends a secret.

import { Rejection } from "page/api/client.js";
import { select } from "page/ui/controls.js";
import { fill, h, newId } from "page/ui/dom.js";
import { checkbox, field, textInput } from "page/ui/form.js";
import { badge, section } from "page/ui/parts.js";
import { capitalised } from "page/ui/wording.js";

/** @import { Setting } from "page/api/types.js" */

/** @param {Setting} setting */
function controlFor({ type, secret, set, value, multiline, enum: choices = [], default: fallback }) {
  const text = String(value ?? "");
  const unset = fallback === undefined || fallback === null ? "" : `Default: ${fallback}`;
  /** @type {[string, string]} */
  const none = ["", unset || "Not set"];
  if (type === "boolean") return select([none, ["true", "Yes"], ["false", "No"]], text);
  if (choices.length > 0 && !secret) return select([none, ...new Set([...choices, text].filter(Boolean))], text);
  const placeholder = secret ? set && "Saved. Type to replace it" : unset;
  const control = multiline
    ? h("textarea", { placeholder, rows: 4, spellcheck: "false" })
    : textInput({ placeholder, ...(secret && { type: "password", autocomplete: "new-password" }) });
  control.value = text;
  return control;
}

/**
 * What is not of the setting's type goes as it was typed, for the host to refuse in its own words.
 * @param {string} type
 * @param {string} typed
 */
function valueOf(type, typed) {
  if (typed === "") return null;
  if (type === "boolean") return typed === "true";
  return type === "number" && typed.trim() && Number.isFinite(Number(typed)) ? Number(typed) : typed;
}

/** @param {Setting} setting */
function editor(setting) {
  const { key, type, title, description, secret, set, missing, decidesOrigin } = setting;
  const control = controlFor(setting);
  const before = control.value;
  const name = title ?? key;
  const forget = checkbox({ onchange: () => (control.disabled = forget.checked) });
  const problem = h("p", { class: "problem", id: newId() });
  const label = [name, missing && badge("Required", "warn"), secret && badge("Secret"), decidesOrigin && badge("Decides where it connects", "accent")];
  const element = field(label, control, description);
  element.append(problem);
  control.setAttribute("aria-errormessage", problem.id);
  if (secret && set) element.append(field(`Delete the saved ${name}`, forget));
  return {
    setting,
    control,
    element,
    /** @returns {[string, unknown][]} */
    change() {
      if (forget.checked) return [[key, null]];
      return control.value === before ? [] : [[key, valueOf(type, control.value)]];
    },
    /** @param {string} [words] */
    mark(words) {
      fill(problem, words && capitalised(words));
      control.ariaInvalid = words ? "true" : null;
    },
  };
}

/** @param {Setting[]} settings */
export function settingFields(settings) {
  const editors = settings.map(editor);
  /** @type {Map<string, HTMLElement[]>} */
  const groups = new Map([["", []]]);
  const titles = new Map(settings.filter((it) => it.groupTitle).map((it) => [it.group, it.groupTitle]));
  for (const { setting, element } of editors.toSorted((a, b) => Number(!!a.setting.advanced) - Number(!!b.setting.advanced))) {
    const title = setting.advanced ? "Advanced" : (titles.get(setting.group) ?? setting.group ?? "");
    groups.set(title, [...(groups.get(title) ?? []), element]);
  }
  return {
    fields: Array.from(groups, ([title, elements]) => (title ? section({ title }, elements) : elements)),
    /** @param {(changed: Record<string, unknown>) => Promise<unknown>} send */
    async save(send) {
      for (const { mark } of editors) mark();
      try {
        await send(Object.fromEntries(editors.flatMap(({ change }) => change())));
      } catch (error) {
        if (!(error instanceof Rejection)) throw error;
        for (const { setting, mark } of editors) mark(error.fields.get(setting.key));
        editors.find(({ control }) => control.ariaInvalid)?.control.focus();
        throw error;
      }
    },
  };
}
