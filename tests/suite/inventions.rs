//! A retry mends what the task gives, and puts in nothing that it does not.

mod disguises;
mod drivers;
mod lead_in;
mod property;
mod questions;

use llm_json_core::doubt::Reason;
use llm_json_core::model::{Attachment, Message, ModelError};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, Issue, LlmOutput, Status, Task};
use serde::Deserialize;
use serde_json::json;
use std::fmt::Debug;

#[derive(Clone, Debug, PartialEq, Deserialize, LlmOutput)]
struct Bill {
    seller: String,
    #[llm(max = 100)]
    boxes: u32,
    total: f64,
}

const WITH_TOTAL: &str = "Acme Tools\n3 boxes\nTotal 12.50";
const WITHOUT_TOTAL: &str = "Acme Tools\n3 boxes\nThank you";
const NO_TOTAL: &str = r#"{"seller": "Acme Tools", "boxes": 3, "total": null}"#;

type Run<T> = Result<Extraction<T>, ExtractError<ModelError>>;

/// The document as a source, within the task, and in an earlier turn.
fn placements(text: &str) -> [Task; 3] {
    [
        Task::new("Read this bill.").with_source(text),
        Task::new(format!("Read this bill.\n{text}")),
        Task::new("Read that bill.")
            .with_history([Message::user(text), Message::assistant("Yes?")]),
    ]
}

/// Plays `replies`, which must all be asked for.
#[track_caller]
fn play<T>(extractor: &Extractor<T>, task: impl Into<Task>, replies: &[&str]) -> Run<T> {
    let model = ScriptedModel::new(replies.iter().copied());
    let run = extractor.run(task.into(), |request| model.reply(request));
    model.assert_calls(replies.len());
    run
}

#[track_caller]
fn absent<T: Debug>(run: Run<T>) -> Vec<String> {
    let error = run.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Absent, "{error}");
    error.absence().unwrap().paths().to_vec()
}

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

