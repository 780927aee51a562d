//! Schemas, models, keys and exit statuses.

use crate::support::*;
use serde_json::json;
use std::sync::{Mutex, mpsc};

#[test]
fn standard_input_is_one_document() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let ran = Ran::with_input(&mut desk.extraction(&server, ""), &bill("Acme", 12)).ended(0);
    assert_eq!(
        ran.stdout,
        "{\"id\":\"-\",\"value\":{\"seller\":\"Acme\",\"total\":12},\"doubts\":[]}\n"
    );
    assert_eq!(ran.stderr, "1 of 1 document gave a value, 0 with doubts.\nSpent: 1000 tokens.\n");
}

#[test]
fn each_document_has_a_value_with_its_doubts_or_an_error() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("a.txt", bill("Smudge", 1));
    desk.write("b.txt", bill("Mute", 2));
    desk.write("c.txt", "Seller: Acme\n");
    let ran = desk.extract(&server, "c.txt ./b.txt a.txt").ended(1);
    assert_eq!(ran.each("/id"), json!(["c.txt", "./b.txt", "a.txt"]));
    assert_eq!(ran.each("/doubts/0/path"), json!([null, null, "seller"]));
    let lines = ran.lines();
    assert!(lines[0]["error"].as_str().unwrap().starts_with("the document does not give total;"));
    assert_eq!(lines[1].as_object().unwrap().keys().collect::<Vec<_>>(), ["id", "error"]);
}

#[test]
fn results_keep_the_order_of_the_input() {
    let (last_came, wait_for_last) = mpsc::channel();
    let wait_for_last = Mutex::new(wait_for_last);
    let server = Server::answering(move |call| {
        if call.prompt().contains("Total: 10\n") {
            wait_for_last.lock().unwrap().recv().unwrap();
        } else if call.prompt().contains("Total: 29\n") {
            last_came.send(()).unwrap();
        }
        read_bill(call)
    });
    let desk = Desk::new();
    for total in 10..30 {
        desk.write(&format!("in/{total}.txt"), bill("Acme", total));
    }
    let ran = desk.extract(&server, "in --concurrency 2").ended(0);
    assert_eq!(ran.each("/value/total"), json!((10..30).collect::<Vec<_>>()));
}

#[test]
fn the_model_sees_the_fields_in_the_order_of_their_file() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let schema = r#"{"type": "object", "properties": {"total": {"type": "number"}, "seller": {"type": "string"}}}"#;
    desk.write("a.txt", bill("Acme", 12));
    let files = [
        schema.into(),
        utf16(schema),
        format!("\u{feff}{schema}\r\n").into(),
        utf16("total float\r\nseller\r\n"),
    ];
    for file in files {
        desk.write("bill.json", file);
        desk.run(&format!("extract --schema bill.json --url {} --model m a.txt", server.url))
            .ended(0);
        let call = server.take_calls().remove(0);
        for text in [call.prompt(), call.json()["response_format"].to_string()] {
            assert!(text.find("total").unwrap() < text.find("seller").unwrap(), "{text}");
        }
    }
}

#[test]
fn a_list_of_fields_has_types_descriptions_and_gaps() {
    let desk = Desk::new();
    let fields = "name: first, then last\nage int\npaid bool?\nnote?";
    let read = |flag, reply| Ran::with_input(&mut desk.command("read", &[flag, fields]), reply);
    let ran = read("--schema", "{name: 'Ann', age: '4', paid: null, note: null}").ended(0);
    assert_eq!(ran.each("/value"), json!([{"name": "Ann", "age": 4, "paid": null, "note": null}]));
    let ran = read("--schema-multi", "[{name: 'Ann', age: 4.5, paid: true, note: 'x'}]").ended(1);
    assert!(ran.stdout.contains("[0].age"), "{ran:?}");
    let shown = Ran::with_input(&mut desk.command("extract --dry-run --schema", &[fields]), "Ann");
    assert!(shown.stdout.contains("first, then last"), "{shown:?}");
}

