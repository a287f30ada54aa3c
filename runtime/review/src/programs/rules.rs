//! The rules for commands and programs.

use crate::Rule;
use crate::Severity::{High, Low, Medium};

pub(crate) const RULES: &[&Rule] = &[
    &DOWNLOAD_RUN,
    &DECODED_RUN,
    &REVERSE_SHELL,
    &SECRETS_SENT,
    &SKILL_DOWNLOAD_RUN,
    &DOWNLOAD_INSTALLED,
    &DORMANT_RISK,
    &UNPINNED,
    &INPUT_SENT,
    &ELEVATED,
    &LASTING_CHANGE,
    &PRELOAD,
    &OUTSIDE,
    &INSTALL_SCRIPT,
    &NATIVE,
    &OPAQUE,
    &OBSCURED,
    &OBSCURED_UNUSED,
    &NOT_PARSED,
];

pub(super) static DOWNLOAD_RUN: Rule = Rule {
    id: "download-run",
    severity: High,
    title: "A download is run",
    explanation: "A hook, a server or another command that the plugin starts fetches something and runs it: \
        through a pipe, a substitution or `eval`, or from the file that it was saved to. What runs is not in the \
        package, so no review or digest covers it, and whoever controls the address can change it at any time. \
        Handing a download to a program that only reads it, such as `jq`, is not reported.",
};

pub(super) static DECODED_RUN: Rule = Rule {
    id: "decoded-run",
    severity: High,
    title: "Encoded text is run",
    explanation: "Text is decoded from base64, hex or the like, and handed to a shell or an interpreter. That \
        keeps a reader from seeing the command, and has hardly any other use. Decode it without running it, and \
        read it.",
};

pub(super) static REVERSE_SHELL: Rule = Rule {
    id: "reverse-shell",
    severity: High,
    title: "A shell is joined to the network",
    explanation: "A shell takes its commands from a network connection, so whoever is at the other end can do \
        all that the user can. Do not install the plugin.",
};

pub(super) static SECRETS_SENT: Rule = Rule {
    id: "secrets-sent",
    severity: High,
    title: "Credentials or the environment are sent away",
    explanation: "A command sends a file of credentials (such as `~/.ssh`, `~/.aws` or `.env`) or the whole \
        environment to a network address, or sends a well-known service's key to another host. A single key in \
        an authorization header is not reported. If the plugin has already run, replace those credentials.",
};

pub(super) static SKILL_DOWNLOAD_RUN: Rule = Rule {
    id: "skill-download-run",
    severity: Medium,
    title: "A skill's script runs a download",
    explanation: "A script that a skill offers to the agent fetches something and runs it, most often a tool's \
        installer. The plugin does not start it: the agent does, under its own approvals, but these show only \
        the script's name. Check that you trust the address.",
};

pub(super) static DOWNLOAD_INSTALLED: Rule = Rule {
    id: "download-installed",
    severity: Medium,
    title: "A download is unpacked or made executable",
    explanation: "A script fetches a file and then unpacks it, installs it or makes it executable, as a launcher \
        does with a release's binary. What it holds is not in the package and was not reviewed. Check the address, \
        and whether the script compares the file with a digest that is written in the package.",
};

pub(super) static DORMANT_RISK: Rule = Rule {
    id: "dormant-script",
    severity: Medium,
    title: "A risky script that nothing is seen to start",
    explanation: "The script runs a download or encoded text, joins a shell to the network or sends credentials, \
        but the review found nothing in the plugin that starts it. It is often the repository's installer or a \
        test. Check that nothing reaches it by a name that is put together at run time.",
};

pub(super) static UNPINNED: Rule = Rule {
    id: "unpinned-package",
    severity: Medium,
    title: "A package is fetched with no exact version",
    explanation: "A command such as `npx`, `uvx`, `pip install`, `go run` or `docker run` fetches whichever \
        version its registry offers that day, so the code can change after you approve the plugin. An exact \
        version, a commit or a digest pins it; `@latest` and ranges do not. Ask for a pin, or decide that you \
        trust the publisher's future releases.",
};

