//! Second opinions, token probabilities, and the doubts that they raise.

use crate::support::schema;
use llm_json_core::doubt::Reason;
use llm_json_core::model::{ModelError, Usage};
use llm_json_core::run::{ErrorKind, Step};
use llm_json_core::streaming::Event;
use llm_json_core::testing::ManualClock;
use llm_json_core::{
    Cited, Extraction, Extractor, Issue, LlmOutput, Reply, Request, Rung, Status, Task,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::Cell;

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Bill {
    seller: String,
    total: f64,
    lines: Vec<Line>,
    paid: Option<Cited<bool>>,
}

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Line {
    item: String,
    qty: u8,
}

const TEXT: &str = "ACME Ltd.\nbolt 4\nnut 7\nwasher 9\nTotal 1.250,50\nPaid by card, with thanks.";

fn bill(seller: &str, total: f64, lines: &[(&str, u8)]) -> Value {
    let lines: Vec<Value> =
        lines.iter().map(|(item, qty)| json!({"item": item, "qty": qty})).collect();
    json!({"seller": seller, "total": total, "lines": lines})
}

const LINES: [(&str, u8); 3] = [("bolt", 4), ("nut", 7), ("washer", 9)];

fn task() -> Task {
    Task::new("Read the bill.").with_source(TEXT)
}

fn doubts<T>(done: &Extraction<T>) -> Vec<(&str, &[Reason])> {
    done.doubts().iter().map(|doubt| (doubt.path(), doubt.reasons())).collect()
}

fn with_opinion(first: &Value, second: &Value) -> Extraction<Bill> {
    let model =
        |request: &Request| if request.model() == Some("a") { first } else { second }.to_string();
    Extractor::new().model("a").second_opinions(["b"]).run(task(), model).unwrap()
}

#[test]
fn opinions_are_compared_as_the_source_is_matched() {
    let (mut first, mut second) =
        (bill("ACME Ltd.", 1250.5, &LINES), bill("Acme Ltd", 1250.50, &LINES));
    first["paid"] = json!({"quote": "Paid by card", "value": true});
    second["paid"] = json!({"quote": "with thanks", "value": true});
    let done = with_opinion(&first, &second);
    assert_eq!(
        (doubts(&done), done.status, done.attempts[1].opinion),
        (vec![], Status::Clean, Some(0))
    );
    assert_eq!(done.attempts[0].prompt, done.attempts[1].prompt);
}

#[test]
fn a_path_has_one_doubt_with_all_its_reasons_and_the_value_stays() {
    let done = with_opinion(&bill("ACME Ltd.", 1260.5, &LINES), &bill("ACME Ltd.", 1250.5, &LINES));
    assert_eq!(doubts(&done), [("total", &[Reason::NotInSource, Reason::OpinionDiffers][..])]);
    let other = &done.doubts()[0].others()[0];
    assert_eq!(
        (done.value.total, other.from.as_str(), &other.value),
        (1260.5, "b", &json!(1250.5))
    );
}

#[test]
fn one_missing_row_is_one_doubt() {
    let (all, fewer) = (bill("ACME", 1250.5, &LINES), bill("ACME", 1250.5, &LINES[1..]));
    assert_eq!(doubts(&with_opinion(&all, &fewer)), [("lines[0]", &[Reason::OpinionDiffers][..])]);
    let done = with_opinion(&fewer, &all);
    assert_eq!(doubts(&done), [("lines", &[Reason::OpinionDiffers, Reason::RowsLeftOut][..])]);
    assert!(done.doubts()[0].others()[0].is_item);
}

#[test]
fn opinions_differ_where_their_type_tells_them_apart() {
    let (number, any) = (json!({"type": "integer"}), json!({}));
    let list = |item: &Value| json!({"type": "array", "items": item});
    let set = json!({"type": "array", "items": number, "uniqueItems": true});
    let pair = json!({"type": "array", "items": number, "minItems": 2, "maxItems": 2});
    let row = json!({"type": "object", "properties": {"a": number, "b": number, "c": list(&number), "quote": number}});
    for (ty, first, second, paths) in [
        (list(&number), "[1, 2]", "[2, 1]", &[][..]),
        (pair, "[1, 2]", "[2, 1]", &["[0]", "[1]"]),
        (list(&list(&number)), "[[1, 2], [3]]", "[[2, 1], [3]]", &["[0][0]", "[0][1]"]),
        (list(&list(&number)), "[[1, 2, 3]]", "[[2, 3]]", &["[0][0]"]),
        (list(&list(&number)), "[[1]]", "[[1], []]", &[""]),
        (list(&set), "[[1, 2, 3], [4]]", "[[4], [3, 2, 1]]", &[]),
        (list(&any), "[0, 1]", r#"[null, 1]"#, &["[0]"]),
        (row.clone(), r#"{"a": 1}"#, r#"{"a": 1, "c": []}"#, &[]),
        (row.clone(), r#"{"a": 1}"#, r#"{"a": 1, "b": 2}"#, &["b"]),
        (row.clone(), r#"{"quote": 1}"#, r#"{"quote": 2}"#, &["quote"]),
        (
            list(&row),
            r#"[{"a": 1, "b": 2}, {"a": 3, "b": 4}]"#,
            r#"[{"a": 3, "b": 5}]"#,
            &["[0]", "[1].b"],
        ),
    ] {
        let model = |request: &Request| if request.opinion().is_none() { first } else { second };
        let extractor = Extractor::from_schema(schema(&ty)).second_opinions(["b"]);
        let done = extractor.run("task", model).unwrap();
        let found = Vec::from_iter(done.doubts().iter().map(|doubt| doubt.path()));
        assert_eq!(found, paths, "{first} and {second}");
    }
    let (mut first, mut second) = (bill("ACME", 1250.5, &LINES), bill("ACME", 1250.5, &LINES));
    first["paid"] = json!({"quote": "Paid by card", "value": true});
    second["paid"] = json!({"quote": "Paid by card", "value": false});
    assert_eq!(
        doubts(&with_opinion(&first, &second)),
        [("paid.value", &[Reason::OpinionDiffers][..])]
    );
}

#[test]
fn an_opinion_that_cannot_be_had_is_never_an_agreement() {
    let extractor = Extractor::<Vec<u8>>::new()
        .model("a")
        .second_opinions(["b"])
        .clock(&ManualClock::default());
    let unconfirmed = [("[0]", &[Reason::NoOpinion][..]), ("[1]", &[Reason::NoOpinion][..])];
    let first = || Ok(Reply::new("[4, 30]").with_usage(Usage::new(90, 9)));
    for second in [
        Err(ModelError::permanent("no key")),
        Err(ModelError::transient("busy")),
        Ok(Reply::new("Who knows?")),
    ] {
        let done = extractor
            .run(
                "Ages?",
                |request| if request.opinion().is_none() { first() } else { second.clone() },
            )
            .unwrap();
        assert_eq!((doubts(&done), done.status), (unconfirmed.to_vec(), Status::Clean));
        assert!(done.attempts.len() <= extractor.max_calls());
    }
    let done = extractor.clone().token_budget(100).run("Ages?", |_| first()).unwrap();
    assert_eq!((doubts(&done), done.attempts.len()), (unconfirmed.to_vec(), 1));

    let mut run = extractor.start("Ages?");
    assert!(matches!(run.step(), Step::Call(_)));
    run.take("[4, 30]");
    assert_eq!(doubts(&run.finish().unwrap()), unconfirmed);
}

#[test]
fn no_opinion_is_paid_for_unless_there_is_a_value() {
    let extractor = Extractor::<u8>::new().second_opinions([Rung::default(), Rung::default()]);
    assert_eq!(extractor.max_calls(), 15);
    let error = extractor.run("A byte?", |_| "300").unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Exhausted, 3));
}

#[test]
fn samples_of_one_model_have_fingerprints_of_their_own() {
    let mut seen = std::collections::HashSet::new();
    let model = |request: &Request| if seen.insert(request.fingerprint()) { "7" } else { "8" };
    let done = Extractor::<u8>::new()
        .model("a")
        .second_opinions(["a", "a"])
        .run("A byte?", model)
        .unwrap();
    assert_eq!((doubts(&done), done.attempts.len()), (vec![], 3));
}

#[tokio::test]
async fn the_async_drivers_ask_side_by_side_and_show_only_the_answer() {
    let (under_way, most) = (Cell::new(0), Cell::new(0));
    let model = async |request: Request| {
        under_way.set(under_way.get() + 1);
        tokio::task::yield_now().await;
        most.set(most.get().max(under_way.replace(under_way.get() - 1)));
        if request.opinion() == Some(2) { "[5]" } else { "[4]" }
    };
    let extractor = Extractor::<Vec<u8>>::new().second_opinions(["b", "c", "d"]);
    let done = extractor.run_async("Ages?", &model).await.unwrap();
    assert_eq!((most.take(), done.doubts()[0].others()[0].from.as_str()), (3, "d"));

    let mut events = Vec::new();
    let stream = |request| futures_util::stream::once(model(request));
    let done =
        extractor.run_stream_async("Ages?", stream, |event, _| events.push(event)).await.unwrap();
    assert_eq!((most.take(), done.doubts().len()), (3, 1));
    assert_eq!(
        events.iter().filter(|event| matches!(event, Event::Item(_) | Event::Restart)).count(),
        1
    );
}

#[test]
fn a_check_can_raise_a_doubt() {
    let extractor = Extractor::<Vec<u8>>::new()
        .check(|_| [Issue::doubt("[0]", "very old"), Issue::warning("", "few")]);
    let done = extractor.run("Ages?", |_| "[122]").unwrap();
    assert_eq!(
        (doubts(&done), done.warnings().len(), done.status),
        (vec![("[0]", &[Reason::Check][..])], 1, Status::Clean)
    );
}

/// A reply of these tokens, in which those that start with `?` are improbable.
fn spelt(tokens: &[&str]) -> Reply {
    let weighed = tokens
        .iter()
        .map(|token| token.strip_prefix('?').map_or((*token, -0.01), |token| (token, -2.0)));
    Reply::new(weighed.clone().map(|token| token.0).collect::<String>()).with_tokens(weighed)
}

#[test]
fn probabilities_follow_each_value_through_repair_and_merging() {
    let replies = [
        spelt(&["?Sure", ": ", "['", "?4", "', ", "?300", ", 9", ", 1", "?2", "?,", "]"]),
        spelt(&["{\"", "?part_1", "\": ", "30", "}"]),
    ];
    let extractor = Extractor::<Vec<u8>>::new().targeted_retries(true).doubt_below(0.5);
    let done = extractor.run("Ages? 4, 30, 9, 12", |request| {
        assert!(request.wants_probabilities());
        replies[request.attempt() - 1].clone()
    });
    let (done, improbable) = (done.unwrap(), &[Reason::Improbable][..]);
    assert_eq!(
        (&done.value[..], doubts(&done)),
        (&[4, 30, 9, 12][..], vec![("[0]", improbable), ("[3]", improbable)])
    );
    assert_eq!(
        Extractor::<u8>::new().doubt_below(50.0).run("A byte?", |_| "7").unwrap_err().kind(),
        ErrorKind::Setup
    );
}

fn read_rows(text: &str, rows: &[(&str, u8)]) -> Extraction<Vec<Line>> {
    let reply = bill("", 0.0, rows)["lines"].to_string();
    Extractor::new().run(Task::new("List them.").with_source(text), |_| reply.clone()).unwrap()
}

#[test]
fn a_row_that_is_given_more_often_than_the_source_has_it_is_in_doubt() {
    let rows = [("bolt", 2), ("nut", 2), ("bolt", 2)];
    assert_eq!(doubts(&read_rows("bolt 2\nnut 2\nbolt 2", &rows)), []);
    assert_eq!(
        doubts(&read_rows("bolt 2", &[("bolt", 2); 2])),
        [("[1].item", &[Reason::NotInSource][..])]
    );
}

#[test]
fn a_number_has_the_place_in_its_own_row_where_it_stands_alone() {
    let start =
        |done: &Extraction<Vec<Line>>, path| done.evidence(path).unwrap().spans()[0].range.start;
    assert_eq!(start(&read_rows("Nut M2   2", &[("Nut M2", 2)]), "[0].qty"), 9);
    assert_eq!(
        start(&read_rows("bolt 2 5.00\npin 2 2.00", &[("bolt", 2), ("pin", 2)]), "[1].qty"),
        16
    );
    assert_eq!(
        start(&read_rows("2 bolts and 2 pins, in 2 days", &[("bolts", 2), ("pins", 2)]), "[1].qty"),
        12
    );
}

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Note {
    #[llm(sourced)]
    total: f64,
    #[llm(sourced = false)]
    summary: Option<String>,
    place: Option<(u8, u8)>,
    paid: Option<Cited<bool>>,
}

#[test]
fn a_value_that_replaces_one_that_was_not_there_is_in_doubt_unless_it_respells_it() {
    for (second, count) in [(1250.5, 0), (9.0, 1)] {
        let model = |request: &Request| {
            json!({"total": if request.attempt() == 1 { 1260.5 } else { second }}).to_string()
        };
        assert_eq!(Extractor::<Note>::new().run(task(), model).unwrap().doubts().len(), count);
    }
}

#[test]
fn the_places_of_a_tuple_count_and_the_wording_of_a_summary_does_not() {
    let replies = [
        json!({"total": 9, "summary": "A bill for small parts.", "place": [4, 7]}),
        json!({"total": 9, "summary": "Some bolts and nuts were bought.", "place": [7, 4]}),
    ];
    let model = |request: &Request| replies[usize::from(request.opinion().is_some())].to_string();
    let done = Extractor::<Note>::new().second_opinions(["b"]).run(task(), model).unwrap();
    assert_eq!(
        done.doubts().iter().map(|doubt| doubt.path()).collect::<Vec<_>>(),
        ["place[0]", "place[1]"]
    );
}

#[test]
fn a_quote_needs_words() {
    let run = |quote| {
        Extractor::<Note>::new().run(task(), |_| {
            json!({"total": 9, "paid": {"quote": quote, "value": true}}).to_string()
        })
    };
    assert!(run(".").is_err());
    assert!(run("Paid by card").unwrap().evidence("paid.value").is_some());
}
