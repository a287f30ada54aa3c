//! What the well-known functions of Python, Node, PowerShell, Ruby, Perl and PHP do.

use crate::programs::language::Syntax;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// Runs text as code of its own language.
    Evaluates,
    /// Runs a command.
    Spawns,
    /// Sends its arguments over the network, and returns the answer.
    Requests,
    Decodes,
    /// Returns standard input.
    Input,
    Environment,
    /// Opens or writes a file.
    Opens,
    /// Returns a path or a command that is made of its arguments.
    Joins,
    /// Returns a new temporary folder.
    MakesFolder,
    Connects,
    /// Gives a connection to a shell.
    Attaches,
}

pub(super) fn effect(name: &str, syntax: Syntax) -> Option<Effect> {
    use Effect::*;
    let lowered;
    let name = match syntax {
        Syntax::PowerShell => {
            lowered = name.to_lowercase();
            &lowered
        }
        _ => name,
    };
    let (owner, last) = name.rsplit_once('.').unwrap_or(("", name));
    let owner = owner.rsplit('.').next().unwrap_or(owner);
    let is_bare = !name.contains('.') || owner.contains("builtins");
    #[rustfmt::skip]
    let is_client = matches!(
        owner,
        "requests" | "httpx" | "session" | "client" | "http" | "https" | "HTTP" | "axios" | "conn" | "connection" | "urllib3"
    );
    Some(match (last, syntax) {
        ("exec", Syntax::Python) if is_bare => Evaluates,
        ("eval", _) if is_bare => Evaluates,
        ("Function" | "runInThisContext" | "runInNewContext", Syntax::JavaScript) => Evaluates,
        ("iex" | "invoke-expression", Syntax::PowerShell) | ("instance_eval", _) => Evaluates,
        ("exec", Syntax::JavaScript | Syntax::Other) => Spawns,
        ("run" | "call", Syntax::Python) if matches!(owner, "subprocess" | "sp" | "") => Spawns,

        ("dup2", _) => Attaches,
        ("system" | "popen" | "Popen" | "check_output" | "check_call" | "getoutput", _) => Spawns,
        ("getstatusoutput" | "create_subprocess_shell" | "shell_exec" | "passthru", _) => Spawns,
        ("execSync" | "execFile" | "execFileSync" | "spawn" | "spawnSync", _) => Spawns,
        ("execv" | "execvp" | "execve" | "execvpe" | "run_path", _) => Spawns,
        ("urlopen" | "urlretrieve" | "Request" | "sendall", _) => Requests,
        ("fetch", Syntax::JavaScript) => Requests,
        ("get" | "post" | "put" | "patch" | "request", _)
            if is_client && (last != "get" || owner != "session") =>
        {
            Requests
        }
        ("get" | "request", Syntax::JavaScript) if name.starts_with('.') => Requests,
        (
            "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" | "curl" | "wget",
            Syntax::PowerShell,
        ) => Requests,
        ("downloadstring" | "downloaddata" | "uploadstring", Syntax::PowerShell) => Requests,
        ("b64decode" | "urlsafe_b64decode" | "b32decode" | "b85decode" | "a85decode", _) => Decodes,
        ("decodebytes" | "fromhex" | "unhexlify" | "a2b_base64" | "decompress" | "atob", _) => {
            Decodes
        }
        ("frombase64string" | "base64_decode" | "decode_base64" | "decode64", _) => Decodes,
        ("decode" | "loads", _) if matches!(owner, "codecs" | "marshal") => Decodes,
        ("stdin" | "STDIN" | "$stdin", _) if is_bare || matches!(owner, "sys" | "process") => Input,
        _ if name.starts_with("sys.stdin.") || name.starts_with("process.stdin.") => Input,
        ("environ", _) => Environment,
        ("env", _) if owner == "process" => Environment,
        ("copy" | "items", _) if owner == "environ" => Environment,
        ("open" | "write_text" | "write_bytes" | "writeFileSync" | "appendFileSync", _) => Opens,
        ("mkdtemp" | "mkdtempSync" | "TemporaryDirectory", _) => MakesFolder,
        ("join", _) if owner == "path" => Joins,
        ("split", _) if owner == "shlex" => Joins,
        ("Path" | "str" | "expanduser" | "abspath" | "realpath", _) => Joins,
        (
            "socket" | "create_connection" | "Socket" | "TCPSocket" | "fsockopen" | "tcpclient",
            _,
        ) => Connects,
        ("connect" | "createConnection", Syntax::JavaScript) => Connects,
        _ => return None,
    })
}
