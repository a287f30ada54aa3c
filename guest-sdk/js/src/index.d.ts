/** The types of a plugin's entry, which exports `register(api)`. This module has nothing to run. */

export interface Api {
  /** Adds a tool. Its arguments have passed `parameters` by the time `execute` runs. */
  registerTool<Arguments = Record<string, any>>(definition: ToolDefinition, execute: Execute<Arguments>): void;
  /** Adds a hook. Kiki has no such method. */
  registerHook<Event extends keyof Events>(definition: HookDefinition<Event>, run: Hook<Event>): void;
  /** Declares the settings. Without it, those under `x-kiki.settings` apply. Kiki has no such method. */
  registerSettings(definition: SettingsDefinition): void;
}

export interface ToolDefinition {
  schemaVersion?: 1;
  /** Up to 64 letters, digits, `-` and `_`, starting with a letter. */
  name: string;
  /** What the model is told. */
  description: string;
  /** A JSON Schema for an object. */
  parameters?: Record<string, unknown>;
  /** The arguments that name files. Each opens that one file or folder, for that call. */
  accesses?: (FileAccess | { kind: "all" })[];
  disclosure?: "inline" | "deferred";
  display?: Record<string, unknown>;
  approvalRule?: string;
}

export interface FileAccess {
  kind: "file";
  operation: "read" | "write" | "readwrite" | "search";
  /** `$.` and the argument's name. The tool gets its absolute real path. */
  path: `$.${string}`;
  /** Needed for a folder. */
  recursive?: boolean;
  /** The host makes this folder, which must not exist, and removes it if the call fails. Kiki lacks it. */
  new?: boolean;
}

export type Execute<Arguments = Record<string, any>> = (args: Arguments, context: Context) => Result | Promise<Result>;

export interface Result {
  output: string | Part[];
  isError?: boolean;
}

/** An image's `url` is `data:image/png;base64,…`, or the same for `jpeg` or `webp`. */
export type Part = { type: "text"; text: string } | { type: "image_url"; imageUrl: { url: string } };

export interface Context {
  /** What the user saved, else the defaults. A secret is here only if the manifest asks for `"reveal"`. */
  readonly settings: Record<string, any>;
  /** Absent if the plugin neither imports `node:fs` nor was given a file. */
  readonly workspaceRoot: string | undefined;
  /** The file arguments that are outside the workspace. */
  readonly approvedPaths: string[];
  /** The plugin's private folder, which needs `permissions.storage`. */
  readonly dataDir: string;
  /** Kiki's name for `dataDir`. */
  readonly kikiHome: string;
  /** Never aborted: a cancelled call is stopped where it is. */
  readonly signal: AbortSignal;
  readonly imageIn: boolean;
  /** Tells the caller how far the work is. `percent` runs from 0 to 100. */
  progress(update?: { kind?: "progress" | "status" | "stdout" | "stderr"; text?: string; percent?: number }): void;
  /** Writes to the session's chats, with the arguments of the tool `SendMessage`. It needs `permissions.messages`. */
  readonly messages: { send(input: Record<string, any>): Promise<Record<string, any>> };
  /** Both reject. */
  readonly media: Record<"generate" | "media", (input: unknown) => Promise<never>>;
}

export interface HookDefinition<Event extends keyof Events = keyof Events> {
  event: Event;
  /** Narrows the event, as `Edit|Write` does to those tools. */
  matcher?: string;
  /** Whether a failure of the hook blocks the event. */
  failClosed?: boolean;
  /** Needed only where two hooks share an event. */
  name?: string;
}

export type Hook<Event extends keyof Events = keyof Events> = (
  event: EventFields & Events[Event],
  context: Context,
) => Verdict | Promise<Verdict>;

/** Stops the event with a reason, gives the model a text, or has no objection. */
export type Verdict = { block: string } | { addContext: string } | undefined | void;

export interface EventFields {
  hook_event_name: string;
  agent: string;
  session_id: string;
  cwd: string;
  workspace: string;
}

export interface ToolEvent {
  tool_name: string;
  tool_input: Record<string, any>;
}

/** Events have Claude Code's shape and tool names in every agent. */
export interface Events {
  PreToolUse: ToolEvent;
  PermissionRequest: ToolEvent;
  PostToolUse: ToolEvent & { tool_response: unknown };
  PostToolUseFailure: ToolEvent & { error: unknown };
  UserPromptSubmit: { prompt: string };
  Stop: { stop_hook_active?: boolean; last_assistant_message?: string };
  SubagentStart: { agent_type?: string };
  SubagentStop: { agent_type?: string; last_assistant_message?: string };
  SessionStart: { source?: string };
  SessionEnd: { reason?: string };
  PreCompact: { trigger?: string };
  PostCompact: { trigger?: string };
  Notification: { notification_type?: string; message?: string };
}

export interface SettingsDefinition {
  schemaVersion?: 1;
  schema: { type: "object"; properties: Record<string, Setting>; required?: string[] };
}

export interface Setting {
  type: "string" | "boolean" | "number";
  title?: string;
  description?: string;
  default?: string | boolean | number;
  /** `permissions.secrets` says where the host adds it to requests. */
  secret?: boolean;
  enum?: string[];
  integer?: boolean;
  minimum?: number;
  maximum?: number;
  requiredUnless?: string;
}