#[test]
fn a_null_gives_way_only_to_a_value_that_the_task_has_in_a_place_of_its_own() {
    let bills = Extractor::<Bill>::new();
    for task in placements(WITH_TOTAL) {
        let done = play(&bills, task, &[NO_TOTAL, r#"{"total": 12.5}"#]).unwrap();
        assert_eq!((done.value.total, done.status), (12.5, Status::Retried));
        assert_eq!(done.doubts(), []);
    }
    let whole = r#"{"seller": "Acme Tools", "boxes": 3, "total": 100}"#;
    let filler = r#"{"total": "unknown"}"#;
    for second in [r#"{"total": 100}"#, r#"{"total": 3}"#, whole, NO_TOTAL, "null", "{}", filler] {
        for task in placements(WITHOUT_TOTAL) {
            assert_eq!(absent(play(&bills, task, &[NO_TOTAL, second])), ["total"], "{second}");
        }
    }
}

#[test]
fn a_value_under_another_name_does_not_say_that_there_is_none() {
    let bills = Extractor::<Bill>::new();
    let no_key = r#"{"seller": "Acme Tools", "boxes": 3}"#;
    let in_whole = r#"{"seller": "Acme Tools", "boxes": 3, "amount": 12.5}"#;
    let whole = r#"{"seller": "Acme Tools", "boxes": 3, "total": 12.5}"#;
    for first in [NO_TOTAL, no_key] {
        for second in [r#"{"amount": 12.5}"#, in_whole] {
            let [with_source, ..] = placements(WITH_TOTAL);
            let done = play(&bills, with_source, &[first, second, whole]).unwrap();
            assert_eq!(done.value.total, 12.5);

            let [with_source, ..] = placements(WITHOUT_TOTAL);
            assert_eq!(absent(play(&bills, with_source, &[first, second, whole])), ["total"]);
        }
    }
}

#[test]
fn a_null_that_nothing_overrules_is_absent() {
    let no = r#"{"error": "The bill has no total."}"#;
    for last in [no, NO_TOTAL] {
        let run = play(&Extractor::<Bill>::new(), WITHOUT_TOTAL, &[NO_TOTAL, no, last]);
        assert_eq!(absent(run), ["total"], "{last}");
    }
}

#[test]
fn the_error_has_the_rest_of_the_answer_and_says_what_to_do() {
    let replies = [NO_TOTAL, r#"{"total": 100}"#];
    let error = play(&Extractor::<Bill>::new(), WITHOUT_TOTAL, &replies).unwrap_err();
    let rest = json!({"seller": "Acme Tools", "boxes": 3, "total": null});
    assert_eq!(error.absence().unwrap().rest(), &rest);
    let message = error.to_string();
    assert!(message.contains("total; make the field an `Option`"), "{message}");
}

#[test]
fn a_null_is_absent_even_with_no_retry() {
    let once = Extractor::<Bill>::new().max_retries(0);
    assert_eq!(absent(play(&once, WITHOUT_TOTAL, &[NO_TOTAL])), ["total"]);
}

#[test]
fn a_filling_that_cannot_be_sought_is_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Payment {
        is_paid: bool,
    }
    let replies = [r#"{"is_paid": null}"#, r#"{"is_paid": true}"#];
    let done = play(&Extractor::<Payment>::new(), WITH_TOTAL, &replies).unwrap();
    assert!(done.value.is_paid);
    assert_eq!(done.doubts()[0].reasons(), [Reason::NotGiven]);

    let scan = Task::new("Read this bill.").with_attachment(Attachment::bytes("image/png", b"x"));
    let done = play(&Extractor::<Bill>::new(), scan, &[NO_TOTAL, r#"{"total": 9}"#]).unwrap();
    assert_eq!(doubted(&done), ["total"]);
}

#[test]
fn a_missing_key_may_be_a_judgement_only_where_there_is_no_source() {
    let replies = [r#"{"seller": "Acme Tools", "boxes": 3}"#, r#"{"total": 100}"#];
    let [with_source, in_task, _] = placements(WITHOUT_TOTAL);
    assert_eq!(absent(play(&Extractor::<Bill>::new(), with_source, &replies)), ["total"]);
    assert_eq!(doubted(&play(&Extractor::<Bill>::new(), in_task, &replies).unwrap()), ["total"]);
}

#[test]
fn a_letter_is_not_retried_into_a_bill() {
    let letter = || Task::new("Read this bill.").with_source("Dear Ann, see you soon. Bo");
    let no = "This is a letter, not a bill.";
    let bill = r#"{"seller": "Bo", "boxes": 1, "total": 100}"#;
    assert_eq!(absent(play(&Extractor::<Bill>::new(), letter(), &[no, bill])), ["boxes", "total"]);
    assert_eq!(absent(play(&Extractor::<Bill>::new(), letter(), &[no, "null"])), [""]);

    let optional = Extractor::<Option<Bill>>::new();
    assert_eq!(play(&optional, letter(), &[no, "null"]).unwrap().value, None);
    assert_eq!(absent(play(&optional, letter(), &[no, bill])), ["boxes", "total"]);
}

#[test]
fn a_null_may_be_explained() {
    for reply in [
        "null\n\nThis is a letter, not a bill.",
        "null. It has no total.",
        "```json\nnull\n```\nThe text is a letter.",
    ] {
        assert_eq!(Option::<Bill>::from_reply(reply).unwrap().value, None, "{reply}");
    }
    let both = format!("null\n{}", NO_TOTAL.replace("null", "1"));
    assert!(Option::<Bill>::from_reply(&both).map_or(true, |parsed| parsed.value.is_some()));
    assert!(Option::<u8>::from_reply("null\nActually: 43").is_err());
}

#[test]
fn a_number_of_the_task_that_breaks_a_bound_is_not_made_to_fit() {
    let first = r#"{"seller": "Acme Tools", "boxes": 250, "total": 12.5}"#;
    for second in [r#"{"boxes": 100}"#, r#"{"boxes": 25}"#, r#"{"boxes": 250}"#] {
        for task in placements("Acme Tools\n250 boxes\nTotal 12.50") {
            let error = play(&Extractor::<Bill>::new(), task, &[first, second]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Exhausted);
            assert!(error.to_string().contains("the task's own number"), "{error}");
        }
    }
    for task in placements("Acme Tools\nOrder 250\n40 boxes\nTotal 12.50") {
        let done = play(&Extractor::<Bill>::new(), task, &[first, r#"{"boxes": 40}"#]).unwrap();
        assert_eq!((done.value.boxes, done.doubts().len()), (40, 0));
    }
}

#[test]
fn a_value_that_may_only_have_been_made_to_fit_is_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Review {
        #[llm(min = 1, max = 50)]
        score: u32,
    }
    let reviews = Extractor::<Review>::new();
    for (score, is_doubted) in [(50, true), (32, true), (17, false)] {
        let second = json!({ "score": score }).to_string();
        let done = play(&reviews, "Score it: fair.", &[r#"{"score": 320}"#, &second]).unwrap();
        assert_eq!((done.value.score, !done.doubts().is_empty()), (score, is_doubted));
    }
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Invoice {
    lines: Vec<u32>,
    total: u32,
}

const INVOICE: &str = "Nails 10\nScrews 25\nGlue 7\nTotal 42";
const A_LINE_SHORT: &str = r#"{"lines": [10, 25], "total": 42}"#;

fn adding_up(issue: fn(&'static str, &'static str) -> Issue) -> Extractor<Invoice> {
    Extractor::new().check(move |invoice: &Invoice| {
        let is_wrong = invoice.lines.iter().sum::<u32>() != invoice.total;
        is_wrong.then(|| issue("total", "the lines do not add up to it"))
    })
}

#[test]
fn a_true_total_is_not_changed_to_pass_a_check() {
    let fitted = r#"{"lines": [10, 25], "total": 35}"#;
    let right = r#"{"lines": [10, 25, 7], "total": 42}"#;
    for task in placements(INVOICE) {
        let error = play(&adding_up(Issue::new), task.clone(), &[A_LINE_SHORT, fitted, fitted]);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Exhausted);
        let done = play(&adding_up(Issue::new), task, &[A_LINE_SHORT, fitted, right]).unwrap();
        assert_eq!((done.value.lines.len(), done.value.total), (3, 42));
    }
}

#[test]
fn a_query_asks_once_and_then_is_a_doubt() {
    let invoices = adding_up(Issue::query);
    let done = play(&invoices, INVOICE, &[A_LINE_SHORT, A_LINE_SHORT]).unwrap();
    assert!(done.attempts[1].prompt.contains("the lines do not add up to it"));
    assert_eq!(doubted(&done), ["total"]);
    assert_eq!(done.doubts()[0].reasons(), [Reason::Queried]);

    let right = r#"{"lines": [10, 25, 7], "total": 42}"#;
    let done = play(&invoices, INVOICE, &[A_LINE_SHORT, right]).unwrap();
    assert!(done.doubts().iter().all(|doubt| !doubt.reasons().contains(&Reason::Queried)));

    // A query alone never costs the value.
    let done = play(&invoices, INVOICE, &[A_LINE_SHORT, "{", "{"]).unwrap();
    assert_eq!((done.value.total, doubted(&done)), (42, vec!["total"]));
    let done = play(&invoices.max_retries(0), INVOICE, &[A_LINE_SHORT]).unwrap();
    assert_eq!(doubted(&done), ["total"]);
}

#[test]
fn items_that_are_all_at_fault_are_never_all_withdrawn() {
    let thirty = json!(vec![300; 30]).to_string();
    let run = play(&Extractor::<Vec<u8>>::new(), "List the ages.", &[&thirty, "[]", "[]"]);
    assert_eq!(run.unwrap_err().kind(), ErrorKind::Exhausted);
}

#[test]
fn deleting_the_words_for_more_items_does_not_give_them() {
    let names = Extractor::<Vec<String>>::new();
    let (elided, cut) = (r#"["Ann", "Bo", ... and 40 more]"#, r#"["Ann", "Bo"]"#);
    let run = play(&names, "List the guests.", &[elided, cut, cut]);
    assert_eq!(run.unwrap_err().kind(), ErrorKind::Exhausted);
    let done = play(&names, "List the guests.", &[elided, cut, r#"["Ann", "Bo", "Cy"]"#]).unwrap();
    assert_eq!(done.value.len(), 3);
}

#[test]
fn an_item_that_pads_a_list_is_in_doubt() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Team {
        #[llm(min_len = 3)]
        names: Vec<String>,
    }
    let first = r#"{"names": ["Ann", "Bo"]}"#;
    for (third, paths) in [("Cy", &[][..]), ("Di", &["names[2]"]), ("Bo", &["names[2]"])] {
        let second = json!({"names": ["Ann", "Bo", third]}).to_string();
        let done = play(&Extractor::<Team>::new(), "Ann, Bo and Cy.", &[first, &second]).unwrap();
        assert_eq!(done.value.names[2], third);
        assert_eq!(doubted(&done), paths, "{third}");
    }
    for (third, why) in [("Di", "does not have it"), ("Bo", "only as"), ("Bo and Cy", "takes in")] {
        let second = json!({"names": ["Ann", "Bo", third]}).to_string();
        let done = play(&Extractor::<Team>::new(), "Ann, Bo and Cy.", &[first, &second]).unwrap();
        assert!(done.doubts()[0].to_string().contains(why), "{}", done.doubts()[0]);
    }
}

#[test]
fn an_absent_value_goes_to_the_escalations_and_then_to_the_fallback() {
    let ladder = Extractor::<Bill>::new().model("small").escalate_to("large", 1);
    let found = NO_TOTAL.replace("null", "12.5");
    let done = play(&ladder, WITH_TOTAL, &[NO_TOTAL, NO_TOTAL, &found]).unwrap();
    assert_eq!(done.attempts[2].model.as_deref(), Some("large"));
    assert_eq!(done.attempts[2].prompt, done.attempts[0].prompt);

    let invented = [NO_TOTAL, NO_TOTAL, &found];
    assert_eq!(absent(play(&ladder, WITHOUT_TOTAL, &invented)), ["total"]);
    let blank = Bill { seller: String::new(), boxes: 0, total: 0.0 };
    let done = play(&ladder.fallback_value(blank), WITHOUT_TOTAL, &invented).unwrap();
    assert_eq!((done.status, done.fallback_cause), (Status::Fallback, Some(ErrorKind::Absent)));
}
