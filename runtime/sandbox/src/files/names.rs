//! The file names that no folder grant opens, judged on every part of a path.
//!
//! A rule is one name, or a name inside a folder that a plugin cannot rename anything to. So
//! moving an ordinary folder never changes what is said of the files in it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use plugpen_manifest::{Access, text};

use crate::Reason;

/// Starts the name of a file that holds a replacement until it is complete.
pub(super) const STAGING_PREFIX: &str = ".plugpen-";

/// Why `access` to `path` is refused for its name alone, if it is.
pub(super) fn objection(path: &Path, access: Access, workspace: &Path) -> Option<Reason> {
    let writing = access == Access::Write;
    // Agents keep checkouts in their own folders, as in `.claude/worktrees/fix`.
    let in_checkout = writing && path.starts_with(workspace);
    let checkout_depth =
        in_checkout.then(|| parts(workspace).position(|part| part == "worktrees")).flatten();
    let mut protected = false;
    let mut parent = Cow::Borrowed("");
    let mut in_git = false;
    for (depth, part) in parts(path).enumerate() {
        let name = fold(part);
        if is_secret(&parent, &name) || (in_git && name == "config") {
            return Some(Reason::SecretFile);
        }
        protected |= writing
            && checkout_depth.is_none_or(|skipped| depth > skipped)
            && is_protected(&parent, &name);
        in_git |= name == ".git";
        parent = name;
    }
    // A file called HEAD makes its folder a Git repository, whose `config` can name programs to run.
    (protected || (writing && (parent == "head" || is_device_name(&parent))))
        .then_some(Reason::ProtectedFile)
}

/// Whether the names in `path` mark it as a file that holds secrets.
pub fn is_secret_path(path: &Path) -> bool {
    objection(path, Access::Read, Path::new("/")).is_some()
}

/// Whether rules depend on a folder having this name, although the folder itself is not protected.
pub(super) fn starts_a_rule(name: &OsStr) -> bool {
    matches!(&*fold(name), ".local" | "library" | "node_modules")
}

/// The names in a normalized path.
pub(super) fn parts(path: &Path) -> impl Iterator<Item = &OsStr> {
    let parts = path.as_os_str().as_bytes().split(|&byte| byte == b'/');
    parts.filter(|part| !part.is_empty()).map(OsStr::from_bytes)
}

/// The name as the most forgiving filesystem reads it.
pub(super) fn fold(name: &OsStr) -> Cow<'_, str> {
    const IGNORED_ENDINGS: [char; 2] = ['.', ' '];
    let name = name.to_str().map_or_else(|| name.to_string_lossy(), Cow::Borrowed);
    if name.is_ascii() && !name.ends_with(IGNORED_ENDINGS) {
        let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { name.to_ascii_lowercase().into() } else { name };
    }
    let visible = name.replace(text::is_zero_width, "");
    visible.trim_end_matches(IGNORED_ENDINGS).to_uppercase().to_lowercase().into()
}

