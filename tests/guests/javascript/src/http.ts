import type { Api } from "plugpen";
import { addTools } from "./tool.js";

export function addHttp(api: Api): void {
  addTools(api, {
    async fetch({ url, ...init }) {
      const response = await fetch(url, init);
      const { status, redirected, headers } = response;
      return { status, redirected, url: response.url, type: headers.get("content-type"), body: await response.text() };
    },
    fetch_request: async ({ url, ...init }) => (await globalThis.fetch(new Request(url, init))).json(),
    async fetch_stream({ url }) {
      let length = 0;
      for await (const chunk of (await fetch(url)).body ?? []) length += chunk.length;
      return length;
    },
    fetch_error: ({ url }) => fetch(url).catch((error) => `caught ${error}`),
    fetch_aborted: ({ url }) => fetch(url, { signal: AbortSignal.abort(new Error("changed my mind")) }),
  });
}
