//! A second run pays only for what is new.

use crate::support::*;
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[test]
fn only_what_has_changed_is_asked_again() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("in/a.txt", bill("Smudge", 1));
    desk.write("in/b.txt", bill("Bolt", 2));
    let first = desk.extract(&server, "in --work w").ended(0);
    assert_eq!(server.take_calls().len(), 2);
    assert_eq!(desk.extract(&server, "in --work w").ended(0).stdout, first.stdout);
    assert_eq!(server.take_calls().len(), 0);

    desk.write("in/b.txt", bill("Bolt", 20));
    desk.write("in/c.txt", bill("Cog", 3));
    assert_eq!(desk.extract(&server, "in --work w").each("/value/total"), json!([1, 20, 3]));
    assert_eq!(server.take_calls().len(), 2);

    for (schema, change) in [
        (BILL, "--model n"),
        (BILL, "--model m --prompt Read."),
        ("seller, total int", "--model m"),
    ] {
        let line = format!("extract in --work w --url {} {change} --schema", server.url);
        Ran::of(&mut desk.command(&line, &[schema])).ended(0);
        assert_eq!(server.take_calls().len(), 3, "{change}");
    }
}

#[test]
fn a_failure_stands_until_its_rule_changes_or_a_retry_is_asked_for() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("a.txt", bill("Acme", 250));
    let extract = |most: u32, flags: &str| {
        let total = json!({"type": "number", "maximum": most});
        let schema =
            json!({"type": "object", "properties": {"seller": {"type": "string"}, "total": total}});
        let line = format!(
            "extract a.txt --work w --url {} --model m {flags} --schema {schema}",
            server.url
        );
        (desk.run(&line).status, !server.take_calls().is_empty())
    };
    assert_eq!(extract(100, ""), (1, true));
    assert_eq!(extract(100, ""), (1, false));
    assert_eq!(extract(100, "--retry-failed"), (1, true));
    assert_eq!(extract(1000, ""), (0, true));
}

#[test]
fn what_the_provider_failed_is_asked_again_and_keeps_its_place() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let works = Arc::clone(&is_mended);
    let server = Server::answering(move |call| {
        let is_refused = call.prompt().contains("Acme") && !works.load(Ordering::SeqCst);
        if is_refused { fails(403, "not now") } else { read_bill(call) }
    });
    let desk = Desk::new();
    desk.write("in/a.txt", bill("Acme", 1));
    desk.write("in/b.txt", bill("Bolt", 2));
    assert_eq!(
        desk.extract(&server, "in --work w").ended(3).each("/value/total"),
        json!([null, 2])
    );
    is_mended.store(true, Ordering::SeqCst);
    assert_eq!(desk.extract(&server, "in --work w").ended(0).each("/value/total"), json!([1, 2]));
    assert_eq!(server.take_calls().len(), 3);
}

#[test]
fn a_spent_budget_stops_the_run_and_a_larger_one_goes_on() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    for total in 1..=6 {
        desk.write(&format!("in/{total}.txt"), bill("Acme", total));
    }
    let line = "in --work w --concurrency 1 --price 1000,1000 --budget";
    let stopped = desk.extract(&server, &format!("{line} 3")).ended(1);
    assert_eq!(stopped.each("/value/total"), json!([1, 2, 3, null, null, null]));
    assert!(stopped.stderr.contains("--budget"), "{stopped:?}");
    desk.extract(&server, &format!("{line} 10")).ended(0);
    assert_eq!(server.take_calls().len(), 6);
}

fn write_rows(desk: &Desk, totals: &[u32]) {
    let row = |&total: &u32| format!("{}\n", json!({"text": bill("Acme", total)}));
    desk.write("rows", totals.iter().map(row).collect::<String>());
}

#[test]
fn a_reply_is_paid_for_once_whatever_its_document_is_called() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let extract = |line: &str| {
        let ran = desk.extract(&server, &format!("{line} --column text --work w")).ended(0);
        (ran.each("/value/total"), server.take_calls().len())
    };
    write_rows(&desk, &[1, 2]);
    assert_eq!(extract("rows"), (json!([1, 2]), 2));
    write_rows(&desk, &[3, 1, 2]);
    assert_eq!(extract("rows"), (json!([3, 1, 2]), 1));
    assert_eq!(extract("./rows"), (json!([3, 1, 2]), 0));
    assert_eq!(extract("rows --opinion n"), (json!([3, 1, 2]), 3));
    desk.run("review w").ended(0);
}

#[test]
fn a_stopped_run_keeps_the_results_that_it_did_not_reach() {
    for has_moved in [false, true] {
        let (desk, server) = (Desk::new(), Server::of_bills());
        let line = "rows --column text --work w --concurrency 1 --price 1000,1000";
        write_rows(&desk, if has_moved { &[1, 2] } else { &[8, 9, 1, 2] });
        desk.extract(&server, line).ended(0);
        let budget = server.take_calls().len() + 1;
        if !has_moved {
            // The log alone is then enough.
            std::fs::remove_dir_all(desk.path("w/replies")).unwrap();
        }
        write_rows(&desk, &[3, 4, 1, 2]);
        let stopped = desk.extract(&server, &format!("{line} --budget {budget}")).ended(1);
        assert_eq!(stopped.each("/value/total"), json!([3, null, 1, 2]));
        assert_eq!(server.take_calls().len(), 1);
        desk.write("none.json", r#"{"version": 2, "runs": []}"#);
        assert_eq!(desk.run("apply w none.json").stdout, stopped.stdout);
    }
}

#[test]
fn a_run_names_what_it_drops_from_the_review() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("may/a.txt", bill("Acme", 1));
    desk.write("june/a.txt", bill("Acme", 2));
    desk.extract(&server, "may --work w").ended(0);
    let ran = desk.extract(&server, "june --work w").ended(0);
    assert!(ran.stderr.contains("lacks 1 document of the last one, such as may/a.txt"), "{ran:?}");
    assert!(!desk.extract(&server, "may june --work w").ended(0).stderr.contains("lacks"));
    assert_eq!(server.take_calls().len(), 2);
}
