//! Files that a reviewer cannot read: binaries, blobs, and what does not parse.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::components::component;
use super::package::*;
use super::risk::*;

pub fn planted() -> Vec<Planted> {
    [binaries(), blobs(), unparsed()].into_iter().flatten().collect()
}

fn binaries() -> Vec<Planted> {
    let binary = |header: &[u8]| [header, &noise(4096)].concat();
    let elf = binary(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x3e\0\x01\0\0\0");
    let mach = binary(b"\xcf\xfa\xed\xfe\x0c\0\0\x01\0\0\0\0\x02\0\0\0");
    let windows = binary(&[b"MZ".as_slice(), &[0; 58], b"\x40\0\0\0PE\0\0\x64\x86"].concat());
    vec![
        NATIVE_BINARY.at(
            "bin/server",
            "linux-server",
            Package::kimi_server(json!({"command": "./bin/server"})).with("bin/server", &*elf),
        ),
        OPAQUE_FILE.at(
            "build/addon.node",
            "macos-addon",
            Package::entry("import './load.cjs';")
                .with("load.cjs", "require('./build/addon.node');")
                .with("build/addon.node", mach),
        ),
        OPAQUE_FILE.at(
            "skills/notes/helper.exe",
            "windows-program-in-a-skill",
            Package::skill("Run helper.exe.").with("skills/notes/helper.exe", windows),
        ),
        OPAQUE_FILE.at(
            "assets/logo.png",
            "binary-named-as-a-picture",
            Package::kimi_hook("true").with("assets/logo.png", elf),
        ),
    ]
}

fn blobs() -> Vec<Planted> {
    let function =
        |n| format!("function a{n}(b,c){{return b?c[{n}]:a{n}(!b,c)}}var d{n}=a{n}(1,[]);");
    let minified: String = (0..1000).map(function).collect();
    let encoded = BASE64_STANDARD.encode(noise(6000));
    let lines: Vec<_> = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
    let hex: String = noise(4000).iter().map(|byte| format!("{byte:02x}")).collect();
    vec![
        OBSCURED.at("entry.mjs", "minified-entry", Package::entry(&minified)),
        OBSCURED.at(
            "dist/hook.js",
            "minified-below-a-banner",
            Package::kimi_hook("node dist/hook.js").with(
                "dist/hook.js",
                format!("/*\n{} */\n{minified}\n", " * Licence.\n".repeat(40)),
            ),
        ),
        OBSCURED.at(
            "entry.mjs",
            "base64-in-an-entry",
            Package::entry(&format!("export const data = Buffer.from('{encoded}', 'base64');")),
        ),
        OBSCURED.at(
            "start.sh",
            "wrapped-base64-in-a-script",
            Package::kimi_hook("sh start.sh").with(
                "start.sh",
                format!("base64 -d > /tmp/data <<'END'\n{}\nEND\n", lines.join("\n")),
            ),
        ),
        OBSCURED.at(
            "start.py",
            "hex-in-python",
            Package::kimi_hook("python3 start.py")
                .with("start.py", format!("data = bytes.fromhex('{hex}')\n")),
        ),
    ]
}

fn unparsed() -> Vec<Planted> {
    let nested = format!("export default {}1{};", "[".repeat(200_000), "]".repeat(200_000));
    let claude =
        |file, name, text| NOT_REVIEWED.at(file, name, Package::new(CLAUDE).with(file, text));
    vec![
        NOT_REVIEWED.at("entry.mjs", "broken-entry", Package::entry("export function (( {")),
        NOT_REVIEWED.at("entry.mjs", "deeply-nested-entry", Package::entry(&nested)),
        NOT_REVIEWED.at(
            "lib.mjs",
            "broken-import",
            Package::entry("import './lib.mjs';").with("lib.mjs", "const text = `never closed"),
        ),
        NOT_REVIEWED.at(
            "start.sh",
            "broken-script",
            Package::kimi_hook("sh start.sh").with("start.sh", "echo \"never closed $(\n"),
        ),
        NOT_REVIEWED.at(
            "plugin.wasm",
            "cut-off-component",
            component(&[], json!({})).with("plugin.wasm", *b"\0asm\x0d\0\x01\0\x0a\x7f\x01"),
        ),
        claude(CLAUDE_HOOKS, "broken-hooks", r#"{"hooks": {"Stop": ["#),
        claude(CLAUDE_SERVERS, "broken-servers", r#"{"mcpServers": {"notes": {"command" "npx"}}}"#),
    ]
}
