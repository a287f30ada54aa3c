import { admission } from "page/api/client.js";
import { shell } from "page/app/shell.js";
import { fill, h } from "page/ui/dom.js";
import { code, empty } from "page/ui/parts.js";

function lock() {
  const words = ["Run ", code("plugpen web"), " and open the link that it prints. Each start makes a new one."];
  fill(document.body, h("main", "locked", empty("lock", "This page needs its link", words)));
}

if (admission.signal.aborted) lock();
else fill(document.body, shell());
admission.signal.addEventListener("abort", lock);
