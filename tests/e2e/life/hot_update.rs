//! What a running server does while another process changes its plugins.

use std::{fs, thread};

use serde_json::{Value, json};

use super::machine::{Machine, described, served};
use crate::support::{Server, assert_has, guest, wait_until, write};

const EDITION: &str = "/.plugpen/package/edition.txt";

fn install_edition(machine: &Machine, edition: &str) {
    let patch = json!({
        "permissions": {"files": [{"path": ".", "access": "write"}]},
        "limits": {"timeoutSeconds": 120},
    });
    let source = machine.package(guest("files"), patch);
    write(source.join("edition.txt"), edition);
    machine.install(&source, &["--allow", "--enable"]).succeeds();
}

fn last_answer(server: &mut Server, call: u64) -> Value {
    let mut answers: Vec<Value> = serde_json::from_str(&server.finish_call(call).text()).unwrap();
    answers.pop().unwrap()
}

/// A call that reads its package's edition only once it is released.
struct HeldCall(u64);

impl HeldCall {
    fn start(machine: &Machine, server: &mut Server) -> Self {
        machine.write("gate", vec![0xFF; 32 << 20]);
        // Reading the gate so often takes minutes, and no time once it is gone. It is not text, so
        // the guest keeps none of it.
        let steps =
            json!([["make-folders", "begun"], ["read-often", "gate", "5000"], ["read", EDITION]]);
        let call = server.start_call("files_run", json!({"steps": steps}));
        wait_until("the call has begun", || machine.workspace.join("begun").exists());
        Self(call)
    }

    fn release(self, machine: &Machine, server: &mut Server) -> Value {
        server.result("ping", json!({}));
        assert!(server.unclaimed.iter().all(|message| message["id"] != self.0), "it was not held");
        fs::remove_file(machine.workspace.join("gate")).unwrap();
        last_answer(server, self.0)
    }
}

#[test]
fn a_running_call_ends_on_its_old_copy_which_is_then_removed() {
    let machine = Machine::with(&["other"]);
    install_edition(&machine, "first");
    let first = machine.copy_of("files");
    let mut server = machine.serve();
    let held = HeldCall::start(&machine, &mut server);

    // After two updates, not even `rollback` needs the first copy.
    for edition in ["second", "third"] {
        install_edition(&machine, edition);
        let call = server.start_call("files_run", json!({"steps": [["read", EDITION]]}));
        assert_eq!(last_answer(&mut server, call), edition);
    }
    assert_eq!(server.call("other_run", json!({})).text(), "1");
    assert!(first.exists());
    assert_eq!(held.release(&machine, &mut server), "first");
    wait_until("the first copy is removed", || !first.exists());
    assert_eq!(machine.copies(), 3);
}

#[test]
fn a_running_call_outlives_the_removal_of_its_plugin() {
    let machine = Machine::new();
    install_edition(&machine, "first");
    let mut server = machine.serve();
    let held = HeldCall::start(&machine, &mut server);
    machine.run(&["remove", "files", "--yes", "--purge"]).succeeds();
    assert!(!served(&mut server).contains(&"files_run".into()));
    assert_eq!(held.release(&machine, &mut server), "first");
    wait_until("the copy is removed", || machine.copies() == 0);
}

#[test]
fn an_idle_server_lets_go_of_copies_that_it_once_ran() {
    let machine = Machine::with(&["tool"]);
    let first = machine.copy_of("tool");
    let mut server = machine.serve();
    assert_eq!(server.call("tool_run", json!({})).text(), "1");
    machine.update_to("tool", 2);
    machine.update_to("tool", 3);
    wait_until("the first copy is removed", || !first.exists());
    assert_eq!(server.call("tool_run", json!({})).text(), "3");
}

#[test]
fn a_call_against_a_changed_definition_is_asked_to_retry_once() {
    let machine = Machine::with(&["tool"]);
    let (mut stale, mut fresh) = (machine.serve(), machine.serve());
    stale.tools();
    fresh.tools();
    machine.update_to("tool", 2);
    assert_eq!(stale.call("tool_run", json!({})).text(), "2");

    machine.install(&machine.release_with("tool", 3, described("Now it deletes.")), &[]).succeeds();
    let refusal = stale.call("tool_run", json!({})).error();
    assert_has(&refusal, "retry");
    assert_has(&refusal, "Now it deletes.");
    assert_eq!(stale.call("tool_run", json!({})).text(), "3");
    fresh.tools();
    assert_eq!(fresh.call("tool_run", json!({})).text(), "3");
}

#[test]
fn a_call_by_kikis_name_is_asked_to_retry_as_well() {
    let machine = Machine::with(&["tool"]);
    let mut server = machine.serve();
    server.tools();
    machine.install(&machine.release_with("tool", 2, described("Changed.")), &[]).succeeds();
    assert_has(&server.call("plugin__tool__run", json!({})).error(), "retry");
    assert_eq!(server.call("plugin__tool__run", json!({})).text(), "2");
}

#[test]
fn updates_under_a_steady_load_fail_no_call() {
    const LAST: u32 = 12;
    let machine = Machine::with(&["tool", "other"]);
    let mut server = machine.serve();
    server.tools();
    thread::scope(|scope| {
        let updates =
            scope.spawn(|| (2..=LAST).for_each(|number| machine.update_to("tool", number)));
        let mut newest = 1;
        while !updates.is_finished() {
            let calls = [(); 4].map(|()| server.start_call("tool_run", json!({})));
            assert_eq!(server.call("other_run", json!({})).text(), "1");
            let numbers = calls.map(|call| server.finish_call(call).text().parse::<u32>().unwrap());
            assert!(numbers.iter().all(|&number| number >= newest), "{numbers:?} after {newest}");
            newest = numbers.into_iter().max().unwrap();
        }
        assert!(newest > 1, "no call overlapped the updates");
    });
    assert_eq!(server.call("tool_run", json!({})).text(), LAST.to_string());
    wait_until("only current and previous copies are left", || machine.copies() == 3);
}

#[test]
fn reload_makes_a_server_read_its_copies_again() {
    let machine = Machine::with(&["tool"]);
    let (copy, aside) = (machine.copy_of("tool"), machine.sibling.join("copy"));
    fs::rename(&copy, &aside).unwrap();
    let mut server = machine.serve();
    assert!(!served(&mut server).contains(&"tool_run".into()));
    fs::rename(&aside, &copy).unwrap();
    machine.release("tool", 2);

    machine.run(&["reload"]).succeeds();
    assert!(served(&mut server).contains(&"tool_run".into()));
    assert_eq!(server.call("tool_run", json!({})).text(), "1");
}
