//! The manager for the terminal. It shows and asks, and leaves every rule to the host.
//!
//! The loop here only draws and takes keys. Whatever may wait for a disk, a lock or the network
//! runs on another thread, and wakes the loop when it ends. Nothing else wakes an idle manager.

mod app;
mod changes;
mod events;
mod input;
mod market;
mod screen;
mod state;
mod tabs;
mod views;
mod widgets;
mod work;

use anyhow::{Result, ensure};
use plugpen_host::Options;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use crate::app::App;
use crate::events::Event;
use crate::screen::Screen;
use crate::state::State;
use crate::work::Work;

/// Runs the manager on this process's terminal, until the user leaves or a signal ends it.
///
/// The process should then exit, since its input and signals are not handed back.
pub async fn run(options: Options, has_colour: bool) -> Result<()> {
    let (sender, mut events) = mpsc::unbounded_channel();
    let session = options.session.clone();
    let work = Work::new(options, sender.clone())?;
    let _watcher = events::follow_home(&work);
    let mut app = App::new(State::new(work, session)?);
    events::catch_signals(&sender)?;
    let mut screen = Screen::open(has_colour, sender.clone())?;
    events::read_terminal(&sender);
    let ending = interact(&mut app, &mut screen, &mut events).await;
    drop(screen);
    // A change that was asked for just before leaving is still made, unless a signal says not to wait.
    while matches!(ending, Ok(Ending::Left)) && app.state.work.is_changing() {
        match events.recv().await {
            Some(Event::Changed(outcome)) => {
                app.state.work.count_change();
                outcome?;
            }
            Some(Event::Stop) | None => break,
            Some(_) => {}
        }
    }
    ending.map(drop)
}

enum Ending {
    Left,
    Stopped,
}

async fn interact(
    app: &mut App,
    screen: &mut Screen,
    events: &mut UnboundedReceiver<Event>,
) -> Result<Ending> {
    loop {
        ensure!(screen.is_open(), "the manager stopped because of the fault above");
        screen.draw(|frame| app.draw(frame))?;
        let mut next = match app.next_frame() {
            Some(at) => tokio::time::timeout_at(at.into(), events.recv()).await.ok().flatten(),
            None => events.recv().await,
        };
        // All that is waiting makes one frame, so a held key never runs ahead of the screen.
        while let Some(event) = next {
            match event {
                Event::Stop => return Ok(Ending::Stopped),
                Event::Input(input) if input.is_control('c') => return Ok(Ending::Left),
                Event::Input(input) if input.is_control('z') => screen.suspend()?,
                Event::Input(input) if input.is_control('l') => screen.forget()?,
                Event::Input(input) => app.press(&input),
                Event::Plugins(plugins) => app.show_plugins(plugins),
                Event::Changed(outcome) => app.report(outcome),
                Event::Wake => {}
            }
            app.advance();
            if app.is_closed {
                return Ok(Ending::Left);
            }
            next = events.try_recv().ok();
        }
    }
}
