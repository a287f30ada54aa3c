//! Has files parsed where they cannot crash or stall the host: in child processes, if there is a program
//! to start, and otherwise on a thread and under far smaller limits.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

use super::child::{PARSER_VERB, Request};
use super::scan::{self, Noted};
use crate::tree::File;

/// Above the largest real bundle.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// For each of two children. A file above [`LARGE_BYTES`] gets one child, with the memory of both.
const MEMORY_MIB: u64 = 224;
const LARGE_BYTES: u64 = 12 << 20;
/// Up to this much, a second child costs more than it saves.
const ONE_CHILD_BYTES: u64 = 256 << 10;
/// A file takes as long as so many more bytes would.
const BYTES_PER_FILE: u64 = 4 << 10;
/// Small files are asked for together, so that a child seldom waits. It is so little that the requests
/// fit the socket, and sending them never blocks.
const GROUP_BYTES: u64 = 96 << 10;
/// A file has this long, and a second more for each MiB.
const TIME_FOR_A_FILE: Duration = Duration::from_secs(5);
pub(super) const TIME_FOR_ALL: Duration = Duration::from_secs(60);

/// Code nests at most once for each byte, so these two rule out an overflow of the stack.
const MAX_BYTES_HERE: u64 = 64 << 10;
const STACK_BYTES_HERE: usize = 512 << 20;
/// No limit holds a thread's memory. This bounds it at some hundred MiB, for a file made to take it.
const MAX_REREAD_BYTES_HERE: usize = 8 << 20;

pub(super) struct Parsers<'p> {
    program: Option<&'p Path>,
    children: [Option<Parser>; 2],
    deadline: Instant,
}

struct Parser {
    process: Child,
    socket: BufReader<UnixStream>,
    /// Requests that were sent and not answered yet.
    unanswered: usize,
}

impl<'p> Parsers<'p> {
    /// Starts nothing yet.
    pub fn new(program: Option<&'p Path>) -> Self {
        Self { program, children: [None, None], deadline: Instant::now() + TIME_FOR_ALL }
    }

    /// The notes on each file, in an order that does not depend on timing.
    pub fn parse<'t>(&mut self, files: &[&'t File]) -> Vec<(&'t File, Vec<Noted>)> {
        let Some(program) = self.program else {
            return files.iter().map(|&file| (file, self.parse_here(file))).collect();
        };
        let (large, small): (Vec<&File>, Vec<&File>) =
            files.iter().partition(|it| it.bytes > LARGE_BYTES);
        let is_much =
            small.len() > 1 && small.iter().copied().map(cost).sum::<u64>() > ONE_CHILD_BYTES;
        let (queue, deadline) = (Mutex::new(&small[..]), self.deadline);
        let work = |child: &mut Option<Parser>| {
            let mut answers = Vec::new();
            while let Some(group) =
                queue.lock().ok().and_then(|mut it| take(&mut it, GROUP_BYTES, 1))
            {
                for (index, file) in group.iter().enumerate() {
                    answers
                        .push((*file, ask(child, program, MEMORY_MIB, &group[index..], deadline)));
                }
            }
            answers
        };
        let [first, second] = &mut self.children;
        let mut answers = thread::scope(|scope| {
            // If it cannot be started, this thread does all.
            let helper =
                is_much.then(|| thread::Builder::new().spawn_scoped(scope, || work(second)));
            let mut answers = work(first);
            if let Some(Ok(helper)) = helper {
                answers.extend(helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
            }
            answers
        });
        for file in large {
            self.children = [None, None];
            answers.push((file, ask(&mut None, program, 2 * MEMORY_MIB, &[file], deadline)));
        }
        answers.sort_by_key(|(file, _)| &file.path);
        answers
    }

    fn parse_here(&mut self, file: &File) -> Vec<Noted> {
        let refused = |what: String| {
            vec![Noted::unread(format!("{what}, which only the plugpen command can parse safely"))]
        };
        let patience = match patience(file, self.deadline) {
            Ok(patience) => patience,
            Err(cause) => return vec![Noted::unread(cause)],
        };
        if file.bytes > MAX_BYTES_HERE {
            return refused(format!("it is over {} KiB", MAX_BYTES_HERE >> 10));
        }
        if scan::source_type(&file.path).is_typescript() {
            return refused("it is TypeScript".into());
        }
        let (request, (sender, receiver)) = (request(file), mpsc::channel());
        let parsing = thread::Builder::new().stack_size(STACK_BYTES_HERE).spawn(move || {
            sender.send(request.with_source(|source| {
                match most_reread(source) > MAX_REREAD_BYTES_HERE {
                    true => refused("it has too many parentheses for its size".into()),
                    false => scan::scan(&request.path, source, &mut Vec::new()),
                }
            }))
        });
        if let Err(error) = parsing {
            return vec![Noted::unread(format!("the parser could not be started: {error}"))];
        }
        receiver.recv_timeout(patience).unwrap_or_else(|error| {
            // A thread cannot be stopped, so no more are started beside it.
            self.deadline = Instant::now();
            vec![Noted::unread(format!("the parser did not finish: {error}"))]
        })
    }
}

