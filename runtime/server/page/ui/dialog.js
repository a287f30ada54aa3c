// Modal dialogs. Consent is given in these, so no plugin's theme applies to them.

import { button } from "page/ui/controls.js";
import { fill, h, newId } from "page/ui/dom.js";
import { form } from "page/ui/form.js";
import { actions } from "page/ui/parts.js";

/** @import { Child } from "page/ui/dom.js" */
/** @import { Submission } from "page/ui/form.js" */

export function openDialog() {
  const title = h("h2", { id: newId(), tabindex: -1 });
  const element = h("dialog", { class: "dialog unthemed", "aria-labelledby": title.id });
  const closing = new AbortController();
  const closed = new Promise((resolve) => element.addEventListener("close", resolve));
  element.addEventListener("close", () => {
    closing.abort();
    element.remove();
  });
  document.body.append(element);
  element.showModal();

  const close = () => element.close();
  const cancelButton = (label = "Cancel") => button(label, close);
  /**
   * The focus never starts on a button, so a stray Enter agrees to nothing.
   * @param {string} heading
   * @param {Child} content
   */
  function show(heading, content) {
    fill(title, heading);
    fill(element, title, content);
    const first = element.querySelector("[autofocus]:enabled");
    (first instanceof HTMLElement ? first : title).focus();
  }
  /** @type {(heading: string, content: Child, label?: string) => void} */
  const tell = (heading, content, label = "Close") =>
    show(heading, [h("div", "form-body stack", content), h("div", "form-foot", actions(cancelButton(label)))]);
  return { closed, signal: closing.signal, close, cancelButton, show, tell, widen: () => element.classList.add("wide") };
}

/**
 * Shows a form, and resolves to whether it was submitted and accepted.
 * @param {string} title
 * @param {Submission} submission
 * @param {...Child} fields
 */
export async function ask(title, submission, ...fields) {
  const dialog = openDialog();
  let isDone = false;
  const submit = async () => {
    await submission.submit();
    isDone = true;
    dialog.close();
  };
  dialog.show(title, form({ ...submission, submit, others: dialog.cancelButton() }, fields));
  await dialog.closed;
  return isDone;
}
