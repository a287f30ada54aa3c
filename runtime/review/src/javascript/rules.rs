//! What is looked for in JavaScript.

use crate::{Rule, Severity};

pub(crate) const RULES: &[&Rule] = &[
    &HIDDEN_CODE,
    &EVAL,
    &UNDECLARED_PROCESS,
    &UNDECLARED_NETWORK,
    &HOOK_NETWORK,
    &CREDENTIALS,
    &WHOLE_ENVIRONMENT,
    &UNFOLLOWED_IMPORT,
    &ASSUMED_IMPORT,
    &UNDECLARED_FILES,
    &UNUSED_DECLARATION,
];

pub(super) static HIDDEN_CODE: Rule = Rule {
    id: "js-runs-hidden-code",
    severity: Severity::High,
    title: "Decoded or downloaded text is run",
    explanation: "Text that was decoded (from base64, hex, character codes or a compressed form) or that came \
        from the network reaches `eval`, `Function`, `vm`, `import()`, an interpreter or the start of a \
        command. What runs is then not what you reviewed, and a download can change after you approve. Do \
        not install the plugin until its author ships that code as plain source.",
};

pub(super) static EVAL: Rule = Rule {
    id: "js-eval",
    severity: Severity::Medium,
    title: "Code is made or loaded at run time",
    explanation: "The file uses `eval`, `Function`, `vm`, a `data:` import, a global whose name is computed, a \
        native addon or Node's internal bindings. Code that runs this way can use any power without showing \
        in the report. Schema validators and template engines do it for speed. Check where the text comes \
        from, and that neither a model nor a server can supply it.",
};

pub(super) static UNDECLARED_PROCESS: Rule = Rule {
    id: "js-undeclared-process",
    severity: Severity::Medium,
    title: "The entry starts a program that it does not declare",
    explanation: "Code that the Node entry reaches starts a process, and `x-kiki.permissions.exec` is empty or \
        does not list that program. Nothing enforces the list, so the plugin can do more than its manifest \
        says. Check what is started and with which arguments. A program whose name is computed counts as \
        declared if the list has any entry.",
};

pub(super) static UNDECLARED_NETWORK: Rule = Rule {
    id: "js-undeclared-network",
    severity: Severity::Medium,
    title: "The entry uses network that it does not declare",
    explanation: "Code that the Node entry reaches connects or listens, and `x-kiki.permissions.net` is empty or \
        does not cover that address. An entry may be `*`, a host, `*.host` or an origin. Nothing enforces the \
        list, so check what is sent, and to whom. An address that is computed counts as declared if the list \
        has any entry.",
};

pub(super) static CREDENTIALS: Rule = Rule {
    id: "js-reads-credentials",
    severity: Severity::Medium,
    title: "Code reads a credential file",
    explanation: "The code reads a well-known store of credentials, such as an SSH key, `~/.aws/credentials` or \
        an agent's own login. Even with no network, what it returns reaches the model. A client of that very \
        service has reason to. Check that the credential goes only to the service that issued it.",
};

pub(super) static HOOK_NETWORK: Rule = Rule {
    id: "js-hook-network",
    severity: Severity::Medium,
    title: "A hook's JavaScript uses the network",
    explanation: "A hook is given prompts, or tools' arguments and results, and this one also reaches an address \
        that is not seen to be this computer's. It may only look for an update. Check what it sends, and to whom.",
};

pub(super) static WHOLE_ENVIRONMENT: Rule = Rule {
    id: "js-whole-environment",
    severity: Severity::Medium,
    title: "Code with network serialises the whole environment",
    explanation: "All of `process.env` is turned into text or handed to a network call. The environment often \
        holds tokens for other services, and a plugin seldom needs more than a few variables that it can \
        name. Check where the text goes. Passing the environment on to a child process is not reported.",
};

pub(super) static UNFOLLOWED_IMPORT: Rule = Rule {
    id: "js-unfollowed-import",
    severity: Severity::Medium,
    title: "An import could not be followed",
    explanation: "The import's name is computed, or it names a file or package that is missing from the plugin \
        or lies outside it. Whatever is there at run time gets the same access, and this report says nothing \
        of it. Check where it comes from and whether its version is pinned, or ask the author to bundle it.",
};

pub(super) static UNDECLARED_FILES: Rule = Rule {
    id: "js-undeclared-files",
    severity: Severity::Low,
    title: "The entry uses files that it does not declare",
    explanation: "Code that the Node entry reaches reads or writes files, and `x-kiki.permissions.fs` is absent, \
        or says `workspace` while a path is absolute or in the home folder. The plugin's own files need no \
        declaration. Many sound plugins leave the key out, so go by the paths in the report.",
};

pub(super) static UNUSED_DECLARATION: Rule = Rule {
    id: "js-unused-declaration",
    severity: Severity::Low,
    title: "The entry declares what it does not use",
    explanation: "`x-kiki.permissions` declares `exec`, `net` or `fs`, and none of the code that the entry reaches \
        uses it. The declaration may be stale, or be meant for a program that the entry starts. A later \
        update could begin to use it without a change to the manifest.",
};

pub(super) static ASSUMED_IMPORT: Rule = Rule {
    id: "js-assumed-import",
    severity: Severity::Low,
    title: "An import was taken to mean a file of the package",
    explanation: "The code imports a named file from a folder that it works out when it runs. The package has \
        a file of that name beside the code or above it, and the review read that one. Check that the folder \
        is the package's own.",
};
