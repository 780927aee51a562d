//! Sourced fields and evidence, through the loop.

#![allow(dead_code)] // Some fields are there only to be described.

mod context;
mod matches;
mod readings;
mod saved;
mod spans;

use crate::support::{decoder, issues, schema};
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use llm_json_core::model::ModelError;
use llm_json_core::prompts::{Dialect, Wording};
use llm_json_core::read::{Code, Layer};
use llm_json_core::run::ErrorKind;
use llm_json_core::source::{Evidence, Source};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Cited, ExtractError, Extraction, Extractor, LlmOutput, Schema, Task};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced, example = "Globex Inc")]
    seller: String,
    #[llm(sourced)]
    total: Decimal,
    #[llm(sourced)]
    due: Option<NaiveDate>,
    paid: Cited<bool>,
    clerk: Option<String>,
    #[llm(sourced = false)]
    summary: String,
}

const TEXT: &str =
    "MÜLLER & Söhne\r\nSubtotal 1.000,00\r\nTotal 1.250,50 €\r\nThis bill has not been paid.\r\n";

/// A right answer, but for `changes`.
fn answer(changes: Value) -> String {
    let mut bill = json!({
        "seller": "Müller & Söhne", "total": 1250.5, "due": null, "clerk": null, "summary": "An open bill.",
        "paid": {"quote": "has not been paid", "value": false},
    });
    changes.as_object().unwrap().iter().for_each(|(key, value)| bill[key] = value.clone());
    bill.to_string()
}

fn run<T: LlmOutput>(
    task: Task,
    model: &ScriptedModel,
) -> Result<Extraction<T>, ExtractError<ModelError>> {
    Extractor::new().run(task, |request| model.reply(request))
}

fn read(replies: &[String]) -> (Result<Extraction<Bill>, ExtractError<ModelError>>, ScriptedModel) {
    let model = ScriptedModel::new(replies.iter().map(String::as_str));
    (run(Task::new("Read this bill.").with_source(TEXT), &model), model)
}

fn found<'a>(text: &'a str, evidence: Option<&Evidence>) -> Vec<&'a str> {
    evidence.into_iter().flat_map(Evidence::spans).map(|span| &text[span.range.clone()]).collect()
}

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

#[test]
fn a_faithful_answer_has_evidence_and_costs_one_call() {
    let (done, model) = read(&[answer(json!({}))]);
    let done = done.unwrap();
    model.assert_prompt_contains(1, TEXT.trim_end());
    assert_eq!(found(TEXT, done.evidence("seller")), ["MÜLLER & Söhne"]);
    assert_eq!(found(TEXT, done.evidence("paid")), ["has not been paid"]);
    let total = &done.evidence("total").unwrap().spans()[0];
    assert_eq!((&TEXT[total.range.clone()], total.line, total.column), ("1.250,50", 3, 7));
    assert_eq!((done.value.total, done.value.paid.value), (Decimal::new(12505, 1), false));
    assert!(done.evidence("summary").is_none() && done.doubts().is_empty());
}

#[test]
fn each_misreading_is_a_fault_at_its_own_path() {
    for (changes, path) in [
        (json!({"total": 1260.5}), "total"),
        (json!({"total": 250.5}), "total"),
        (json!({"total": -1250.5}), "total"),
        (json!({"seller": "Globex Inc"}), "seller"),
        (json!({"seller": ""}), "seller"),
        (json!({"due": "2025-04-03"}), "due"),
        (json!({"paid": {"quote": "This bill has been paid.", "value": false}}), "paid.quote"),
    ] {
        let (done, _) = read(&[answer(changes), answer(json!({}))]);
        let done = done.unwrap_or_else(|error| panic!("{path}: {error}"));
        let asked: Vec<_> = done.attempts[0]
            .issues
            .iter()
            .map(|issue| (issue.path(), issue.code(), issue.layer()))
            .collect();
        assert_eq!(asked, [(path, Code::NotInSource, Layer::Semantic)]);
        assert_eq!((done.value.seller.as_str(), done.value.due), ("Müller & Söhne", None));
    }
}

