/** @param {import("plugpen").Api} api */
export function register(api) {
  api.registerTool(
    {
      name: "greet",
      description: "Greet somebody.",
      parameters: {
        type: "object",
        properties: { name: { type: "string", description: "Whom to greet." } },
        required: ["name"],
      },
    },
    ({ name }) => {
      if (!name) throw new Error("the name is empty");
      return { output: `Hello, ${name}!` };
    },
  );
}
