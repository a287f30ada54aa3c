// Saves a setting and calls the entry over the bridge, and shows each answer.

const channel = "kiki.panel.v1";
const requests = [
  { method: "plugin.settings.patch", values: { note: "from the panel" } },
  { method: "plugin.call", action: "greet", args: { name: "board" } },
  { method: "session.summary" },
];

addEventListener("message", ({ data }) => {
  if (data.kind === "response") document.querySelector("output")?.append(`${data.id}:${data.ok}:${data.result?.greeting ?? ""};`);
  const id = data.kind === "init" ? 0 : data.id + 1;
  if (requests[id]) parent.postMessage({ channel, kind: "request", id, ...requests[id] }, "*");
});
