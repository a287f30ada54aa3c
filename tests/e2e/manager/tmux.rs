//! A tmux server of the test's own, with a shell in which the manager runs.

use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::support::{Scratch, run, wait_within, write};

const PROMPT: &str = "ready>";
/// Shorter than elsewhere, as no step here builds anything.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Tmux<'a> {
    scratch: &'a Scratch,
    /// The terminal's modes before the manager started.
    modes: String,
}

impl<'a> Tmux<'a> {
    /// Starts the manager with a marketplace that does not exist.
    pub fn open(scratch: &'a Scratch, options: &str) -> Self {
        Self::with(scratch, "", options)
    }

    /// `variables` and `options` are words for the shell.
    pub fn with(scratch: &'a Scratch, variables: &str, options: &str) -> Self {
        let binary = env!("CARGO_BIN_EXE_plugpen");
        let start = format!("echo $$ > ../pid; {variables} exec '{binary}' {options}");
        write(scratch.root.join("start"), start);
        write(scratch.root.join("tmux.conf"), "set -g status off\nset -g default-shell /bin/sh\n");
        let mut tmux = Self { scratch, modes: String::new() };
        let mut server = tmux.command(&["-f", "../tmux.conf", "new-session", "-d"]);
        server.args(["-x", "80", "-y", "24", "env", &format!("PS1={PROMPT} "), "sh", "-i"]);
        run(server.env("PLUGPEN_MARKETPLACE_URL", scratch.root.join("none.json")), "").succeeds();
        tmux.modes = tmux.shows(PROMPT).modes();
        tmux.start();
        tmux
    }

    /// Starts the manager again, once it has ended.
    pub fn start(&self) -> &Self {
        self.types(r#"clear; sh ../start; echo "status $?""#).press("Enter").shows("Curated")
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let program = std::env::var("TMUX_PROGRAM").unwrap_or_else(|_| "tmux".into());
        let mut command = self.scratch.program(&program);
        command.env("PATH", "/usr/local/bin:/usr/bin:/bin").env("LC_ALL", "C.UTF-8");
        command.arg("-u").arg("-S").arg(self.scratch.root.join("tmux.socket")).args(arguments);
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        run(&mut self.command(arguments), "").succeeds().stdout
    }

    /// Keys by tmux's names for them, between spaces.
    pub fn press(&self, keys: &str) -> &Self {
        self.run(&["send-keys"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
        self
    }

    pub fn types(&self, text: &str) -> &Self {
        self.run(&["send-keys", "-l", "--", text]);
        self
    }

    pub fn pastes(&self, text: &str) -> &Self {
        self.run(&["set-buffer", "--", text, ";", "paste-buffer", "-p"]);
        self
    }

    pub fn screen(&self) -> String {
        self.run(&["capture-pane", "-p"])
    }

    /// One of tmux's variables for the pane.
    pub fn variable(&self, name: &str) -> String {
        self.run(&["display-message", "-p", &format!("#{{{name}}}")]).trim().into()
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&str) -> bool) -> &Self {
        let has_come = wait_within(PATIENCE, || holds(&self.screen()));
        assert!(has_come, "gave up waiting until {what}:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        self.until(&format!("it shows {text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        self.until(&format!("{text:?} is gone"), |screen| !screen.contains(text))
    }

    /// Waits for a row that starts with these words, however far apart they are.
    #[track_caller]
    pub fn shows_row(&self, words: &str) -> &Self {
        let squeezed = |row: &str| row.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_it = |row: &str| squeezed(row.trim_start_matches([' ', '│'])).starts_with(words);
        self.until(&format!("it shows the row {words:?}"), |screen| screen.lines().any(is_it))
    }

    /// Asks for a review of `source` on the Custom tab, from the Installed tab.
    pub fn submits(&self, source: &str) -> &Self {
        self.press("BTab").shows("Source").press("C-u").pastes(source).press("Enter")
    }

    pub fn process(&self) -> String {
        fs::read_to_string(self.scratch.root.join("pid")).unwrap().trim().into()
    }

    pub fn signal(&self, name: &str) -> &Self {
        let line = format!("kill -{name} {}", self.process());
        run(self.scratch.program("/bin/sh").args(["-c", &line]), "").succeeds();
        self
    }

    fn modes(&self) -> String {
        let line = format!("stty -g < {}", self.variable("pane_tty"));
        run(self.scratch.program("/bin/sh").args(["-c", &line]), "").succeeds().stdout
    }

    /// Waits for the shell, and checks that it has the terminal as it was.
    #[track_caller]
    pub fn is_restored(&self) -> &Self {
        self.shows(PROMPT).lacks("Curated");
        assert_eq!(self.modes(), self.modes);
        assert_eq!([self.variable("alternate_on"), self.variable("cursor_flag")], ["0", "1"]);
        // With bracketed paste left on, the shell would get the brackets too.
        self.pastes("echo un''marked").press("Enter").shows_row("unmarked")
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.command(&["kill-server"]).output().ok();
    }
}
