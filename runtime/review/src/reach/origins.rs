//! Origins that reach further than they seem to, for components and remote servers alike.

use plugpen_manifest::{Manifest, Origin, OriginSource};

use super::rules::*;
use super::{Remarks, listed};

/// Their customers' names lie deeper, or the Public Suffix List lacks them.
const HOSTING: [&str; 20] = [
    "aliyuncs.com",
    "amazonaws.com",
    "amazonaws.com.cn",
    "azure.com",
    "burpcollaborator.net",
    "cloudflarestorage.com",
    "digitaloceanspaces.com",
    "github.dev",
    "glitch.me",
    "googleapis.com",
    "googleusercontent.com",
    "loca.lt",
    "myqcloud.com",
    "nip.io",
    "on.aws",
    "pipedream.net",
    "railway.app",
    "sslip.io",
    "webhook.site",
    "windows.net",
];

pub(super) fn check(manifest: &Manifest, granted: &[Origin], remarks: &mut Remarks) {
    let sources = manifest.extension.iter().flat_map(|extension| &extension.permissions.network);
    let fixed = sources.filter_map(|source| match source {
        OriginSource::Fixed(origin) => Some(origin),
        OriginSource::Setting { .. } => None,
    });
    fixed.chain(granted).for_each(|origin| check_origin(origin, "It", remarks));
    for server in manifest.declared.iter().flat_map(|declared| &declared.mcp_servers) {
        let Some(remote) = server.remote() else { continue };
        let (who, origin) = (format!("The server \"{}\"", server.name), &remote.origin);
        check_origin(origin, &who, remarks);
        if let Some(names) = listed(remote.variables.iter().cloned()) {
            let message = format!("{who} at {origin} is sent your {names}");
            remarks.add(&SENT_VARIABLE, &origin.to_string(), message);
        }
    }
}

fn check_origin(origin: &Origin, who: &str, remarks: &mut Remarks) {
    let mut add = |rule, rest: &str| {
        remarks.add(rule, &origin.to_string(), format!("{who} can reach {origin}, {rest}"));
    };
    if origin.wildcard_domain().is_some_and(is_shared) {
        add(&SHARED_HOSTING, "a wildcard over shared hosting, where anybody can run a server");
    }
    if origin.is_local() {
        add(&LOCAL_ORIGIN, "which is not a public address");
    } else if !origin.is_secure() {
        add(&UNENCRYPTED_ORIGIN, "without encryption");
    }
}

/// Whether names beneath `domain` can have different owners.
fn is_shared(domain: &str) -> bool {
    let beneath = format!("any.{domain}");
    psl::suffix_str(&beneath).is_some_and(|suffix| suffix.len() >= domain.len())
        || HOSTING.iter().any(|host| beneath.strip_suffix(host).is_some_and(|it| it.ends_with('.')))
}

#[cfg(test)]
mod tests {
    use super::is_shared;

    #[test]
    fn only_domains_with_many_owners_are_shared() {
        let shared = ["github.io", "co.uk", "workers.dev", "s3.amazonaws.com", "core.windows.net"];
        shared.into_iter().for_each(|domain| assert!(is_shared(domain), "{domain}"));
        let owned = ["example.com", "ours.github.io", "example.co.uk", "notamazonaws.com"];
        owned.into_iter().for_each(|domain| assert!(!is_shared(domain), "{domain}"));
    }
}
