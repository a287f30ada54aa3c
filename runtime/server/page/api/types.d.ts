// The parts of the API's replies that the page reads. docs/rest.md has them all.

type Maybe<T> = T | null | undefined;

export type Access = "none" | "sandboxed" | "full";

export interface Summary {
  id: string;
  displayName: string;
  version: Maybe<string>;
  description: Maybe<string>;
  icon: Maybe<string>;
  access: Access;
  state: "ok" | "error";
  hasErrors: boolean;
  enabled: boolean;
  reason: string;
  homeEnabled: boolean;
  defaultEnabled: boolean;
  settingCount: number;
  rollback: Maybe<{ version: Maybe<string>; access: Access; digest: string }>;
}

export interface Contents {
  tools: { name: string; description: string }[];
  parts: Part[];
  diagnostics: { severity: string; message: string }[];
}

export interface Plugin extends Summary, Contents {
  installedAt: string;
  updatedAt: Maybe<string>;
  digest: string;
  location: string;
  mcpServers: { name: string; transport: string; enabled: boolean; state: string; problem: Maybe<string> }[];
  prerequisites: { id: string; kind: string; required: boolean; present: Maybe<boolean>; installable: boolean }[];
}

export interface Part {
  kind: string;
  name: string;
  access: Access;
  detail: Maybe<string>;
}

export interface Ask {
  key: string;
  words: string;
  access: Access;
  new: boolean;
  topic: string;
}

export interface Plan extends Contents {
  id: string;
  displayName: string;
  version: Maybe<string>;
  description: Maybe<string>;
  author: Maybe<string>;
  license: Maybe<string>;
  location: string;
  digest: string;
  fingerprint: string;
  access: Access;
  needs: "nothing" | "allow" | "trust";
  asks: Ask[];
  dropped: Ask[];
  keptGrants: SavedRule[];
  findings: Finding[];
  isUpdate: boolean;
  unchanged: boolean;
  installedVersion: Maybe<string>;
  replaces: Maybe<string>;
  difference: Maybe<Changes>;
}

export interface Finding {
  rule: string;
  severity: "high" | "medium" | "low";
  message: string;
  file: Maybe<string>;
  line: Maybe<number>;
  evidence: Maybe<string>;
  new: Maybe<boolean>;
}

export interface Delta<T> {
  added: T[];
  removed: T[];
}

export interface Edit {
  name: string;
  change: string;
  lines: string[];
  moreLines: number;
}

export interface Changes {
  permissions: Delta<{ words: string }>;
  contributions: Delta<Part>;
  whenTrusted: Delta<string>;
  imports: Delta<string>;
  uses: Delta<{ through: string; target: Maybe<string>; file: string }>;
  texts: Edit[];
  code: Edit[];
  otherFiles: Edit[];
}

export interface Entry {
  id: string;
  displayName: string;
  version: Maybe<string>;
  description: Maybe<string>;
  keywords: string[];
  tier: string;
  installable: boolean;
  installed: Maybe<object>;
  updateAvailable: boolean;
}

export interface SavedRule {
  effect: "grant" | "revoke";
  permission: string | Record<string, string>;
  words: string;
}

export interface Reach {
  access: Access;
  asks: Ask[];
  rules: SavedRule[];
  files: { path: string; declared: Maybe<string>; mode: "read" | "write"; revoked: boolean }[];
  origins: { origin: string; revoked: boolean }[];
  secrets: { name: string; origin: Maybe<string>; revealed: boolean; revoked: boolean }[];
  storage: boolean;
  messages: boolean;
  media: boolean;
}

export interface Places {
  current: { id: string; path: string };
  workspaces: { id: string; path: string }[];
  sessions: string[];
}

export interface Usage {
  id: string;
  override: string;
  session_override: Maybe<string>;
  effective: boolean;
}

export interface Property {
  type: string;
  title?: Maybe<string>;
  description?: Maybe<string>;
  secret?: boolean;
  default?: unknown;
  enum?: string[];
  hidden?: boolean;
  multiline?: boolean;
  advanced?: boolean;
  group?: Maybe<string>;
  groupTitle?: Maybe<string>;
}

export interface Settings {
  schema: Maybe<{ schema: { properties: Record<string, Property> } }>;
  values: Record<string, unknown>;
  secretsConfigured: string[];
  missing: string[];
  origins: string[];
}

export interface Setting extends Property {
  key: string;
  value?: unknown;
  set: boolean;
  missing: boolean;
  decidesOrigin?: boolean;
}

export interface AuditRecord {
  time: string;
  plugin: string;
  tool: string;
  session: string;
  durationMs: number;
  outcome: string;
  used: Maybe<Record<string, unknown>[]>;
  refused: Maybe<({ reason: string; allow: Maybe<string> } & Record<string, unknown>)[]>;
  cause: Maybe<string>;
  command: Maybe<string>;
  blocked: Maybe<boolean>;
  omitted: Maybe<number>;
}

export interface Panel {
  pluginId: string;
  id: string;
  label: string;
  slot: string;
}

export interface Theme {
  pluginId: string;
  id: string;
  label: string;
  base: "light" | "dark";
  variants: Record<string, Maybe<Partial<Record<"colors" | "fonts" | "shape", Record<string, unknown>>>>>;
}

export interface Loss {
  code: string;
  count: number;
  detail: string;
}

export interface Conversation {
  id: string;
  title: string;
  mode: "session" | "archive";
  format: string;
  importedAt: string;
  messages: number;
  losses: Loss[];
  message?: Maybe<number>;
  excerpt?: Maybe<string>;
}

export interface Message {
  role: string;
  text: string;
  was: Maybe<string>;
  timestamp: Maybe<string>;
  toolName: Maybe<string>;
  cutBytes: number;
}

export interface Adapter {
  id: string;
  label: string;
  access: Access;
  state: string;
  account: Maybe<string>;
  problem: Maybe<string>;
  diagnostics: { code: string; detail: Maybe<string>; time: string }[];
  bindings: Binding[];
}

export interface Binding {
  chat: string;
  topic: Maybe<string>;
  sender: Maybe<string>;
  scope: string;
  policy: string[];
  session: string;
  agent: Maybe<{ command: string }>;
  messages: number;
  problem: Maybe<string>;
}

export interface ChatTarget {
  adapter: string;
  chatId: string;
  senderId: Maybe<string>;
  chatTitle: Maybe<string>;
  senderName: Maybe<string>;
  seenAt: string;
  session: Maybe<string>;
}

export interface Source {
  id: string;
  label: string;
  access: Access;
  state: "ready" | "unconfigured" | "disabled" | "removed";
  problem: Maybe<string>;
  providers: { id: string; kinds: string[]; defaultFor: string[] }[];
  settings: Setting[];
}

export interface Artifact {
  file_id: string;
  name: string;
  mime: string;
  bytes: number;
}

export interface Job {
  job_id: string;
  provider: string;
  kind: string;
  model: Maybe<string>;
  state: string;
  can_resume: boolean;
  blocked_reason: Maybe<string>;
  error: Maybe<{ message: string }>;
  created_at: string | number;
  artifacts: Artifact[];
}
