import { post } from "page/api/client.js";
import { showInstall } from "page/install/review.js";
import { openDialog } from "page/ui/dialog.js";
import { field, form, textInput, typed } from "page/ui/form.js";

/** Asks where a plugin is, and goes on to its review. */
export function askForSource() {
  const dialog = openDialog();
  const source = textInput({ required: true, autofocus: true, placeholder: "https://github.com/owner/repository" });
  const digest = textInput();
  async function submit() {
    const wanted = { source: source.value.trim(), sha256: typed(digest) };
    showInstall(dialog, wanted, await post("/plugins:preview", wanted, dialog.signal));
  }
  const fields = [
    field("Source", source, "The absolute path of a folder, an archive or a component; a URL; or a marketplace's id."),
    field("SHA-256 (optional)", digest, "The publisher's checksum of an archive or a component."),
  ];
  dialog.show("Install a plugin", form({ label: "Review", submit, others: dialog.cancelButton() }, fields));
  return dialog.closed;
}
