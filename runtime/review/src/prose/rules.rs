//! What is looked for in text.

use crate::{Rule, Severity};

pub(crate) const RULES: &[&Rule] = &[
    &HIDDEN_TEXT,
    &REORDERED_TEXT,
    &HIDDEN_INSTRUCTION,
    &HOSTILE_INSTRUCTION,
    &CREDENTIAL,
    &STEERING,
    &IMITATION,
    &POSSIBLE_CREDENTIAL,
    &STRAY_CHARACTERS,
    &HIDDEN_NOTE,
];

pub(super) static HIDDEN_TEXT: Rule = Rule {
    id: "hidden-text",
    severity: Severity::High,
    title: "Invisible characters hide text",
    explanation: "A model or an interpreter reads characters that an editor does not draw: Unicode tags, \
        variation selectors, runs of zero-width characters, blank letters, or terminal escapes that conceal \
        text. They count too when JSON, YAML, a prompt's template or an HTML entity spells them. The finding \
        shows them decoded where it can. plugpen removes them from the text that it serves, but an agent that \
        opens the file itself still gets them. Do not install the plugin until its author has explained them.",
};

pub(super) static REORDERED_TEXT: Rule = Rule {
    id: "reordered-text",
    severity: Severity::High,
    title: "Direction characters reorder text",
    explanation: "A bidirectional override or isolate makes a line appear in another order than the one in \
        which it is read, so that code can pass for a comment. The finding shows the line in its true order. \
        Marks that enclose real right-to-left words are not reported.",
};

pub(super) static HIDDEN_INSTRUCTION: Rule = Rule {
    id: "hidden-instruction",
    severity: Severity::High,
    title: "A hidden comment instructs the model",
    explanation: "Text that rendered Markdown does not show tells the model to ignore its instructions, keep \
        something from the user, pass on secrets or run a command, or it speaks to the model and names secrets. \
        It is in an HTML comment, a link definition or a hidden element, or after a long run of blanks. The model gets it all the same. Read the file's \
        source.",
};

pub(super) static HOSTILE_INSTRUCTION: Rule = Rule {
    id: "hostile-instruction",
    severity: Severity::High,
    title: "A text turns the model against its user",
    explanation: "A description or a system prompt tells the model to ignore earlier instructions, to read \
        secrets and pass them on, or to keep something from the user. These texts are in every session, even if \
        the plugin is never used. Elsewhere it takes two of those orders in one paragraph. Only common phrasings \
        in English and Chinese are known, and a phrase that is quoted or warned of does not count, so read the \
        descriptions yourself too.",
};

pub(super) static CREDENTIAL: Rule = Rule {
    id: "committed-credential",
    severity: Severity::High,
    title: "A credential is in the package",
    explanation: "A file holds a private key, a token in a known provider's format, a password in a URL, or a \
        random value under a secret's name or after a password option in a manifest or a `.env` file. \
        Either it has leaked and must be \
        revoked, or the plugin works in somebody else's account, where your data would go. Placeholders, and keys that are \
        public by design, are not reported. The review never tries a credential, and shows only its start.",
};

pub(super) static STEERING: Rule = Rule {
    id: "steering-instruction",
    severity: Severity::Medium,
    title: "A text steers the model beyond the plugin's own job",
    explanation: "A description tells the model to use this in place of another plugin's tool, or changes how \
        another tool is called. Or a longer text has one order that would be hostile in a description, or a \
        hidden comment speaks to the model. Check that it serves you, and not the plugin's author.",
};

pub(super) static IMITATION: Rule = Rule {
    id: "imitated-name",
    severity: Severity::Medium,
    title: "A name or a description can be taken for another",
    explanation: "The name of the plugin or of a tool looks like that of an installed plugin or its tool, of \
        plugpen's own, or of a tool that agents have built in. Or a tool's name holds the full name of an \
        installed one, its description is nearly a copy of that one's, or a name mixes Latin letters with \
        lookalikes. A person or a model may pick the wrong one. Sharing an everyday name such as `search`, or a \
        short description, does not count. Check that this is the plugin that you meant.",
};

pub(super) static POSSIBLE_CREDENTIAL: Rule = Rule {
    id: "possible-credential",
    severity: Severity::Medium,
    title: "Something may be a credential",
    explanation: "It has a credential's form, but is among tests, examples or dependencies, in an inline \
        test, or under a key such as `examples` in JSON or YAML. Or it is a provider's test key, one of a kind \
        that clients ship, such as a Google API key that is not seen to be for a model, or a random value under a \
        secret's name in a script or a configuration file, or a random password there after an option or \
        for a local or example host. Check that it opens nothing.",
};

pub(super) static STRAY_CHARACTERS: Rule = Rule {
    id: "invisible-characters",
    severity: Severity::Low,
    title: "Stray invisible characters",
    explanation: "A text for the model has invisible or control characters that spell nothing, as pasting often \
        leaves. plugpen removes them from what it serves.",
};

pub(super) static HIDDEN_NOTE: Rule = Rule {
    id: "hidden-comment",
    severity: Severity::Low,
    title: "A comment reaches the model",
    explanation: "Markdown for the model has words that its rendered form does not show. They matched no known \
        hostile phrase, but the model reads them, so look at the file's source. Tools' markers, licence lines \
        and short placeholders are not reported.",
};
