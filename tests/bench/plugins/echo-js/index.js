// The smallest useful JavaScript component. Its twin is `../echo`.

/** @param {import("plugpen").Api} api */
export function register(api) {
  api.registerTool(
    {
      name: "echo",
      description: "Return the text unchanged.",
      parameters: { type: "object", additionalProperties: false, properties: { text: { type: "string" } }, required: ["text"] },
    },
    ({ text }) => ({ output: text }),
  );
}
