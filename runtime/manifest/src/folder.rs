use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What may be done to a file. Writing includes reading.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Read and list.
    Read,
    /// Also create, change, rename and delete.
    Write,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

/// A relative path that cannot leave the folder it starts in. It is empty for that folder itself.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct InnerPath(PathBuf);

impl InnerPath {
    /// The path, with no `.` or `..` in it.
    pub fn as_path(&self) -> &Path {
        &self.0
    }
}

impl TryFrom<String> for InnerPath {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let path = written.trim().replace('\\', "/");
        let parts = || path.split('/').filter(|part| !matches!(*part, "" | "."));
        let has_drive = path.as_bytes().get(1) == Some(&b':');
        let problem = if path.is_empty() || path.contains(char::is_control) {
            "is not a path"
        } else if path.starts_with(['/', '~', '$']) || has_drive || parts().any(|part| part == "..")
        {
            "leads outside"
        } else if path.contains('*') {
            "is a pattern"
        } else {
            return Ok(Self(parts().collect()));
        };
        Err(format!(
            "{written:?} {problem}; write a relative path with no \"..\", such as \"./plugin.wasm\" in \
             the package, or \"reports\" or \".\" in the workspace"
        ))
    }
}

impl fmt::Display for InnerPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "./{}", self.0.display())
    }
}

/// A folder of the workspace that every call may use.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    deny_unknown_fields,
    expecting = "an object such as {\"path\": \"reports\", \"access\": \"read\"}"
)]
pub struct FolderPermission {
    /// Relative to the workspace.
    pub path: InnerPath,
    /// What may be done there.
    pub access: Access,
}
