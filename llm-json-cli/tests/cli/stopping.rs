//! Ctrl-C, and a closed pipe.

use crate::support::*;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::{Mutex, mpsc};

/// Five bills, and a server that holds the first call about the third until it is released.
struct Held {
    desk: Desk,
    server: Server,
    arrived: mpsc::Receiver<()>,
    release: mpsc::Sender<()>,
}

impl Held {
    fn answering(held_answer: fn(&Call) -> Answer) -> Self {
        let desk = Desk::new();
        for total in 1..=5 {
            desk.write(&format!("in/{total}.txt"), bill("Acme", total));
        }
        let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
        let released = Mutex::new(Some(released));
        let server = Server::answering(move |call| {
            let held = released.lock().unwrap().take_if(|_| call.prompt().contains("Total: 3"));
            let Some(released) = held else { return read_bill(call) };
            arrive.send(()).unwrap();
            let _ = released.recv();
            held_answer(call)
        });
        Self { desk, server, arrived, release }
    }

    /// Runs up to the held call, and presses Ctrl-C once.
    fn interrupted(&self, flags: &str) -> Child {
        let line = format!("in --concurrency 1 {flags}");
        let mut child = self.desk.extraction(&self.server, &line).spawn().unwrap();
        self.arrived.recv().unwrap();
        interrupt(&child);
        let mut said = String::new();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
        assert!(said.contains("Ctrl-C again"), "{said}");
        child
    }
}

fn interrupt(child: &Child) {
    let kill = format!("kill -INT {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

fn misread(_: &Call) -> Answer {
    says(r#"{"seller": "Acme", "total": "three or so"}"#)
}

#[test]
fn ctrl_c_keeps_the_reply_under_way_for_the_next_run() {
    let held = Held::answering(misread);
    let child = held.interrupted("--work w");
    held.release.send(()).unwrap();
    assert_eq!(Ran::after(child).ended(130).each("/value/total"), json!([1, 2, null, null, null]));
    assert_eq!(held.server.take_calls().len(), 3);

    let resumed = held.desk.extract(&held.server, "in --work w").ended(0);
    assert_eq!(resumed.each("/value/total"), json!([1, 2, 3, 4, 5]));
    assert_eq!(held.server.take_calls().len(), 3);
    // The third bill's first reply was replayed, and its retry was the only call.
    assert!(held.desk.read("w/log.jsonl").contains("\"cached\":true"));
}

#[test]
fn with_no_log_ctrl_c_sees_the_documents_under_way_through() {
    let held = Held::answering(misread);
    let child = held.interrupted("--out out.csv");
    held.release.send(()).unwrap();
    Ran::after(child).ended(130);
    let totals: Vec<String> =
        rows(&held.desk.read("out.csv")).into_iter().map(|row| row[2].clone()).collect();
    assert_eq!(totals, ["total", "1", "2", "3", "", ""]);
}

#[test]
fn a_second_ctrl_c_does_not_wait() {
    let held = Held::answering(read_bill);
    let child = held.interrupted("");
    interrupt(&child);
    assert_eq!(Ran::after(child).ended(130).each("/value/total"), json!([1, 2, null, null, null]));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let held = Held::answering(read_bill);
    let mut child = held.desk.extraction(&held.server, "in --concurrency 1").spawn().unwrap();
    held.arrived.recv().unwrap();
    drop(child.stdout.take());
    held.release.send(()).unwrap();
    assert_eq!(Ran::after(child).ended(0).stderr, "");
    assert_eq!(held.server.take_calls().len(), 3);
}
