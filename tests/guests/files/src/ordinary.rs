//! What a plugin's author would write: `std::fs` and the SDK.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, UNIX_EPOCH};

use crate::{failure, number};

pub fn perform(step: &[&str]) -> io::Result<String> {
    Ok(match *step {
        ["read", path] => fs::read_to_string(path)?,
        ["read-from", path, offset] => io::read_to_string(open_at(path, offset, false)?)?,
        // Each different text that it saw, for a path that changes meanwhile.
        ["read-often", path, times] => {
            let texts = (0..number(times)).filter_map(|_| fs::read_to_string(path).ok());
            Vec::from_iter(texts.collect::<BTreeSet<_>>()).join(" ")
        }
        ["read-bulk", max_bytes, ref paths @ ..] => {
            let files = plugpen_sdk::fs::read_files(paths).max_bytes(number(max_bytes) as _);
            let texts = files.map(|file| match file {
                Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                Err(error) => failure(&error),
            });
            texts.collect::<Vec<_>>().join(" ")
        }
        ["size-bulk", ref paths @ ..] => {
            let sizes = plugpen_sdk::fs::read_files(paths).map(|file| Ok(file?.len()));
            format!("{:?}", sizes.collect::<io::Result<Vec<_>>>()?)
        }
        ["hold-bulk", count, path] => {
            let mut held: Vec<_> =
                (0..number(count)).map(|_| plugpen_sdk::fs::read_files([path])).collect();
            held.iter_mut().flat_map(Iterator::next).flatten().count().to_string()
        }
        ["list", path] => {
            let names =
                fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
            Vec::from_iter(names.collect::<io::Result<BTreeSet<_>>>()?).join(" ")
        }
        ["describe", path] => describe(&fs::metadata(path)?),
        ["describe-link", path] => describe(&fs::symlink_metadata(path)?),
        ["canonicalize", path] => fs::canonicalize(path)?.display().to_string(),
        ["read-link", path] => fs::read_link(path)?.display().to_string(),
        ["current-folder"] => std::env::current_dir()?.display().to_string(),
        _ => change(step).map(|()| String::new())?,
    })
}

fn change(step: &[&str]) -> io::Result<()> {
    match *step {
        ["write", path, text] => fs::write(path, text),
        ["write-new", path, text] => File::create_new(path)?.write_all(text.as_bytes()),
        ["write-from", path, offset, text] => {
            open_at(path, offset, true)?.write_all(text.as_bytes())
        }
        ["append", path, text] => open_to_append(path)?.write_all(text.as_bytes()),
        ["write-bytes", path, count] => fill(File::create(path)?, count),
        ["append-bytes", path, count] => fill(open_to_append(path)?, count),
        ["write-unfinished", path, text] => leave_open(File::create(path)?, text),
        ["append-unfinished", path, text] => leave_open(open_to_append(path)?, text),
        ["resize", path, length] => open_at(path, "0", true)?.set_len(number(length)),
        ["backdate", path] => open_at(path, "0", true)?.set_modified(UNIX_EPOCH),
        ["make-folders", path] => fs::create_dir_all(path),
        ["remove", path] => fs::remove_file(path),
        ["remove-folder", path] => fs::remove_dir(path),
        ["remove-all", path] => fs::remove_dir_all(path),
        ["rename", from, to] => fs::rename(from, to),
        ["copy", from, to] => fs::copy(from, to).map(drop),
        ["hard-link", from, to] => fs::hard_link(from, to),
        ["sleep"] => {
            std::thread::sleep(Duration::from_secs(3600));
            Ok(())
        }
        _ => panic!("no such step: {step:?}"),
    }
}

fn describe(metadata: &fs::Metadata) -> String {
    match metadata.file_type() {
        kind if kind.is_dir() => "folder".into(),
        kind if kind.is_symlink() => "link".into(),
        _ => format!("file of {}", metadata.len()),
    }
}

fn open_at(path: &str, offset: &str, write: bool) -> io::Result<File> {
    let mut file = File::options().read(true).write(write).open(path)?;
    file.seek(SeekFrom::Start(number(offset)))?;
    Ok(file)
}

fn open_to_append(path: &str) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

fn fill(mut file: File, count: &str) -> io::Result<()> {
    io::copy(&mut io::repeat(b'x').take(number(count)), &mut file).map(drop)
}

fn leave_open(mut file: File, text: &str) -> io::Result<()> {
    file.write_all(text.as_bytes())?;
    std::mem::forget(file);
    Ok(())
}
