// Forms. One that is rejected is never rebuilt, so it keeps what was typed.

import { whileBusy } from "page/ui/controls.js";
import { fill, h, newId } from "page/ui/dom.js";
import { actions, notice } from "page/ui/parts.js";
import { causeOf } from "page/ui/wording.js";

/** @import { Child, Props } from "page/ui/dom.js" */

/** @param {Props} [props] */
export const textInput = (props) => h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...props });

/** @param {Props} [props] */
export const checkbox = (props) => h("input", { type: "checkbox", ...props });

/**
 * A control's text, or nothing if it was left empty.
 * @param {{ value: string }} control
 */
export const typed = ({ value }) => value.trim() || undefined;

/**
 * @param {Child} label
 * @param {HTMLElement} control
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
  control.id = newId();
  const described = hint ? h("p", { class: "hint", id: newId() }, hint) : undefined;
  if (described) control.setAttribute("aria-describedby", described.id);
  const name = h("label", { for: control.id }, label);
  return control.matches("[type=checkbox]")
    ? h("div", "field check", control, name, described)
    : h("div", "field", name, control, described);
}

/**
 * @typedef {object} Submission
 * @property {string} label The words on its button.
 * @property {() => unknown} submit What it throws is shown as the cause.
 * @property {"primary" | "danger"} [kind]
 * @property {Child} [foot] What stays in sight beside the button, however long the form is.
 * @property {Child} [others] Further buttons.
 */

/**
 * @param {Submission} submission
 * @param {...Child} fields
 */
export function form({ label, submit, kind = "primary", foot, others }, ...fields) {
  const cause = h("div", { role: "alert" });
  const send = h("button", `button ${kind}`, label);
  /** @param {unknown} error */
  const reject = (error) => {
    fill(cause, notice("bad", causeOf(error)));
    cause.scrollIntoView({ block: "nearest" });
  };
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    fill(cause);
    return whileBusy(send, submit, reject);
  };
  const ending = h("div", "form-foot", foot, cause, actions(others, send));
  return h("form", { class: "form", onsubmit }, h("div", "form-body stack", fields), ending);
}
