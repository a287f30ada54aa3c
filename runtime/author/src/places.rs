//! Finds the author's own lines behind what a plugin logs.

use std::fs;
use std::path::{Path, PathBuf};

use addr2line::Context;
use addr2line::gimli::{self, Dwarf, EndianSlice, LittleEndian};
use anyhow::Result;
use plugpen_host::authoring::{BUILD_FOLDER, TRAP_FRAME, offset_before_checkpoints};
use plugpen_manifest::text;
use regex::Regex;
use wasmparser::{Parser, Payload};

use crate::{Language, Project};

/// As Rust and JavaScript write a place, and as Python does.
const PLACE: &str = r#"File "([^"]+)", line (\d+)|([^\s(@:]+):(\d+)"#;
/// In the names of the functions that the SDK's macros write.
const GENERATED: [&str; 3] = ["::__", "::_::", "plugpen:plugin/"];
/// A bundled library may be one line.
const MAX_SHOWN_BYTES: usize = 200;

/// A project, and the component that was built from it.
pub struct Places {
    folder: PathBuf,
    component: Vec<u8>,
    place: Regex,
}

impl Project {
    /// For the component as it is now.
    pub fn places(&self) -> Result<Places> {
        let component = self.component()?.map(fs::read).transpose()?.unwrap_or_default();
        Ok(Places { folder: self.folder.clone(), component, place: Regex::new(PLACE)? })
    }
}

impl Places {
    /// What to show for one line of a log: the line, and under it the source that it names. A trap's
    /// frame becomes the author's functions that it was in, which may be none.
    pub fn explain(&self, line: &str) -> Vec<String> {
        let offset = line.strip_prefix(TRAP_FRAME).map(|hex| usize::from_str_radix(hex, 16));
        let lines = match offset {
            Some(Ok(offset)) => self.frames(offset).unwrap_or_default(),
            // Rust's advice after a panic, which a guest cannot follow.
            _ if line.trim().is_empty() || line.contains("RUST_BACKTRACE=1") => Vec::new(),
            _ => vec![line.to_owned()],
        };
        let with_source = |line: String| {
            let source = self.source(&line);
            [line].into_iter().chain(source)
        };
        lines.into_iter().flat_map(with_source).collect()
    }

    fn source(&self, line: &str) -> Option<String> {
        self.place.captures_iter(line).find_map(|found| {
            let (_, [path, number]) = found.extract();
            let bytes = fs::read(self.folder.join(self.own(path.as_ref())?)).ok()?;
            let (content, index) = (text::decode_lossy(&bytes), number.parse::<usize>().ok()?);
            let source = content.lines().nth(index.checked_sub(1)?)?.trim();
            Some(format!("  {number:>4} | {}", text::head(source, MAX_SHOWN_BYTES)))
        })
    }

    /// The path within the project, if it is the author's code. Cargo's start at its workspace.
    fn own(&self, path: &Path) -> Option<PathBuf> {
        let real = self.folder.ancestors().find_map(|base| base.join(path).canonicalize().ok())?;
        let inner = real.strip_prefix(&self.folder).ok()?;
        let extension = inner.extension()?.to_str()?;
        let is_code = Language::ALL.iter().any(|it| it.source_extensions().contains(&extension));
        (is_code && real.is_file() && !inner.starts_with(BUILD_FOLDER)).then(|| inner.into())
    }

    fn frames(&self, offset: usize) -> Option<Vec<String>> {
        let offset = offset_before_checkpoints(&self.component, offset)?;
        let (start, context) = self.line_tables(offset)?;
        let mut frames = context.find_frames((offset - start) as u64).skip_all_loads().ok()?;
        let mut lines = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let Some(location) = frame.location else { continue };
            if let Some(path) = location.file.and_then(|file| self.own(file.as_ref())) {
                let function = frame.function.as_ref().and_then(|name| name.demangle().ok());
                let (line, function) = (location.line.unwrap_or(0), function.unwrap_or_default());
                if !GENERATED.iter().any(|mark| function.contains(mark)) {
                    lines.push(format!("trap: at {}:{line} in {function}", path.display()));
                }
            }
        }
        Some(lines)
    }

    /// Those of the core module that holds `offset`, and where its code starts.
    fn line_tables(
        &self,
        offset: usize,
    ) -> Option<(usize, Context<EndianSlice<'_, LittleEndian>>)> {
        let payloads = Parser::new(0).parse_all(&self.component).map_while(Result::ok);
        let (mut start, mut sections) = (None, Vec::new());
        for payload in payloads {
            match payload {
                Payload::CodeSectionStart { range, .. } if range.contains(&offset) => {
                    start = Some(range.start)
                }
                Payload::CustomSection(section) if start.is_some() => sections.push(section),
                Payload::End(_) if start.is_some() => break,
                _ => {}
            }
        }
        let dwarf = Dwarf::load(|id| {
            let section = sections.iter().find(|section| section.name() == id.name());
            Ok::<_, gimli::Error>(EndianSlice::new(
                section.map_or(&[], |it| it.data()),
                LittleEndian,
            ))
        });
        Some((start?, Context::from_dwarf(dwarf.ok()?).ok()?))
    }
}