/// Takes files from the front up to about so many bytes, and at least `fewest` if there are that many.
pub(super) fn take<'q, 't>(
    queue: &mut &'q [&'t File],
    bytes: u64,
    fewest: usize,
) -> Option<&'q [&'t File]> {
    let totals = queue.iter().scan(0, |total, file| {
        *total += cost(file);
        Some(*total)
    });
    let count = totals.take_while(|&total| total <= bytes).count().max(fewest).min(queue.len());
    queue.split_off(..count).filter(|taken| !taken.is_empty())
}

fn cost(file: &File) -> u64 {
    file.bytes + BYTES_PER_FILE + 8 * file.place.as_os_str().len() as u64
}

/// The notes on the first of `group`. A child that fails is not kept, so the next file gets a fresh one.
fn ask(
    child: &mut Option<Parser>,
    program: &Path,
    memory_mib: u64,
    group: &[&File],
    deadline: Instant,
) -> Vec<Noted> {
    let answer = patience(group[0], deadline).and_then(|patience| {
        let mut parser =
            child.take().map_or_else(|| Parser::start(program, memory_mib), Ok).map_err(
                |error| format!("the parser {} could not be started: {error}", program.display()),
            )?;
        let notes = parser.ask(group, patience).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                format!("parsing it reached the limit of {} s", patience.as_secs())
            }
            _ => format!("it nests too deeply to parse, or needs over {memory_mib} MiB"),
        })?;
        *child = Some(parser);
        Ok(notes)
    });
    answer.unwrap_or_else(|cause| vec![Noted::unread(cause)])
}

/// How long the file may take, or why it is not parsed at all.
fn patience(file: &File, deadline: Instant) -> Result<Duration, String> {
    let left = deadline.saturating_duration_since(Instant::now());
    if file.bytes > MAX_FILE_BYTES {
        Err(format!("it is over {} MiB, the most that is parsed", MAX_FILE_BYTES >> 20))
    } else if left.is_zero() {
        Err(format!("other files used up the {} s for parsing", TIME_FOR_ALL.as_secs()))
    } else {
        Ok(left.min(TIME_FOR_A_FILE + Duration::from_secs(file.bytes >> 20)))
    }
}

/// At a parenthesis that may begin an arrow function, the parser may read all the rest and go back.
/// Strings and comments are counted too, so no way of writing them can hide one.
fn most_reread(source: &str) -> usize {
    let may_begin_one = |&(at, _): &(usize, &str)| {
        let mut words =
            source[..at].trim_end_matches(' ').rsplit(|c: char| !c.is_ascii_alphanumeric());
        matches!(
            words.next().unwrap_or_default(),
            "" | "async"
                | "yield"
                | "return"
                | "throw"
                | "else"
                | "do"
                | "case"
                | "in"
                | "of"
                | "default"
        )
    };
    source.match_indices('(').filter(may_begin_one).map(|(at, _)| source.len() - at).sum()
}

fn request(file: &File) -> Request {
    Request { path: file.path.clone(), place: file.place.clone().into() }
}

impl Parser {
    /// It speaks over a socket because, unlike a pipe, that can time out.
    fn start(program: &Path, memory_mib: u64) -> io::Result<Self> {
        let (mut ours, theirs) = UnixStream::pair()?;
        writeln!(ours, "{}", memory_mib << 20)?;
        let process = Command::new(program)
            .arg(PARSER_VERB)
            .env_clear()
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, socket: BufReader::new(ours), unanswered: 0 })
    }

    fn ask(&mut self, group: &[&File], patience: Duration) -> io::Result<Vec<Noted>> {
        if self.unanswered == 0 {
            let lines = group.iter().map(|file| Ok(serde_json::to_string(&request(file))? + "\n"));
            self.socket.get_mut().write_all(lines.collect::<io::Result<String>>()?.as_bytes())?;
        }
        self.unanswered = group.len() - 1;
        self.socket.get_mut().set_read_timeout(Some(patience))?;
        let mut line = String::new();
        self.socket.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // Either fails only if it has gone already.
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
