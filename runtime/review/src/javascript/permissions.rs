//! Holds a use against `x-kiki.permissions`. Kiki gives its lists no grammar, so this reads them as
//! people write them.

use plugpen_manifest::kiki::{FileReach, StatedPermissions};

use super::{OWN_FOLDER, Power};

/// `None` for a power that the permissions do not speak of.
///
/// A target that is not known may be any that is listed.
pub(super) fn declares(
    stated: &StatedPermissions,
    power: Power,
    target: Option<&str>,
) -> Option<bool> {
    let is_listed = |list: &[String], covers: fn(&str, &str) -> bool| {
        list.iter().any(|entry| target.is_none_or(|target| covers(entry.trim(), target)))
    };
    match power {
        Power::Processes => Some(is_listed(&stated.exec, covers_program)),
        Power::Network => Some(is_listed(&stated.net, covers_address)),
        Power::Files if target.is_some_and(is_own) => Some(true),
        Power::Files => Some(match stated.fs {
            None => false,
            Some(FileReach::Workspace) => !target.is_some_and(|path| path.starts_with(['/', '~'])),
            Some(FileReach::Outside) => true,
        }),
        Power::Eval | Power::Environment => None,
    }
}

fn is_own(path: &str) -> bool {
    let step = |depth: usize, part| match part {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    };
    path.strip_prefix(OWN_FOLDER).is_some_and(|inner| inner.split('/').try_fold(0, step).is_some())
}

fn covers_program(entry: &str, program: &str) -> bool {
    let is_named = |entry: &str| {
        let name = entry.rsplit(['/', '\\']).next().unwrap_or(entry);
        name == "*" || name.trim_end_matches(".exe").eq_ignore_ascii_case(program)
    };
    is_named(entry) || entry.split(' ').next().is_some_and(is_named)
}

fn covers_address(entry: &str, address: &str) -> bool {
    let entry = entry.to_lowercase();
    let ((scheme, host, port), (used_scheme, used_host, used_port)) =
        (parts(&entry), parts(address));
    let agree = |a: Option<&str>, b: Option<&str>| a.zip(b).is_none_or(|(a, b)| a == b || a == "*");
    let is_beneath = |suffix: &str| suffix.starts_with('.') && used_host.ends_with(suffix);
    let is_local = |host| matches!(host, "localhost" | "127.0.0.1" | "::1");
    let covers_host = host == "*"
        || host == used_host
        || host.strip_prefix('*').is_some_and(is_beneath)
        || (is_local(host) && is_local(used_host));
    covers_host && agree(scheme, used_scheme) && agree(port, used_port)
}

/// The scheme, the host and the port.
pub(super) fn parts(address: &str) -> (Option<&str>, &str, Option<&str>) {
    let (scheme, rest) = match address.split_once("://") {
        Some(("wss", rest)) => (Some("https"), rest),
        Some(("ws", rest)) => (Some("http"), rest),
        Some((scheme, rest)) => (Some(scheme), rest),
        None => (None, address),
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    let with_port =
        authority.rsplit_once(':').filter(|(host, _)| host.ends_with(']') || !host.contains(':'));
    let (host, port) = with_port.map_or((authority, None), |(host, port)| (host, Some(port)));
    (scheme, host.trim_matches(['[', ']']), port)
}
