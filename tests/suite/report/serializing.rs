//! What a web handler sends of a run.

use futures_util::{FutureExt, StreamExt, stream};
use llm_json_core::model::ModelError;
use llm_json_core::{Extractor, Issue, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Bill {
    shop: String,
    total: u32,
}

const REPLY: &str = r#"<think>SECRET thought</think>{"shop": "Okafor", "total": 720}"#;
const NO_TOTAL: &str = r#"<think>SECRET thought</think>{"shop": "Okafor", "total": null}"#;

fn task() -> Task {
    Task::new("SECRET task").with_source("Okafor\nSECRET line")
}

fn extractor() -> Extractor<Bill> {
    Extractor::new().system("SECRET system prompt")
}

fn public(result: impl Serialize) -> Value {
    let json = json!(result);
    assert!(!json.to_string().contains("SECRET"), "{json}");
    json
}

#[test]
fn a_value_is_sent_with_its_doubts_warnings_and_evidence() {
    let extractor = extractor().check(|_| Some(Issue::warning("shop", "a new shop")));
    let mut json = public(extractor.run(task(), |_| REPLY).unwrap());
    assert_eq!(json["warnings"].take()[0]["message"], "a new shop");
    let expected = json!({
        "value": {"shop": "Okafor", "total": 720},
        "status": "repaired",
        "fallback_cause": null,
        "doubts": [
            {"path": "total", "reasons": ["not_in_source"], "messages": ["it is not in the source"]},
        ],
        "warnings": null,
        "evidence": {"shop": [{"range": {"start": 0, "end": 6}, "line": 1, "column": 1}]},
    });
    assert_eq!(json, expected);
}

#[test]
fn an_error_is_sent_with_what_is_absent() {
    let json = public(extractor().run(task(), |_| NO_TOTAL).unwrap_err());
    assert_eq!(json["kind"], "absent");
    assert_eq!(
        json["absence"],
        json!({"paths": ["total"], "rest": {"shop": "Okafor", "total": null}})
    );
}

#[test]
fn a_servers_words_are_in_no_error_and_no_doubt() {
    let model = |request: &Request| match request.model() {
        Some("up") => Ok(REPLY),
        _ => Err(ModelError::permanent("SECRET host refused the key")),
    };
    let json = public(extractor().run(task(), model).unwrap_err());
    assert_eq!(json, json!({"kind": "model", "message": "the model call failed", "absence": null}));

    let done = extractor().model("up").second_opinions(["down"]).run(task(), model).unwrap();
    assert!(public(&done)["doubts"].to_string().contains("no_opinion"));
    assert!(done.attempts[1].error.as_ref().unwrap().to_string().contains("SECRET"));
}

#[test]
fn the_last_update_is_the_whole_result() {
    let last = |reply: &'static str| {
        let updates = extractor().updates(task(), move |_| stream::iter([reply]));
        public(updates.collect::<Vec<_>>().now_or_never().unwrap().pop())
    };
    let (value, error) = (last(REPLY), last(NO_TOTAL));
    assert_eq!([&value["event"], &value["doubts"][0]["path"]], ["value", "total"]);
    assert_eq!([&error["event"], &error["absence"]["paths"][0]], ["error", "total"]);
}
