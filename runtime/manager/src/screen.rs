//! Takes over the terminal, and gives it back however the manager ends.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::cursor::Show;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::style::{Color, Style};
use ratatui::{Frame, Terminal};
use rustix::process::{Signal, kill_current_process_group};

use crate::events::{Event, Sender};

/// A whole frame fits, so none is seen half drawn.
const BUFFER_BYTES: usize = 64 << 10;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Its own drop would panic on a terminal that has gone.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_colour: bool,
}

impl Screen {
    pub fn open(has_colour: bool, events: Sender) -> io::Result<Self> {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |fault| {
            give_back();
            report(fault);
            events.send(Event::Wake).ok();
        }));
        let output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(output))?);
        let mut screen = Self { terminal, has_colour };
        screen.take()?;
        Ok(screen)
    }

    /// It is not once any thread has panicked.
    pub fn is_open(&self) -> bool {
        IS_TAKEN.load(Ordering::SeqCst)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let frame = self.terminal.draw(|frame| {
            paint(frame);
            if !self.has_colour {
                let area = frame.area();
                frame.buffer_mut().set_style(area, Style::new().fg(Color::Reset));
            }
        });
        frame.map(drop)
    }

    /// Clears it, so that the next frame is drawn whole.
    pub fn forget(&mut self) -> io::Result<()> {
        // `clear` would ask the terminal where its cursor is, and wait for an answer.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    /// Stops this job as Ctrl-Z does outside raw mode, and returns when it is continued.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        kill_current_process_group(Signal::TSTP)?;
        self.take()
    }

    fn take(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        self.forget()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

/// These fail only if the terminal has gone, and then there is nothing to restore.
fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, Show).ok();
        terminal::disable_raw_mode().ok();
    }
}
