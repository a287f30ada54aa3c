import { post } from "page/api/client.js";

/**
 * Posts what may install, remove or switch a plugin, and tells the parts of the page that outlast a view.
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function changePlugins(path, body, signal) {
  const reply = await post(path, body, signal);
  dispatchEvent(new Event("pluginschange"));
  return reply;
}

/**
 * @param {string} id
 * @param {{ workspace_id: string } | { session_id: string }} target
 * @param {string} override
 */
export const setOverride = (id, target, override) => changePlugins("/plugins/usage", { target, plugin_id: id, override, brief: true });
