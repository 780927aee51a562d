//! `--batch`, against as much of the providers' batch APIs as it uses.

use crate::support::*;
use serde_json::{Value, json};
use std::sync::Mutex;

/// Answers each request as it is uploaded, and gives the results in reverse.
fn batch_server() -> Server {
    let results = Mutex::new(Vec::new());
    Server::answering(move |call| {
        let mut results = results.lock().unwrap();
        let body = match call.path.as_str() {
            "/v1/files" => {
                results.clear();
                for line in call.body.lines().filter_map(|line| line.parse::<Value>().ok()) {
                    let (_, reply) =
                        read_bill(&Call { body: line["body"].to_string(), ..call.clone() });
                    let response =
                        json!({"status_code": 200, "body": reply.parse::<Value>().unwrap()});
                    results.insert(
                        0,
                        format!(
                            "{}\n",
                            json!({"custom_id": line["custom_id"], "response": response})
                        ),
                    );
                }
                json!({"id": "input"})
            }
            "/v1/files/output/content" => return (200, results.concat()),
            _ => json!({"id": "batch", "status": "completed", "output_file_id": "output"}),
        };
        (200, body.to_string())
    })
}

#[test]
fn batches_give_the_same_results_and_can_be_reviewed() {
    let (desk, server) = (Desk::new(), batch_server());
    desk.write("in/a.txt", bill("Smudge", 1));
    desk.write("in/b.txt", bill("Bolt", 2));
    let line = format!(
        "extract in --work w --batch --poll 1 --url {} --model openai:gpt-5 --schema",
        server.url
    );
    let extract = || Ran::of(&mut desk.command(&line, &[BILL])).ended(0);
    let first = extract();
    assert_eq!(first.stdout, desk.extract(&Server::of_bills(), "in").stdout);
    assert!(server.take_calls().iter().any(|call| call.path == "/v1/batches"));

    assert_eq!(extract().stdout, first.stdout);
    assert_eq!(server.take_calls().len(), 0);
    desk.run("review w").ended(0);
    assert!(desk.read("w/review.html").contains("Sludge"));

    desk.write("in/b.txt", bill("Bolt", 20));
    assert_eq!(extract().each("/value/total"), json!([1, 20]));

    server.take_calls();
    std::fs::rename(desk.path("in/a.txt"), desk.path("in/c.txt")).unwrap();
    assert_eq!(extract().each("/value/total"), json!([20, 1]));
    assert_eq!(server.take_calls().len(), 0);
}

#[test]
fn a_batch_whose_id_was_lost_is_assigned_and_not_sent_again() {
    let custom_id = Mutex::new(Value::Null);
    let server = Server::answering(move |call| {
        let mut custom_id = custom_id.lock().unwrap();
        let batch = json!({
            "id": "lost",
            "created_at": "2999-01-01T00:00:00Z",
            "processing_status": "ended",
            "request_counts": {"succeeded": 1},
        });
        let body = match call.path.as_str() {
            "/v1/messages/batches" => {
                *custom_id = call.json()["requests"][0]["custom_id"].clone();
                return fails(504, "no answer");
            }
            "/v1/messages/batches/lost" => batch,
            "/v1/messages/batches/lost/results" => {
                let text = json!({"type": "text", "text": r#"{"seller": "Acme", "total": 1}"#});
                let message = json!({"content": [text], "stop_reason": "end_turn"});
                json!({"custom_id": *custom_id, "result": {"type": "succeeded", "message": message}})
            }
            _ => json!({"data": [batch]}),
        };
        (200, format!("{body}\n"))
    });
    let desk = Desk::new();
    desk.write("a.txt", bill("Acme", 1));
    let line =
        format!("extract a.txt --work w --batch --poll 1 --url {} --model anthropic:m", server.url);
    let extract =
        |more: &str| Ran::of(&mut desk.command(&format!("{line} {more} --schema"), &[BILL]));
    let asked = extract("").ended(3).stderr;
    let (_, advice) = asked.split_once("--assign ").unwrap();
    let (name, _) = advice.split_once("=ID").unwrap();

    extract("--assign other=lost").refused_for("other");
    assert_eq!(extract(&format!("--assign {name}=lost")).ended(0).each("/value/total"), json!([1]));
    let calls = server.take_calls();
    assert_eq!(calls.iter().filter(|call| call.path == "/v1/messages/batches").count(), 1);
}
