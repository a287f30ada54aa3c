// What plugins-examples/telegram does with a stream of texts, written for Node.

import { readFileSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";

/** @typedef {{ id: number, first_name: string, last_name?: string, username?: string }} User */
/** @typedef {{ type: string, offset: number, length: number, user?: User }} Entity */
/**
 * @typedef {object} Post
 * @property {number} message_id
 * @property {number} date
 * @property {{ id: number, type: string, title?: string }} chat
 * @property {User} from
 * @property {string} text
 * @property {Entity[]} [entities]
 * @property {number} [message_thread_id]
 * @property {boolean} [is_topic_message]
 * @property {{ message_id: number }} [reply_to_message]
 */
/** @typedef {{ update_id: number, message: Post }} Update */
/**
 * @typedef {object} Context
 * @property {AbortSignal} signal
 * @property {{ server: string }} settings
 * @property {number} [offset]
 * @property {(event: object) => Promise<void>} emit
 */

/**
 * By `node:http`, which costs less than `fetch`.
 * @param {string} url
 * @param {object} parameters
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
async function call(url, parameters, signal) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, signal };
  /** @type {import("node:http").IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(JSON.stringify(parameters));
  });
  return /** @type {{ result: unknown }} */ (await json(response)).result;
}

/**
 * @param {Update} update
 * @param {User} me
 */
function eventOf({ update_id: id, message: post }, me) {
  const { chat, from, text } = post;
  const mentionIds = (post.entities ?? []).flatMap(({ type, offset, length, user }) => {
    if (user) return [String(user.id)];
    const name = type === "mention" && text.slice(offset + 1, offset + length).toLowerCase();
    return name === me.username?.toLowerCase() ? [String(me.id)] : [];
  });
  return {
    kind: "message",
    eventId: `${id}:${post.date}`,
    cursor: id + 1,
    sourceMessageId: String(post.message_id),
    identity: {
      chatId: String(chat.id),
      senderId: String(from.id),
      topicId: String(post.is_topic_message ? post.message_thread_id : 0),
      chatKind: chat.type === "private" ? "private" : "group",
      chatTitle: chat.title,
      senderName: from.last_name ? `${from.first_name} ${from.last_name}` : from.first_name,
    },
    parts: [{ kind: "text", text }],
    isSelf: from.id === me.id,
    timestamp: post.date * 1000,
    mentioned: mentionIds.includes(String(me.id)),
    mentionIds,
    replyToMessageId: post.reply_to_message && String(post.reply_to_message.message_id),
  };
}

/**
 * @param {string} base
 * @param {User} me
 * @param {boolean} awaitsEach
 * @param {Context} context
 */
async function listen(base, me, awaitsEach, { signal, offset, emit }) {
  while (!signal.aborted) {
    /** @type {Update[]} */
    const updates = await call(`${base}/getUpdates`, { offset, timeout: 50 }, signal);
    if (awaitsEach) {
      for (const update of updates) await emit(eventOf(update, me));
    } else {
      await Promise.all(updates.map((update) => emit(eventOf(update, me))));
    }
    if (updates.length > 0) offset = updates[updates.length - 1].update_id + 1;
  }
}

/** @param {{ registerImAdapter: (definition: object, adapter: object) => void }} api */
export function register(api) {
  const manifest = JSON.parse(readFileSync(new URL("kimi.plugin.json", import.meta.url), "utf8"));
  for (const definition of manifest["x-kiki"].imAdapters) {
    api.registerImAdapter(definition, {
      /** @param {Context} context */
      async start(context) {
        // The stand-in takes any token, and has a bot for each.
        const base = `${context.settings.server}/bot${definition.id}`;
        const me = await call(`${base}/getMe`, {}, context.signal);
        listen(base, me, definition.id === "each", context).catch((error) => {
          if (!context.signal.aborted) throw error;
        });
        return { accountId: String(me.id) };
      },
      async stop() {},
    });
  }
}
