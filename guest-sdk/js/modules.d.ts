// Lets the repository's type check run before the SDK's packages are installed.

declare module "plugpen:plugin/context@0.1.0" {
  export function progress(message: string, percent?: number): void;
  export function log(level: "debug" | "info" | "warn" | "error", message: string): void;
  export function settings(): string;
}

declare module "plugpen:plugin/messages@0.1.0" {
  export function send(request: string, files: { path: string; bytes: Uint8Array }[]): string;
}

declare module "wasi:cli/environment@0.2.12" {
  export function initialCwd(): string | undefined;
}

declare module "wasi:filesystem/*";
declare module "@bjorn3/browser_wasi_shim";
declare module "@bytecodealliance/*";
declare module "@jridgewell/sourcemap-codec";
declare module "rolldown*";