#[test]
fn a_list_of_a_schema_keeps_its_references() {
    let item = r##"{"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}"##;
    let desk = Desk::new();
    let ran = Ran::with_input(&mut desk.command("read --schema-multi", &[item]), "[{n: '4'}]");
    assert_eq!(ran.ended(0).each("/value"), json!([[{"n": 4}]]));
}

#[test]
fn read_seeks_values_in_a_source() {
    let desk = Desk::new();
    desk.write("bill.txt", bill("Acme", 12));
    desk.write("reply.txt", "{seller: 'Acme', total: 13}");
    let ran = Ran::of(&mut desk.command("read reply.txt --source bill.txt --schema", &[BILL]));
    assert_eq!(ran.ended(0).each("/doubts/0/path"), json!(["total"]));
}

#[test]
fn a_wrong_call_is_one_line_and_changes_nothing() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("a.txt", bill("Acme", 12));
    desk.write("out.csv", "earlier");
    desk.write("torn.json", "{\"type\": ");
    desk.write("sample.json", "{\"seller\": \"Acme\"}");
    desk.write("latin.json", b"{\"description\": \"caf\xe9\"}");
    let model = format!("--url {} --model m", server.url);
    let calls = [
        (format!("--schema absent.json {model} a.txt"), "absent.json"),
        (format!("--schema torn.json {model} a.txt"), "not valid JSON"),
        (format!("--schema sample.json {model} a.txt"), "\"seller\""),
        (format!("--schema latin.json {model} a.txt"), "UTF-8"),
        (format!("--schema schemas/bill {model} a.txt"), "not a file"),
        (format!("--schema a,a {model} a.txt"), "twice"),
        (format!("--schema total:float {model} a.txt"), "\"total float\""),
        (format!("--schema a {model} a.txt absent.txt"), "absent.txt"),
        (format!("--schema a {model} a.txt a.txt"), "the id \"a.txt\""),
        (format!("--schema a {model} a.txt out.csv"), "overwrite"),
        (format!("--schema a {model} a.txt --budget 1"), "--price"),
        (format!("--schema a {model} a.txt --price other=1,2"), "\"other\""),
        (format!("--schema a {model} a.txt --doubt-below 7"), "probability"),
        (format!("--schema a {model} a.txt --work ."), "other files"),
        (format!("--schema a {model} a.txt --key-env NOT_SET_ANYWHERE"), "--key-env"),
        ("--schema a --model openai:gpt-5 a.txt".to_owned(), "OPENAI_API_KEY"),
        ("--schema a --model gpt-5 a.txt".to_owned(), "--url"),
        ("--schema a --model m --url nowhere a.txt".to_owned(), "--url"),
    ];
    for (call, cause) in calls {
        desk.run(&format!("extract --out out.csv {call}")).refused_for(cause);
        assert_eq!(desk.read("out.csv"), "earlier");
    }
    desk.extract(&server, "a.txt --out absent/out.csv").refused_for("folder does not exist");
    desk.extract(&server, "a.txt --out out.xlsx").refused_for(".csv");
    assert_eq!(server.take_calls().len(), 0);
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 5);
}

#[test]
fn a_dry_run_needs_no_key_and_writes_nothing() {
    let desk = Desk::new();
    desk.write("a.txt", bill("Acme", 12));
    desk.write("b.txt", bill("Bolt", 13));
    let line = "extract --dry-run --model openai:gpt-5 --work w --out out.csv a.txt b.txt --schema";
    let ran = Ran::of(&mut desk.command(line, &[BILL, "--prompt", "Read this bill."])).ended(0);
    for part in ["Read this bill.", "Acme", "seller", "2 documents have about"] {
        assert!(ran.stdout.contains(part), "{ran:?}");
    }
    assert!(
        !ran.stdout.contains("Bolt") && !desk.path("w").exists() && !desk.path("out.csv").exists()
    );
}

