//! All that wakes the manager: the terminal, signals, other processes and its own work.

use std::time::Duration;
use std::{io, thread};

use anyhow::Result;
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use plugpen_host::Overview;
use ratatui::crossterm::event::{self, Event as TerminalEvent};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::UnboundedSender;

use crate::changes::Outcome;
use crate::input::Input;
use crate::work::Work;

/// How often to look at the home where the system cannot watch it.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub enum Event {
    Input(Input),
    Plugins(Result<Vec<Overview>>),
    Changed(Result<Outcome>),
    /// A task has ended, or the screen must be drawn again.
    Wake,
    Stop,
}

/// A send fails only once the manager has ended, when nobody needs the event.
pub type Sender = UnboundedSender<Event>;

pub fn catch_signals(events: &Sender) -> io::Result<()> {
    use SignalKind as Kind;
    for kind in [Kind::interrupt(), Kind::terminate(), Kind::hangup(), Kind::quit()] {
        let (mut signals, events) = (signal(kind)?, events.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                events.send(Event::Stop).ok();
            }
        });
    }
    Ok(())
}

pub fn read_terminal(events: &Sender) {
    let (keys, hang_up) = (events.clone(), events.clone());
    thread::spawn(move || {
        while forward_input(&keys).is_ok() {}
        keys.send(Event::Stop).ok();
    });
    // No SIGHUP arrives where the shell ignores it, and crossterm retries a dead terminal for ever.
    thread::spawn(move || {
        let input = io::stdin();
        let mut watched = [PollFd::new(&input, PollFlags::empty())];
        rustix::io::retry_on_intr(|| poll(&mut watched, None)).ok();
        if watched[0].revents().contains(PollFlags::HUP) {
            hang_up.send(Event::Stop).ok();
        }
    });
}

/// Waits for input, and sends all that came together.
fn forward_input(events: &Sender) -> io::Result<()> {
    let mut batch = vec![event::read()?];
    while event::poll(Duration::ZERO)? {
        batch.push(event::read()?);
    }
    let is_alone = batch.len() == 1;
    for event in batch {
        let event = match event {
            TerminalEvent::Key(key) => Event::Input(Input::Key { key, is_alone }),
            TerminalEvent::Paste(text) => Event::Input(Input::Paste(text)),
            _ => Event::Wake,
        };
        events.send(event).ok();
    }
    Ok(())
}

/// Has the plugins read again whenever a process changes them, while the watcher is kept.
pub fn follow_home(work: &Work) -> Option<RecommendedWatcher> {
    let (file, refresh) = (work.host.records_file(), work.refresher());
    let home = file.parent()?.to_owned();
    let on_event = move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| event.need_rescan() || event.paths.contains(&file)) {
            refresh();
        }
    };
    let writes = Config::default().with_event_kinds(EventKindMask::CORE);
    let watcher = RecommendedWatcher::new(on_event, writes).and_then(|mut watcher| {
        watcher.watch(&home, RecursiveMode::NonRecursive).map(|()| watcher)
    });
    if watcher.is_err() {
        let refresh = work.refresher();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                refresh();
            }
        });
    }
    watcher.ok()
}
