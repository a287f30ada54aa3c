//! What only `wasi:filesystem` can say, or what the C library would stop before the host saw it.

use std::io::{self, Write};

use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags,
};

use crate::number;

const FOLLOW: PathFlags = PathFlags::SYMLINK_FOLLOW;
const READ: DescriptorFlags = DescriptorFlags::READ;
const WRITE: DescriptorFlags = DescriptorFlags::WRITE;
const NOW: NewTimestamp = NewTimestamp::Now;

pub fn perform(step: &[&str]) -> io::Result<String> {
    let workspace = std::env::current_dir()?;
    let (root, root_path) = get_directories().into_iter().next().expect("a preopened folder");
    let inner = workspace.strip_prefix(root_path).expect("the workspace is beneath it");
    let workspace = root.open_at(FOLLOW, &inner.to_string_lossy(), OpenFlags::DIRECTORY, READ);
    perform_in(&workspace.expect("the workspace opens"), step).map_err(|code| match code {
        // One is a refusal by path, and the other is a handle that lacks the right.
        ErrorCode::Access | ErrorCode::NotPermitted | ErrorCode::BadDescriptor => {
            io::ErrorKind::PermissionDenied.into()
        }
        ErrorCode::NoEntry => io::ErrorKind::NotFound.into(),
        other => io::Error::other(other),
    })
}

fn perform_in(folder: &Descriptor, step: &[&str]) -> Result<String, ErrorCode> {
    let open = |path, how, flags| folder.open_at(FOLLOW, path, how, flags);
    let reader = |path| open(path, OpenFlags::empty(), READ);
    match *step {
        ["within", path, ref step @ ..] => {
            let flags = READ | DescriptorFlags::MUTATE_DIRECTORY;
            return perform_in(&open(path, OpenFlags::DIRECTORY, flags)?, step);
        }
        ["read", path] => {
            return Ok(String::from_utf8_lossy(&reader(path)?.read(4096, 0)?.0).into_owned());
        }
        ["write-at", path, offset, text] => {
            open(path, OpenFlags::CREATE, WRITE)?.write(text.as_bytes(), number(offset))?;
        }
        ["stream", path, count] => {
            let file = open(path, OpenFlags::CREATE, WRITE)?;
            stream(&file, number(count))?;
        }
        ["symlink", target, path] => folder.symlink_at(target, path)?,
        ["set-times", path] => folder.set_times_at(FOLLOW, path, NOW, NOW)?,
        ["reader-truncate", path] => drop(open(path, OpenFlags::TRUNCATE, READ)?),
        ["reader-create", path] => drop(open(path, OpenFlags::CREATE, READ)?),
        ["reader-resize", path] => reader(path)?.set_size(1)?,
        ["reader-set-times", path] => reader(path)?.set_times(NOW, NOW)?,
        ["reader-write", path] => drop(reader(path)?.write(b"changed", 0)?),
        ["reader-stream", path] => stream(&reader(path)?, 7)?,
        ["reader-append", path] => {
            let file = reader(path)?;
            let written = file.append_via_stream()?.blocking_write_and_flush(b"changed");
            written.map_err(|_| ErrorCode::Access)?;
        }
        _ => panic!("no such step: {step:?}"),
    }
    Ok(String::new())
}

fn stream(file: &Descriptor, count: u64) -> Result<(), ErrorCode> {
    let written = file.write_via_stream(0)?.write_all(&vec![b'x'; count as usize]);
    written.map_err(|_| ErrorCode::Access)
}