#[test]
fn a_key_goes_to_another_server_only_if_asked_and_is_never_shown() {
    const KEY: &str = "sk-test-0123456789abcdef";
    let server = Server::answering(|call| fails(401, &format!("wrong key in {}", call.headers)));
    for (model, variable) in [
        ("m", "OPENAI_API_KEY"),
        ("openai:m", "OPENAI_API_KEY"),
        ("anthropic:m", "ANTHROPIC_API_KEY"),
        ("gemini:m", "GEMINI_API_KEY"),
    ] {
        for asking in [String::new(), format!("--key-env {variable}")] {
            let desk = Desk::new();
            desk.write("a.txt", bill("Acme", 12));
            let line = format!(
                "extract --schema a --work w --url {} --model {model} {asking} a.txt",
                server.url
            );
            let ran = Ran::of(desk.command(&line, &[]).env(variable, KEY)).ended(3);
            assert_eq!(server.take_calls()[0].headers.contains(KEY), !asking.is_empty());
            assert!(ran.stdout.contains("wrong key"), "{ran:?}");
            assert!(![ran.stdout, ran.stderr, desk.read("w/log.jsonl")].concat().contains(KEY));
        }
    }
}

#[test]
fn a_provider_that_fails_leaves_the_last_results_alone() {
    let desk = Desk::new();
    desk.write("out.csv", "earlier");
    desk.write("rows.csv", format!("text\n{}", "Seller: Acme\n".repeat(150)));
    let server = Server::answering(|_| fails(401, "wrong key"));
    let ran = desk.extract(&server, "rows.csv --column text --out out.csv").ended(3);
    assert!(ran.stderr.contains("wrong key") && ran.stderr.lines().count() < 12, "{ran:?}");
    assert_eq!(desk.read("out.csv"), "earlier");
    assert_eq!(desk.extract(&server, "rows.csv --column text").ended(3).lines().len(), 150);
}

#[test]
fn an_opinion_that_differs_is_a_doubt_and_has_its_own_price() {
    let server = Server::answering(|call| match call.json()["model"].as_str() {
        Some("llama3:8b") => says(r#"{"seller": "Acme", "total": 20}"#),
        _ => read_bill(call),
    });
    let desk = Desk::new();
    desk.write("a.txt", bill("Acme", 12));
    let ran = desk
        .extract(&server, "a.txt --opinion llama3:8b --price 1000,1000 --price llama3:8b=500,500");
    assert_eq!(ran.each("/doubts/0/others/0/value"), json!([20]));
    assert!(ran.stderr.contains("2000 tokens for 1.5000"), "{ran:?}");
}

#[test]
fn a_long_document_is_read_in_pieces_and_tables() {
    let server = Server::answering(|call| {
        let prompt = call.prompt();
        let names = prompt.lines().filter_map(|line| line.strip_prefix("Guest: "));
        says(
            &json!(["name"].into_iter().chain(names).map(|cell| [cell]).collect::<Vec<_>>())
                .to_string(),
        )
    });
    let desk = Desk::new();
    desk.write("a.txt", (100..300).map(|n| format!("Guest: Person{n}\n")).collect::<String>());
    let line = format!(
        "extract --schema-multi name --url {} --model m --tables --piece-size 1500 a.txt",
        server.url
    );
    let guests: Vec<_> = (100..300).map(|n| json!({"name": format!("Person{n}")})).collect();
    assert_eq!(desk.run(&line).ended(0).each("/value"), json!([guests]));
    assert!(server.take_calls().len() >= 3);
}

#[test]
fn a_notation_settles_a_date() {
    let (desk, server) = (Desk::new(), Server::answering(|_| says(r#"{"due": "2024-06-05"}"#)));
    desk.write("a.txt", "Due 05/06/2024");
    let line = format!("extract --schema due --url {} --model m a.txt", server.url);
    assert_eq!(desk.run(&line).each("/doubts/0/reasons"), json!([["two_readings"]]));
    assert_eq!(desk.run(&format!("{line} --notation day-first")).each("/doubts"), json!([[]]));
}

#[test]
fn a_document_that_is_too_long_is_no_failure_of_the_provider() {
    let desk = Desk::new();
    desk.write("a.txt", bill("Acme", 12));
    let error = json!({"error": {"message": "too long", "code": "context_length_exceeded"}});
    let server = Server::answering(move |_| (400, error.to_string()));
    assert!(desk.extract(&server, "a.txt").ended(1).stdout.contains("too long"));
}