#[rustfmt::skip]
fn is_secret(parent: &str, name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_template = matches!(extension, "example" | "sample" | "template" | "dist" | "pub");
    matches!(name,
        ".envrc" | ".dev.vars" | ".ssh" | ".gnupg" | ".aws" | ".azure" | ".kube" | ".docker"
        | ".npmrc" | ".pypirc" | ".netrc" | "_netrc" | ".pgpass" | ".my.cnf" | ".htpasswd" | ".s3cfg"
        | ".git-credentials" | ".vault-token" | ".password-store" | ".terraformrc" | ".plugpen"
        | ".claude.json" | ".credentials.json" | "credentials.json" | "credentials.toml" | "oauth_creds.json"
        | "secrets.json" | "secrets.yaml" | "secrets.yml" | "secrets.toml" | "kubeconfig"
        | ".bash_history" | ".zsh_history" | ".psql_history" | ".mysql_history"
    ) || (!stem.is_empty() || extension == "env") && matches!(extension,
        "env" | "pem" | "key" | "p8" | "p12" | "pfx" | "ppk" | "jks" | "keystore" | "kdbx" | "tfstate" | "tfvars"
    ) || !is_template && [".env.", ".env-", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", STAGING_PREFIX]
        .iter().any(|start| name.starts_with(start))
    || name.ends_with(".tfstate.backup")
    || matches!((parent, name),
        (".config", "gcloud" | "gh" | "op" | "rclone")
        | (".codex" | "opencode", "auth.json")
        | (".cargo" | ".kiki" | ".kimi" | ".kimi-code", "credentials")
    )
}

#[rustfmt::skip]
fn is_protected(parent: &str, name: &str) -> bool {
    matches!(name,
        // Version control, and what it runs
        ".git" | ".gitconfig" | ".gitmodules" | ".gitattributes" | ".githooks" | ".hg" | ".jj" | ".svn"
        | ".husky" | ".pre-commit-config.yaml" | "lefthook.yml" | ".lefthook.yml"
        | ".github" | ".gitlab-ci.yml" | ".circleci"
        // Agents
        | ".agents" | ".claude" | ".claude-plugin" | ".codex" | ".cursor" | ".cursorrules" | ".gemini"
        | ".kiki" | ".kimi" | ".kimi-code" | ".kimi-plugin" | ".opencode" | ".windsurf" | ".windsurfrules"
        | ".mcp.json" | "opencode.json" | "opencode.jsonc" | "kimi.plugin.json" | "plugpen.lock"
        | "agents.md" | "agents.override.md" | "claude.md" | "claude.local.md" | "gemini.md" | "kimi.md"
        // Editors, and tools that act on entering a folder
        | ".vscode" | ".idea" | ".zed" | ".devcontainer" | ".devcontainer.json" | ".exrc" | ".nvim.lua"
        | ".vimrc" | ".dir-locals.el" | ".direnv" | ".mise.toml" | "mise.toml" | ".ripgreprc"
        | ".config" | ".cargo" | ".yarnrc" | ".yarnrc.yml" | ".pnpmfile.cjs" | ".venv"
        // Shells
        | ".profile" | ".bashrc" | ".bash_profile" | ".bash_login" | ".bash_logout" | ".bash_aliases"
        | ".zshrc" | ".zshenv" | ".zprofile" | ".zlogin" | ".zlogout" | ".cshrc" | ".tcshrc" | ".kshrc"
    ) || matches!((parent, name), (".local", "bin") | ("library", "launchagents") | ("node_modules", ".bin"))
}

/// Names that open a device on Windows, and so on a Windows drive that is mounted here.
fn is_device_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    matches!(stem, "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|number| matches!(number.parse(), Ok('0'..='9' | '¹' | '²' | '³')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(path: &str, access: Access) -> Option<Reason> {
        objection(&Path::new("/project").join(path), access, Path::new("/project"))
    }

    #[test]
    fn secret_files_are_refused_in_any_spelling() {
        let paths = [
            ".env",
            "a/.ENV",
            ".env.local",
            ".env. ",
            ".e\u{200c}nv",
            ".\u{17f}sh/config",
            "tls/site.PEM",
        ];
        for path in paths.into_iter().chain([
            ".git/config",
            ".git/modules/a/config",
            ".config/gh/hosts.yml",
            "id_rsa",
        ]) {
            assert_eq!(judge(path, Access::Read), Some(Reason::SecretFile), "{path}");
        }
        for path in [
            ".env.example",
            "id_rsa.pub",
            "environment.md",
            "src/key.rs",
            "config",
            ".git/HEAD",
            "AGENTS.md",
        ] {
            assert_eq!(judge(path, Access::Read), None, "{path}");
        }
    }

    #[test]
    fn files_that_programs_obey_are_never_writable() {
        for path in [
            ".git/hooks/pre-commit",
            "sub/.GIT",
            "Agents.md",
            ".\u{212a}iki/x",
            "bare/HEAD",
            "node_modules/.bin/x",
        ] {
            assert_eq!(judge(path, Access::Write), Some(Reason::ProtectedFile), "{path}");
        }
        for path in [".gitignore", "docs/agents.txt", "head/a.txt", "bin/run"] {
            assert_eq!(judge(path, Access::Write), None, "{path}");
        }
    }

    #[test]
    fn windows_device_names_are_recognised() {
        for name in ["CON", "nul.txt", "Com1", "lpt9.tar.gz", "aux .c", "COM¹", "CONOUT$"] {
            assert!(is_device_name(&fold(name.as_ref())), "{name}");
        }
        for name in ["console", "com10", "com", "null.txt", "a.con"] {
            assert!(!is_device_name(name), "{name}");
        }
    }

    #[test]
    fn a_checkout_in_an_agents_folder_is_writable_but_the_folder_is_not() {
        let write = |workspace: &str, path: &str| {
            objection(&Path::new(workspace).join(path), Access::Write, workspace.as_ref())
        };
        assert_eq!(write("/p/.claude/worktrees/fix", "a.txt"), None);
        assert_eq!(write("/p/.claude/worktrees/fix", ".claude/x"), Some(Reason::ProtectedFile));
        assert_eq!(write("/home/a/.claude", "settings.json"), Some(Reason::ProtectedFile));
    }
}
