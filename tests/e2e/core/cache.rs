//! Compiling is bounded and happens at install, and only the home's own native code is loaded.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use plugpen_host::{Host, Options};
use rustix::process::{Pid, WaitOptions, waitpid};
use serde_json::json;
use walkdir::WalkDir;

use super::components::returning;
use crate::support::{Scratch, assert_has, guest, run, wait_until, write};

/// A home with the plugin `tool`, which returns `number`, and the path of its native code.
fn compiled(number: i32) -> (Scratch, PathBuf) {
    let scratch = Scratch::new();
    // The home makes a key of its own, as a user's does.
    fs::remove_file(scratch.home.join("cache.key")).unwrap();
    scratch.install_wat("tool", &returning(number), json!({})).succeeds();
    let mut files = scratch.files_in("cache").into_iter();
    let code = files.find(|path| path.extension().unwrap() == "cwasm").unwrap();
    (scratch, code)
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// Calls the tool, and tells whether its code was replaced for that.
#[track_caller]
fn call_recompiles(scratch: &Scratch, code: &Path) -> bool {
    // Held open, so that a new file cannot get the old one's number.
    let before = fs::File::open(code).unwrap();
    assert_eq!(scratch.call_run("tool").text(), "1");
    before.metadata().unwrap().ino() != code.metadata().unwrap().ino()
}

#[test]
fn a_flipped_byte_forces_one_recompile() {
    let (scratch, code) = compiled(1);
    assert!(!call_recompiles(&scratch, &code));
    let mut bytes = fs::read(&code).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    write(&code, bytes);
    assert!(call_recompiles(&scratch, &code));
    assert!(!call_recompiles(&scratch, &code));
}

#[test]
fn what_others_could_have_written_forces_one_recompile() {
    let (scratch, code) = compiled(1);
    for path in [code.clone(), scratch.home.join("cache"), scratch.home.join("cache.key")] {
        set_mode(&path, 0o777);
        assert!(call_recompiles(&scratch, &code), "{path:?}");
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
        assert!(!call_recompiles(&scratch, &code), "{path:?}");
    }
}

#[test]
fn code_sealed_by_another_home_is_not_loaded() {
    let ((scratch, code), (_other_home, foreign)) = (compiled(1), compiled(1));
    for extension in ["cwasm", "json"] {
        fs::copy(foreign.with_extension(extension), code.with_extension(extension)).unwrap();
    }
    assert!(call_recompiles(&scratch, &code));
}

#[test]
fn one_entry_cannot_stand_in_for_another() {
    let (scratch, code) = compiled(1);
    let before = scratch.files_in("cache");
    scratch.install_wat("other", &returning(2), json!({})).succeeds();
    for other in scratch.files_in("cache").difference(&before) {
        fs::copy(other, code.with_extension(other.extension().unwrap())).unwrap();
    }
    assert!(call_recompiles(&scratch, &code));
}

#[test]
fn native_code_in_a_package_is_ignored() {
    let (scratch, code) = compiled(2);
    let source = scratch.wat_package("packaged", &returning(1), json!({}));
    let native = write(source.join("plugin.cwasm"), fs::read(code).unwrap());
    scratch.install_from(&source, &["--enable"]).succeeds();
    assert_eq!(scratch.call_run("packaged").text(), "1");

    fs::rename(native, source.join("plugin.wasm")).unwrap();
    scratch.install_from(&source, &[]).fails().says("not WebAssembly");
}

#[test]
fn a_component_that_changed_after_install_is_not_compiled() {
    let (scratch, _) = compiled(1);
    fs::remove_dir_all(scratch.home.join("cache")).unwrap();
    let mut files = WalkDir::new(scratch.home.join("packages")).into_iter().map(Result::unwrap);
    let component = files.find(|file| file.file_name() == "plugin.wasm").unwrap().into_path();
    set_mode(&component, 0o600);
    write(component, wat::parse_str(returning(2)).unwrap());
    scratch.call_run("tool").fails().says("install the plugin again");
    scratch.install_wat("tool", &returning(1), json!({})).succeeds();
    assert_eq!(scratch.call_run("tool").text(), "1");
}

#[test]
fn listing_never_compiles() {
    let (scratch, code) = compiled(1);
    fs::remove_dir_all(scratch.home.join("cache")).unwrap();
    assert_eq!(scratch.list()[0]["state"], "ok");
    assert_eq!(scratch.info("tool")["tools"][0]["name"], "run");
    let mut server = scratch.serve();
    server.tool("tool_run");
    assert!(scratch.files_in("cache").is_empty());
    assert_eq!(server.call("tool_run", json!({})).text(), "1");
    assert!(code.exists());
}

#[test]
fn compiling_ends_at_its_limits_of_time_and_memory() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    fs::remove_dir_all(scratch.home.join("cache")).unwrap();
    for (key, value) in [("compile_seconds", "0.05"), ("compile_mib", "1")] {
        write(scratch.home.join("config.toml"), format!("{key} = {value}"));
        let refused = scratch.install_from(&source, &["--allow"]).fails();
        refused.says(&format!("limit of {value} ")).says(&format!("raise {key} in config.toml"));
        assert!(scratch.files_in("cache").is_empty());
        scratch.assert_nothing_is_installed();
    }
    write(scratch.home.join("config.toml"), "");
    scratch.install_wat("tool", &returning(1), json!({})).succeeds();
}

/// The compiler is a program that an embedder names, so a script can stand in for a slow one.
#[tokio::test]
async fn a_compiler_that_is_out_of_time_is_killed() {
    let scratch = Scratch::new();
    let noted = scratch.root.join("pid");
    let script = format!("#!/bin/sh\necho $$ > {noted:?}\nexec /bin/sleep 600\n");
    // A file that this process has open for writing cannot be run, also after another thread forks.
    let mut writer = scratch.program("sh");
    run(writer.args(["-c", "cat > slow && chmod +x slow"]), script).succeeds();
    write(scratch.home.join("config.toml"), "compile_seconds = 2");
    let mut options = Options::new(&scratch.home, &scratch.workspace);
    options.compiler = Some(scratch.workspace.join("slow"));

    let source = scratch.wat_package("tool", &returning(1), json!({}));
    let error = Host::open(options).unwrap().preview(source).await.err().unwrap();
    assert_has(&error.to_string(), "compile_seconds");
    let pid = Pid::from_raw(fs::read_to_string(noted).unwrap().trim().parse().unwrap());
    assert!(pid.is_some());
    wait_until("the compiler has ended", || !matches!(waitpid(pid, WaitOptions::NOHANG), Ok(None)));
}