#[test]
fn only_the_misread_value_is_asked_for_and_it_may_become_null() {
    let summary = String::from_iter((0..50).map(|line| format!("Open bill {line}. ")));
    let first = answer(json!({"due": "2025-04-03", "summary": summary}));
    let (done, model) = read(&[first, r#"{"due": null}"#.to_owned()]);
    let done = done.unwrap();
    model.assert_prompt_contains(2, "write null for it");
    assert_eq!((done.value.due, &done.value.summary), (None, &summary));
    assert_eq!(found(TEXT, done.evidence("total")), ["1.250,50"]);
}

#[test]
fn a_model_that_insists_fails_the_run() {
    let error = read(&vec![answer(json!({"total": 1260.5})); 9]).0.unwrap_err();
    assert_eq!(issues(error.rejection().unwrap()), [("total", Code::NotInSource)]);
}

#[test]
fn a_retry_that_mends_one_value_and_invents_another_is_not_accepted() {
    let swapped = answer(json!({"seller": "Globex Inc"}));
    let (done, model) = read(&[answer(json!({"total": 1260.5})), swapped, answer(json!({}))]);
    assert_eq!(done.unwrap().value.seller, "Müller & Söhne");
    model.assert_calls(3);
}

#[test]
fn a_missing_value_that_is_not_sourced_is_only_a_doubt() {
    let done = read(&[answer(json!({"clerk": "Ann"}))]).0.unwrap();
    assert_eq!((doubted(&done), done.value.clerk.as_deref()), (vec!["clerk"], Some("Ann")));
}

#[test]
fn nothing_passes_with_no_source_or_with_one_that_is_too_large() {
    let model = ScriptedModel::new([answer(json!({}))]);
    let huge = Task::new("Read.").with_source("a".repeat(Source::MAX_BYTES + 1));
    for (task, cause) in [(Task::new("Read."), "source"), (huge, "32 MiB")] {
        let error = run::<Bill>(task, &model).unwrap_err();
        assert!(error.kind() == ErrorKind::Setup && error.to_string().contains(cause), "{error}");
    }
    model.assert_calls(0);
    assert!(Bill::from_reply(answer(json!({}))).is_err());
    assert!(Bill::decoder().decode_with_sources(answer(json!({})), [TEXT]).is_ok());
}

#[test]
fn a_span_names_its_source_and_a_scan_can_be_kept_out_of_the_prompt() {
    let model = ScriptedModel::new([r#"["tea", "milk"]"#]);
    let task = Task::new("List.")
        .with_source(Source::new("Tea").named("order"))
        .with_source(Source::new("\nMilk").named("scan").out_of_prompt());
    let done = run::<Vec<String>>(task, &model).unwrap();
    let places = ["[0]", "[1]"]
        .map(|path| &done.evidence(path).unwrap().spans()[0])
        .map(|span| (span.source.as_str(), span.line));
    assert_eq!(places, [("order", 1), ("scan", 2)]);
    let prompt = model.requests()[0].prompt().to_owned();
    assert!(prompt.contains("Tea") && !prompt.contains("Milk"), "{prompt}");
}

#[test]
fn equal_items_take_their_places_in_turn() {
    #[derive(Deserialize, LlmOutput)]
    struct Order {
        #[llm(sourced)]
        items: Vec<String>,
    }
    let read = Order::decoder()
        .decode_with_sources(r#"{"items": ["tea", "bun", "tea"]}"#, ["tea\nbun\ntea"])
        .unwrap();
    let lines = (0..read.value.items.len())
        .map(|index| read.evidence(&format!("items[{index}]")).unwrap().spans()[0].line);
    assert_eq!(lines.collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn the_rule_holds_wherever_its_type_sits() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Name(#[llm(sourced)] String);

    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Event {
        Call {
            #[llm(sourced)]
            at: NaiveTime,
        },
    }

    #[derive(Debug, Deserialize, LlmOutput)]
    struct Stamp {
        #[llm(sourced)]
        sent: DateTime<Utc>,
    }

    #[derive(Debug, Deserialize, LlmOutput)]
    struct Log {
        pair: (Name, String),
        by_role: std::collections::BTreeMap<String, Option<Name>>,
        #[llm(each(sourced))]
        counts: Vec<u8>,
        events: Vec<Event>,
        #[serde(flatten)]
        stamp: Stamp,
    }

    let reply = r#"{"pair": ["Ann", "x"], "by_role": {"host": "Bo"}, "counts": [3],
        "events": [{"kind": "Call", "at": "14:30:00"}], "sent": "2025-04-03T08:00:00Z"}"#;
    let text = "Ann rang Bo three times at 2:30 pm.\nSent 3 April 2025, 10:00 +02:00";
    assert_eq!(
        Log::decoder()
            .decode_with_sources(reply, [text])
            .unwrap()
            .evidence("sent")
            .unwrap()
            .spans()[0]
            .line,
        2
    );
    let rejection = Log::decoder().decode_with_sources(reply, ["nothing"]).unwrap_err();
    let paths: Vec<&str> = rejection.issues().iter().map(|issue| issue.path()).collect();
    assert_eq!(paths, ["pair[0]", "by_role.host", "counts[0]", "events[0].at", "sent"]);
}

#[test]
fn a_run_time_mark_counts_wherever_it_stands() {
    let text = json!({"type": "string", "x-llm-sourced": true});
    for (property, value) in [
        (text.clone(), json!("tea")),
        (json!({"x-llm-sourced": true}), json!({"any": ["tea"]})),
        (json!({"type": ["string", "null"], "x-llm-sourced": true}), json!("tea")),
        (json!({"anyOf": [text, {"type": "null"}]}), json!("tea")),
        (json!({"anyOf": [text, {"type": "integer"}]}), json!("tea")),
        (json!({"items": text}), json!(["tea"])),
        (json!({"$ref": "#/$defs/text"}), json!("tea")),
        (json!({"enum": ["tea", "milk"], "x-llm-sourced": true}), json!("tea")),
    ] {
        let json_schema = json!({"properties": {"a": property}, "$defs": {"text": text}});
        let lenient = Schema::lenient(&json_schema.to_string()).unwrap();
        for decoder in
            [decoder(json_schema.clone()), llm_json_core::read::Decoder::from_schema(lenient)]
        {
            let reply = json!({"a": value}).to_string();
            assert!(decoder.decode_with_sources(&reply, ["Tea"]).is_ok(), "{json_schema}");
            assert!(decoder.decode_with_sources(&reply, ["Milk"]).is_err(), "{json_schema}");
            assert!(decoder.decode(&reply).is_err(), "{json_schema}");
        }
    }
}

#[test]
fn a_run_time_mark_that_cannot_work_is_an_error() {
    for (json_schema, cause) in [
        (json!({"type": ["boolean", "null"], "x-llm-sourced": true}), "a boolean cannot be found"),
        (json!({"type": "string", "x-llm-sourced": "yes"}), "expected true or false"),
    ] {
        assert!(Schema::from_json_schema(&json_schema).unwrap_err().to_string().contains(cause));
        assert!(Schema::lenient(&json_schema.to_string()).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn the_rule_is_said_in_words_and_is_no_keyword_of_a_providers_schema() {
    let texts = [Wording::Compact, Wording::TypeScript, Wording::JsonSchema]
        .map(|wording| Bill::schema().text(wording));
    let lowered = Bill::schema().lower(Dialect::OpenAi).unwrap().to_string();
    for text in texts.iter().chain([&lowered]) {
        assert_eq!(text.matches("as stated in the source").count(), 4, "{text}");
        assert!(
            !text.contains("x-llm") && text.find("\"quote\"") < text.find("\"value\""),
            "{text}"
        );
    }
    assert!(
        !schema(&json!({"type": "string", "x-llm-sourced": false}))
            .text(Wording::Compact)
            .contains("source")
    );
}

#[test]
fn a_description_replaces_the_doc_comment() {
    /// Mirrors the table `orders`.
    #[derive(Deserialize, LlmOutput)]
    #[llm(description = "A customer's order.")]
    struct Order {
        /// See the migration.
        #[llm(description = "")]
        state: State,
    }

    #[derive(Deserialize, LlmOutput)]
    enum State {
        /// Do not rename.
        #[llm(description = "Not yet sent.")]
        Open,
        Sent,
    }

    let text = Order::schema().text(Wording::Compact);
    assert!(text.contains("A customer's order.") && text.contains("Not yet sent."), "{text}");
    assert!(["Mirrors", "migration", "rename"].iter().all(|word| !text.contains(word)), "{text}");
}

#[test]
fn long_keys_with_the_same_start_have_paths_of_their_own() {
    let start = "k".repeat(70);
    let reply = format!(r#"{{"{start}a": 7, "{start}b": 8, "{start}c": 9}}"#);
    let task = Task::new("List the counts.").with_source("7 and 8");
    let done =
        Extractor::<std::collections::BTreeMap<String, u8>>::new().run(task, |_| &*reply).unwrap();
    assert_eq!(done.all_evidence().count(), 2);
    let [doubt] = done.doubts() else { panic!("{:?}", done.doubts()) };
    assert!(done.evidence(doubt.path()).is_none());
}

#[test]
fn sources_are_told_apart_with_no_model_as_they_are_in_a_run() {
    let decoder = Vec::<u8>::decoder();
    let read = decoder.decode_with_sources("[7, 8]", ["7", "8"]).unwrap();
    assert_eq!(&*read.evidence("[1]").unwrap().spans()[0].source, "2");
    let twins = ["7", "8"].map(|text| Source::new(text).named("a"));
    let rejection = decoder.decode_with_sources("[7, 8]", twins).unwrap_err();
    assert!(rejection.issues()[0].message().contains(r#"two sources are named "a""#));
}