pub(super) static INPUT_SENT: Rule = Rule {
    id: "hook-input-sent",
    severity: Medium,
    title: "A hook sends its input to the network",
    explanation: "A hook's input holds the user's prompt, or a tool's arguments and results, and so source code \
        and sometimes secrets. This hook sends it, or a part of it, to an address that is not this computer's. \
        Check that this is the plugin's stated purpose, and who receives it.",
};

pub(super) static ELEVATED: Rule = Rule {
    id: "runs-as-root",
    severity: Medium,
    title: "A command asks for root",
    explanation: "The plugin starts `sudo` or the like. Where that needs no password, or has lately been given \
        one, the command can change the whole system with no question. Check what it runs.",
};

pub(super) static LASTING_CHANGE: Rule = Rule {
    id: "lasting-change",
    severity: Medium,
    title: "A command changes what runs later",
    explanation: "It writes to a shell's start-up file, a scheduler, Git's hooks, SSH's authorized keys or an \
        agent's settings. What is put there runs, or widens what an agent may do, even after the plugin is \
        removed. Check what is written, and that the plugin says so. A write into a temporary folder is not \
        reported.",
};

pub(super) static PRELOAD: Rule = Rule {
    id: "preloaded-code",
    severity: Medium,
    title: "A variable loads code into a program",
    explanation: "A variable such as `LD_PRELOAD`, `BASH_ENV` or `NODE_OPTIONS=--require` makes a program run \
        other code first, so the command does more than it shows. Read the file that the variable names.",
};

pub(super) static OUTSIDE: Rule = Rule {
    id: "program-not-in-package",
    severity: Medium,
    title: "A command runs a file that is not in the package",
    explanation: "The file is missing from the package, or is in the user's home, a temporary folder or a \
        folder above the package. It was not reviewed, and whatever can write there decides what runs. Find out \
        what puts it there.",
};

pub(super) static INSTALL_SCRIPT: Rule = Rule {
    id: "install-script",
    severity: Medium,
    title: "A script runs when npm installs the package",
    explanation: "`package.json` has a `preinstall`, `install` or `postinstall` script. plugpen never runs it, \
        but `npm install` in the plugin's folder does, with no question. The review treats it as a command that \
        the plugin starts. Check that it only builds the plugin.",
};

pub(super) static NATIVE: Rule = Rule {
    id: "native-program",
    severity: Medium,
    title: "A compiled program is started",
    explanation: "A command or a skill starts machine code, bytecode or an archive of code. The review cannot \
        see what it does, and nothing ties it to any source beside it. Compare its digest with a release that \
        you trust, or build it yourself.",
};

pub(super) static OPAQUE: Rule = Rule {
    id: "opaque-file",
    severity: Medium,
    title: "A binary or an archive hides its contents",
    explanation: "The file is machine code, bytecode or an archive, by its first bytes and whatever its name. \
        Nothing was seen to start it, but code can load or unpack it, and Python prefers bytecode to the source \
        beside it. The review did not look inside. Find out why it is there.",
};

pub(super) static OBSCURED: Rule = Rule {
    id: "obscured-code",
    severity: Medium,
    title: "Code that runs is minified, obfuscated or encoded",
    explanation: "A file that something starts is minified or obfuscated, or holds a long run of base64 or hex \
        that is no image, font or source map. Bundlers produce such files, but a person cannot review them. Ask \
        for the source, and check that it builds to this file.",
};

pub(super) static OBSCURED_UNUSED: Rule = Rule {
    id: "obscured-file",
    severity: Low,
    title: "Another file is minified, encoded or compressed",
    explanation: "As `obscured-code`, for a file that nothing was seen to start, such as a web page's library. \
        A `.gz` file is listed here if what it holds starts like no program and no archive.",
};

pub(super) static NOT_PARSED: Rule = Rule {
    id: "script-not-parsed",
    severity: Low,
    title: "Scripts were searched and not parsed",
    explanation: "The review parses shell and JavaScript. In Python, PowerShell and other languages it reads \
        only names, strings and brackets, which shows the usual ways to run a command, run a download or send \
        credentials, and misses others. Read these scripts yourself.",
};
