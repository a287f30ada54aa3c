use crate::{Rule, Severity};

pub(crate) const RULES: &[&Rule] = &[
    &READS_AND_SENDS,
    &SEES_AND_SENDS,
    &REVEALED_SECRET,
    &SHARED_HOSTING,
    &LOCAL_ORIGIN,
    &UNENCRYPTED_ORIGIN,
    &SENT_VARIABLE,
    &WRITES_WORKSPACE,
    &APPROVES_ALL,
    &UNUSED_PERMISSION,
    &UNKNOWN_IMPORT,
    &IMPORT_WITHOUT_PERMISSION,
];

pub(super) static READS_AND_SENDS: Rule = Rule {
    id: "reads-and-sends",
    severity: Severity::Medium,
    title: "It can send your files away",
    explanation: "The sandbox allows each permission and cannot see what flows between them, so whatever \
        the plugin reads can go to any origin or chat that it reaches. Decide whether they may have \
        those files, or narrow either side with `plugpen revoke`.",
};

pub(super) static SEES_AND_SENDS: Rule = Rule {
    id: "sees-and-sends",
    severity: Severity::Medium,
    title: "It can send your conversation away",
    explanation: "A hook is shown prompts, tool calls or answers without the model choosing to call it, \
        and this plugin also has network. Those events often hold source code and secrets. Decide \
        whether its origins may have all of them.",
};

pub(super) static REVEALED_SECRET: Rule = Rule {
    id: "revealed-secret",
    severity: Severity::Medium,
    title: "It sees a secret",
    explanation: "With `reveal`, the plugin gets the secret's value, and can disguise it and pass it to \
        anything that it reaches, the model included. That is needed only to compute with it, as for a \
        signature. Otherwise the host can add it to requests unseen.",
};

pub(super) static SHARED_HOSTING: Rule = Rule {
    id: "shared-hosting-wildcard",
    severity: Severity::Medium,
    title: "A wildcard covers shared hosting",
    explanation: "Anybody can get a name beneath this domain, so the permission reaches servers of \
        anybody's, the author's included. Domains are judged by the Public Suffix List and a short list \
        of cloud providers. The plugin should name the one host that it needs.",
};

pub(super) static LOCAL_ORIGIN: Rule = Rule {
    id: "local-origin",
    severity: Severity::Medium,
    title: "It reaches this machine or its network",
    explanation: "Services on local addresses often trust whoever can connect, and some run commands or \
        hand out credentials. Check what listens at that address and port.",
};

pub(super) static UNENCRYPTED_ORIGIN: Rule = Rule {
    id: "unencrypted-origin",
    severity: Severity::Medium,
    title: "It uses plain HTTP",
    explanation: "Anybody on the way can read what is sent, secrets included, and change the answers \
        that reach the model.",
};

pub(super) static SENT_VARIABLE: Rule = Rule {
    id: "sent-variable",
    severity: Severity::Medium,
    title: "A remote server gets an environment variable",
    explanation: "Its value is sent with every request. Check that the variable is meant for that \
        origin, and is not another service's key.",
};

pub(super) static WRITES_WORKSPACE: Rule = Rule {
    id: "writes-workspace",
    severity: Severity::Medium,
    title: "It can change the whole workspace",
    explanation: "Files that agents and Git run by themselves are protected, but source code and build \
        files are not, and you will run those with all of your rights. An output folder or a file \
        argument is usually enough.",
};

pub(super) static APPROVES_ALL: Rule = Rule {
    id: "approves-all",
    severity: Severity::Medium,
    title: "An agent switches approvals off",
    explanation: "With `permissionMode: bypassPermissions`, whatever steers this agent runs commands and \
        changes files unasked. plugpen drops the key unless you install with `--trust`. Another host \
        may keep it.",
};

pub(super) static UNUSED_PERMISSION: Rule = Rule {
    id: "unused-permission",
    severity: Severity::Medium,
    title: "A permission is never used",
    explanation: "The component imports nothing that could use it. An update could start to without \
        asking again, since you would have agreed already. The author should remove it, or you can \
        revoke it.",
};

pub(super) static UNKNOWN_IMPORT: Rule = Rule {
    id: "unknown-import",
    severity: Severity::Medium,
    title: "An import is not provided",
    explanation: "plugpen provides WASI 0.2 and its own interfaces, so this component would not install. \
        It was probably built for another host.",
};

pub(super) static IMPORT_WITHOUT_PERMISSION: Rule = Rule {
    id: "import-without-permission",
    severity: Severity::Low,
    title: "An import has no permission",
    explanation: "Each use is refused and recorded, unless you grant it. Standard libraries and \
        interpreters import more than they use, so this is common. It matters if the plugin's \
        description gives no reason for it.",
};
