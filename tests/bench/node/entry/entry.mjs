const parameters = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };

/** @param {{ registerTool: (definition: object, execute: (args: { text: string }) => object) => void }} api */
export function register(api) {
  const definition = { schemaVersion: 1, name: "echo", description: "Return the text unchanged.", parameters };
  api.registerTool(definition, ({ text }) => ({ output: text }));
}
