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
    assert!(stopped.stderr.contains("budget"), "{stopped:?}");
    desk.extract(&server, &format!("{line} 10")).ended(0);
    assert_eq!(server.take_calls().len(), 6);
}
