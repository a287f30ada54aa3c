// Buttons, switches and choices that act at once.

import { h } from "page/ui/dom.js";
import { icon } from "page/ui/icons.js";
import { toastFailure } from "page/ui/toast.js";

/** @import { Child, Props } from "page/ui/dom.js" */
/** @typedef {(string | [value: string, label: string])[]} Choices */

/**
 * Runs `work` unless the control is at work already. Disabling it would drop the keyboard's focus.
 * @param {Element} control
 * @param {() => unknown} work
 * @param {(error: unknown) => void} [onFailure]
 */
export async function whileBusy(control, work, onFailure = toastFailure) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onFailure(error);
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {Child} label
 * @param {() => unknown} action
 * @param {Props & { kind?: "primary" | "danger" | "quiet" }} [props]
 */
export function button(label, action, { kind, ...props } = {}) {
  const element = h("button", { type: "button", class: `button ${kind ?? ""}`, ...props }, label);
  element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

/**
 * @param {string} label
 * @param {boolean} isOn
 * @param {(isOn: boolean) => Promise<unknown>} change
 */
export function toggle(label, isOn, change) {
  const element = h("button", { type: "button", class: "switch", role: "switch", "aria-label": label });
  element.ariaChecked = String(isOn);
  const flip = async () => {
    const wanted = element.ariaChecked !== "true";
    await change(wanted);
    element.ariaChecked = String(wanted);
  };
  element.addEventListener("click", () => whileBusy(element, flip));
  return element;
}

/**
 * @param {Choices} choices
 * @param {string | undefined} chosen
 * @param {Props} [props]
 */
export function select(choices, chosen, props = {}) {
  const options = choices.map((choice) => {
    const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value, selected: value === chosen }, label);
  });
  return h("select", props, options);
}

/**
 * @param {string} label
 * @param {Choices} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} change
 */
export function chooser(label, choices, chosen, change) {
  const element = select(choices, chosen, { "aria-label": label });
  let accepted = element.value;
  element.addEventListener("change", async () => {
    const { value } = element;
    try {
      await change(value);
      accepted = value;
    } catch (error) {
      element.value = accepted;
      toastFailure(error);
    }
  });
  return element;
}

/**
 * @param {string} label
 * @param {(text: string) => unknown} change
 */
export function searchBox(label, change) {
  const input = h("input", { type: "search", "aria-label": label, placeholder: label, "aria-keyshortcuts": "/" });
  input.addEventListener("input", () => change(input.value.trim()));
  return h("label", "search", icon("search"), input);
}

/**
 * Whether every word of `query` is in one of the texts.
 * @param {string} query
 * @param {(string | null | undefined)[]} texts
 */
export function matches(query, texts) {
  const all = texts.join(" ").toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
