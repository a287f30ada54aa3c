import type { Api } from "plugpen";
import { addFiles } from "./files.js";
import { addHooks } from "./hooks.js";
import { addHttp } from "./http.js";
import { addPlatform } from "./platform.js";
import { addResults } from "./results.js";

export async function register(api: Api): Promise<void> {
  await Promise.resolve();
  api.registerSettings({
    schema: {
      type: "object",
      properties: {
        greeting: { type: "string", default: "hello" },
        token: { type: "string", secret: true },
        salt: { type: "string", secret: true },
      },
    },
  });
  for (const add of [addResults, addPlatform, addFiles, addHttp, addHooks]) add(api);
}
