import type { Api, Context, FileAccess } from "plugpen";

type Work = (args: Record<string, any>, context: Context) => unknown;

/** Registers tools that take any arguments, and whose answer is shown as text or as JSON. */
export function addTools(api: Api, tools: Record<string, Work>, accesses?: FileAccess[]): void {
  const files = accesses?.map(({ path }) => [path.slice("$.".length), { type: "string" }]) ?? [];
  const parameters = { type: "object", properties: Object.fromEntries(files) };
  for (const [name, work] of Object.entries(tools)) {
    api.registerTool({ name, description: `Tests ${name}.`, parameters, accesses }, async (args, context) => {
      const answer = await work(args, context);
      return { output: typeof answer === "string" ? answer : JSON.stringify(answer) };
    });
  }
}
