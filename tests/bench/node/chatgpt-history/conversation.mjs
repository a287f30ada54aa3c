// The current branch of a conversation, as records and losses.

const MAX_TEXT = 49_152;
const TEXT_FIELDS = "title url text result summary content user_profile user_instructions model_set_context".split(" ");
const CITATION = /\uE200(?:file)?cite\uE202[^\uE200\uE201]*\uE201/g;

/** @typedef {Record<string, any>} Json */
/** @typedef {{ id: string, part: number, role: string, text: string, timestamp?: string, toolName?: string }} Piece */

class Output {
  /** @type {Piece[]} */
  records = [];
  /** @type {Map<string, number>} */
  counts = new Map();
  #messages = 0;

  /** @type {(code: string, count?: number) => void} */
  lose = (code, count = 1) => {
    if (count > 0) this.counts.set(code, (this.counts.get(code) ?? 0) + count);
  };

  /** @type {(role: string, text: string, timestamp?: string, toolName?: string) => void} */
  add = (role, text, timestamp, toolName) => {
    const id = text && String(this.#messages++);
    for (let part = 0, start = 0; start < text.length; part++) {
      let end = Math.min(text.length, start + MAX_TEXT);
      if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--;
      this.records.push({ id, part, role, text: text.slice(start, end), timestamp, toolName });
      start = end;
    }
  };
}

/**
 * @param {Json} conversation
 * @param {boolean} isSession
 */
export function convert({ mapping, current_node: current }, isSession) {
  const output = new Output();
  /** @type {Map<string, Json>} */
  const nodes = new Map(Object.entries(mapping));
  let id = current;
  if (!nodes.has(id)) {
    id = latest(nodes);
    output.lose("current_node_missing", id ? 1 : 0);
  }
  const branch = [];
  while (id) {
    const node = nodes.get(id);
    nodes.delete(id);
    if (!node) output.lose("broken_parent_link");
    if (node?.message) branch.push(node.message);
    id = node?.parent;
  }
  output.lose("inactive_branch_not_imported", [...nodes.values()].filter((node) => node?.message).length);
  for (const message of branch.toReversed()) addMessage(message, isSession, output);
  return { records: output.records, losses: [...output.counts].map(([code, count]) => ({ code, count, detail: code })) };
}

/** @param {Map<string, Json>} nodes */
function latest(nodes) {
  const parents = new Set([...nodes.values()].map((node) => node?.parent));
  const ranked = [...nodes]
    .filter(([, node]) => node?.message)
    .map(([id, node]) => ({ id, isLeaf: Number(!parents.has(id)), time: node.message.create_time ?? 0 }));
  return ranked.toSorted((a, b) => a.isLeaf - b.isLeaf || a.time - b.time).at(-1)?.id;
}

/**
 * @param {Json} message
 * @returns {[string?, string?]} Its role, and its tool.
 */
function roleOf({ author, content, metadata, recipient }) {
  if (/^(thoughts|reasoning_recap)$/.test(content.content_type) || metadata?.is_thinking_preamble_message) return ["metadata"];
  if (author.role === "tool") return ["tool", author.name ?? undefined];
  if (author.role === "assistant" && (recipient ?? "all") !== "all") return ["tool_call", recipient];
  if (author.role === "system" || author.role === "developer") return ["system"];
  if (author.role !== "user" && author.role !== "assistant") return [];
  const isHidden = content.content_type?.endsWith("_editable_context") || metadata?.is_visually_hidden_from_conversation;
  return [isHidden ? "system" : author.role];
}

/**
 * @param {Json} message
 * @param {boolean} isSession
 * @param {Output} output
 */
function addMessage(message, isSession, { add, lose }) {
  const { author, content, metadata, create_time: time } = message;
  const [role, toolName] = author && content ? roleOf(message) : [];
  if (role === "metadata" && isSession) return lose("thinking_not_imported");
  if (!role || !(content.parts || content.thoughts || TEXT_FIELDS.some((key) => typeof content[key] === "string"))) {
    return lose("unknown_content");
  }
  /** @type {Json[]} */
  const uploads = metadata?.attachments ?? [];
  const attachments = uploads.map((upload) => upload.name ?? "file");
  const pieces = TEXT_FIELDS.map((key) => content[key]);
  for (const thought of content.thoughts ?? []) pieces.push(thought.summary, thought.content);
  for (const part of content.parts ?? []) {
    const file = part?.asset_pointer?.split("/").at(-1);
    if (!part?.content_type?.endsWith("_asset_pointer")) pieces.push(part?.text ?? part);
    else if (!uploads.some((upload) => upload.id === file)) attachments.push(part.content_type.replace("_asset_pointer", ""));
  }
  for (const { message_type: type } of metadata?.aggregate_result?.messages ?? []) {
    if (type === "image") attachments.push(type);
  }
  const unknown = pieces.filter((piece) => typeof (piece ?? "") !== "string").length;
  let text = pieces.filter((piece) => piece && typeof piece === "string").join("\n");
  if (role === "assistant") {
    text = text.replace(CITATION, () => {
      lose("citation_not_imported");
      return "";
    });
  }
  lose("citation_not_imported", metadata?.citations?.length ?? 0);
  lose("attachment_not_imported", attachments.length);
  lose("unknown_block", unknown);
  if (!text && attachments.length + unknown === 0) lose("empty_message_not_imported");
  const timestamp = typeof time === "number" ? new Date(time * 1000).toISOString() : undefined;
  for (const name of attachments) add("metadata", `[Attachment not imported: ${name}]`, timestamp);
  add(role, text, timestamp, toolName);
}
