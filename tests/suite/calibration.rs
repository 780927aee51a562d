//! The error rate among fields that nobody checks.

use crate::review::recorded;
use llm_json_core::doubt::{Calibration, Calibrator, Error, Tally, Verdict};
use llm_json_core::run::Record;
use llm_json_core::{Extractor, Issue, LlmOutput, Reply, Request, Schema, Task};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Debug, Deserialize, LlmOutput)]
struct Order {
    buyer: String,
    boxes: u32,
}

fn extractor() -> Extractor<Order> {
    Extractor::new().model("a").second_opinions(["b"])
}

/// An order of `n` boxes, of which the model reads `answer` and the opinion `opinion`. The number 0
/// stands in every source too.
fn order(extractor: &Extractor<Order>, n: u32, answer: u32, opinion: u32) -> Record {
    let order = |boxes: u32| json!({"buyer": "Ann", "boxes": boxes});
    let task = Task::new("Read it.").with_source(format!("Ann: {n} boxes, 0 bags"));
    let model = |request: &Request| {
        order(if request.model() == Some("b") { opinion } else { answer }).to_string()
    };
    recorded(extractor, task.with_expected(&order(n)), model)
}

/// Of each ten, one is misread, one has the wrong number, and one is right against its opinion.
fn orders(runs: u32) -> Vec<Record> {
    let extractor = extractor();
    let one = |n: u32| match n % 10 {
        0 => order(&extractor, n, n + 1, n + 1),
        1 => order(&extractor, n, 0, n),
        2 => order(&extractor, n, n, 0),
        _ => order(&extractor, n, n, n),
    };
    (1..=runs).map(one).collect()
}

fn aiming_at(target: f64, records: &[Record]) -> Calibration {
    Calibrator::new().target(target).calibrate(records).unwrap()
}

fn counts(tally: Tally) -> (u64, u64, u64) {
    (tally.fields, tally.kept, tally.wrong)
}

fn row(calibration: &Calibration, signal: &str, field: Option<&str>) -> (u64, u64, u64) {
    let mut rows = calibration.rows().iter();
    counts(rows.find(|row| row.signal == signal && row.field.as_deref() == field).unwrap().tally)
}

#[test]
fn each_signal_is_counted_for_each_field() {
    let calibration = Calibrator::new().calibrate(orders(100)).unwrap();
    assert_eq!(row(&calibration, "none", None), (200, 200, 20));
    assert_eq!(row(&calibration, "not_in_source", None), (200, 190, 10));
    assert_eq!(row(&calibration, "opinion_differs", Some("boxes")), (100, 80, 10));
    assert_eq!(row(&calibration, "all_doubts", Some("buyer")), (100, 100, 0));
    assert_eq!(counts(calibration.undoubted()), (200, 170, 0));
    let (low, high) = calibration.undoubted().interval().unwrap();
    assert!(low < 1e-9 && (0.02..0.05).contains(&high), "{low} {high}");
    assert_eq!((calibration.verdict(), calibration.held_out()), (None, None));
    assert!(format!("{calibration:#}").contains("boxes: not_in_source"));
}

#[test]
fn the_rate_is_stated_on_runs_that_had_no_say_in_the_choice() {
    let mut records = orders(600);
    let calibration = aiming_at(0.02, &records);
    let held_out = calibration.held_out().unwrap();
    assert_eq!((calibration.verdict(), held_out.wrong), (Some(Verdict::Met), 0));
    assert!((500..700).contains(&held_out.fields), "{held_out:?}");
    records.reverse();
    assert_eq!(aiming_at(0.02, &records), calibration);

    let to_check =
        |answer, opinion| calibration.fields_to_check(&order(&extractor(), 5, answer, opinion));
    assert_eq!(to_check(5, 5), Ok(vec![]));
    assert_eq!(
        (to_check(6, 6), to_check(0, 5)),
        (Ok(vec!["boxes".into()]), Ok(vec!["boxes".into()]))
    );
}

#[test]
fn a_signal_that_finds_nothing_is_dropped_and_one_never_seen_is_heeded() {
    let extractor = extractor();
    let one = |n: u32| match n % 4 {
        0 => order(&extractor, n, n + 1, n + 1),
        1 => order(&extractor, n, n, 0),
        _ => order(&extractor, n, n, n),
    };
    let calibration = aiming_at(0.08, &(1..=600).map(one).collect::<Vec<_>>());
    assert!(
        calibration.to_string().contains("chosen on one half: not_in_source\n"),
        "{calibration}"
    );
    assert_eq!(calibration.fields_to_check(&order(&extractor, 5, 5, 0)), Ok(vec![]));
    let wary = extractor.check(|order| {
        Some(Issue::doubt("buyer", format!("{} wants {}?", order.buyer, order.boxes)))
    });
    assert_eq!(calibration.fields_to_check(&order(&wary, 5, 5, 5)), Ok(vec!["buyer".into()]));
}

#[test]
fn a_threshold_on_tokens_is_chosen_where_they_tell() {
    let extractor = Extractor::<u32>::new().doubt_below(0.0);
    let run = |n: u32, answer: u32, probability: f64| {
        let text = answer.to_string();
        let reply = Reply::new(&text).with_tokens([(&text, probability.ln())]);
        recorded(&extractor, Task::new(format!("{n}?")).with_expected(&n), |_| reply.clone())
    };
    let one = |n: u32| match n % 5 {
        0 => run(n, 0, 0.85),
        1 => run(n, n, 0.92),
        _ => run(n, n, 0.9999),
    };
    let calibration = aiming_at(0.1, &(1..=600).map(one).collect::<Vec<_>>());
    assert!(calibration.to_string().contains("token_under_0.9\non the other"), "{calibration}");
    let to_check = |record: Record| calibration.fields_to_check(&record).unwrap().len();
    assert_eq!((to_check(run(1, 1, 0.88)), to_check(run(1, 1, 0.91))), (1, 0));
    assert_eq!(to_check(recorded(&extractor, "1?", |_| "1")), 1);
}

#[test]
fn too_few_runs_and_an_unmeetable_target_are_said_plainly() {
    let new = order(&extractor(), 5, 5, 5);
    let unseen_errors = (1..=300).map(|n| {
        let boxes = if n % 3 == 0 { 0 } else { n };
        order(&extractor(), n, boxes, boxes)
    });
    for (records, verdict, words) in [
        (Vec::new(), Verdict::TooFewRuns, "too few runs"),
        (orders(12), Verdict::TooFewRuns, "too few runs"),
        (orders(100), Verdict::TooFewRuns, "times as many would do"),
        (unseen_errors.collect(), Verdict::NotMet, "cannot be met"),
    ] {
        let calibration = aiming_at(0.01, &records);
        assert_eq!(calibration.verdict(), Some(verdict));
        assert!(calibration.to_string().contains(words), "{calibration}");
        assert_eq!(calibration.fields_to_check(&new), Err(Error::NotMet));
    }
    for target in [0.0, 1.0, 2.0, -0.1, f64::NAN] {
        let refused = Calibrator::new().target(target).calibrate([&new]);
        assert!(matches!(refused, Err(Error::Target(_))));
    }
}

#[test]
fn many_runs_on_one_document_prove_nothing() {
    let calibration = aiming_at(0.05, &vec![order(&extractor(), 5, 5, 5); 1000]);
    assert_eq!(calibration.verdict(), Some(Verdict::TooFewRuns));
    assert!(calibration.undoubted().interval().unwrap().1 > 0.5);
}

#[test]
fn a_missing_item_is_one_error_and_spelling_may_be_set_aside() {
    let task = Task::new("List them.").with_expected(&json!(["tea", "rice", "Sea salt", "oil"]));
    let model = |_: &Request| r#"["rice", "SEA-SALT", "oil"]"#;
    let record = recorded(&Extractor::<Vec<String>>::new(), task, model);
    let undoubted =
        |calibrator: Calibrator| counts(calibrator.calibrate([&record]).unwrap().undoubted());
    assert_eq!(undoubted(Calibrator::new()), (4, 4, 2));
    assert_eq!(undoubted(Calibrator::new().ignore_spelling(true)), (4, 4, 1));
}

#[test]
fn each_field_of_a_missing_row_is_an_error() {
    let rows = |count: u32| json!((0..count).map(|n| [n, n + 1000]).collect::<Vec<_>>());
    let undoubted = |answer: Value| {
        let task = Task::new("List them.").with_expected(&json!({"rows": rows(100)}));
        let extractor = Extractor::<BTreeMap<String, Option<Vec<Vec<u32>>>>>::new();
        let record = recorded(&extractor, task, |_| answer.to_string());
        counts(Calibrator::new().calibrate([record]).unwrap().undoubted())
    };
    assert_eq!(undoubted(json!({"rows": rows(50)})), (200, 200, 100));
    assert_eq!(undoubted(json!({"rows": []})), (200, 200, 200));
    assert_eq!(undoubted(json!({"rows": null})), (200, 200, 200));
}

/// A run whose right answer is `n`.
fn number<R: Into<Reply>>(
    extractor: &Extractor<u32>,
    n: u32,
    model: impl Fn(&Request) -> R,
) -> Record {
    recorded(extractor, Task::new(format!("{n}?")).with_expected(&n), |request| -> Reply {
        model(request).into()
    })
}

#[test]
fn a_missing_opinion_is_heeded_wherever_a_differing_one_is() {
    let extractor = Extractor::<u32>::new().model("a").second_opinions(["b"]);
    let run = |n: u32, is_wrong: bool, is_down: bool| {
        number(&extractor, n, |request| match request.model() {
            Some("b") if is_down => "no".to_owned(),
            Some("b") => n.to_string(),
            _ => (n + u32::from(is_wrong)).to_string(),
        })
    };
    let records: Vec<_> = (0..600).map(|n| run(n, n % 5 == 0, n % 20 == 1)).collect();
    let calibration = aiming_at(0.1, &records);
    assert_eq!(calibration.fields_to_check(&run(700, true, true)), Ok(vec![String::new()]));
    assert_eq!(calibration.fields_to_check(&run(700, false, false)), Ok(vec![]));
}

#[test]
fn a_stray_run_does_not_measure_its_model_and_a_mix_measures_none() {
    let run = |rung: &str, name: &str, n: u32| {
        let mut reply = Reply::new(n.to_string());
        reply.model = Some(name.to_owned());
        number(&Extractor::new().model(rung), n, |_| reply.clone())
    };
    let mut records: Vec<_> = (0..200).map(|n| run("a", "a-1", n)).collect();
    records.extend([run("b", "b-1", 200), run("a", "a-2", 201)]);
    let calibration = aiming_at(0.1, &records);
    let to_check = |rung, name| calibration.fields_to_check(&run(rung, name, 5));
    assert_eq!(to_check("a", "a-1"), Ok(vec![]));
    assert_eq!(to_check("b", "b-1"), Err(Error::ModelChanged("b".to_owned())));
    assert_eq!(to_check("a", "a-2"), Err(Error::ModelChanged("a-2".to_owned())));

    records.extend((300..400).map(|n| run("b", "b-1", n)));
    let mixed = aiming_at(0.1, &records);
    assert_eq!(mixed.fields_to_check(&records[0]), Err(Error::Mixed));
    assert!(mixed.to_string().contains("calibrate each setup apart"), "{mixed}");
}

#[test]
fn an_escalation_is_no_mix() {
    let extractor = Extractor::<u32>::new().model("a").escalate_to("b", 1);
    let run = |n: u32| {
        number(&extractor, n, |request| match request.model() {
            Some("a") if n % 3 == 1 => "no".to_owned(),
            _ => n.to_string(),
        })
    };
    let calibration = aiming_at(0.1, &(0..200).map(run).collect::<Vec<_>>());
    assert_eq!(run(301).attempts.last().unwrap().model.as_deref(), Some("b"));
    assert_eq!([300, 301].map(|n| calibration.fields_to_check(&run(n))), [Ok(vec![]), Ok(vec![])]);
}

#[test]
fn a_heeded_doubt_below_holds_after_it_is_lowered_or_dropped() {
    let run = |below: f64, n: u32, answer: u32, probability: f64| {
        let text = answer.to_string();
        let reply = Reply::new(&text).with_tokens([(&text, probability.ln())]);
        number(&Extractor::new().doubt_below(below), n, |_| reply.clone())
    };
    // No threshold that a calibration tries lies between these two.
    let one = |n: u32| if n % 5 == 1 { run(0.6, n, 0, 0.55) } else { run(0.6, n, n, 0.65) };
    let calibration = aiming_at(0.1, &(1..=600).map(one).collect::<Vec<_>>());
    let to_check = |record: Record| calibration.fields_to_check(&record).unwrap().len();
    assert_eq!((to_check(run(0.0, 1, 0, 0.54)), to_check(run(0.0, 1, 1, 0.65))), (1, 0));
    assert_eq!(to_check(number(&Extractor::new(), 1, |_| "0")), 1);
}

#[test]
fn an_answer_far_larger_than_any_measured_is_refused() {
    let run = |count: u32| {
        let items = json!((0..count).collect::<Vec<_>>());
        let task = Task::new("List them.").with_expected(&items);
        recorded(&Extractor::<Vec<u32>>::new(), task, |_| items.to_string())
    };
    let calibration = Calibrator::new().calibrate([run(3), run(10)]).unwrap();
    assert_eq!(calibration.applies_to(&run(20)), Ok(()));
    assert_eq!(calibration.applies_to(&run(21)), Err(Error::TooLarge { fields: 21, most: 10 }));
}

#[test]
fn another_quote_for_the_right_judgement_is_no_error() {
    let task = Task::new("Paid?").with_source("Paid in cash. Thank you.");
    let task = task.with_expected(&json!({"quote": "Paid", "value": true}));
    let model = |_: &Request| r#"{"quote": "in cash", "value": true}"#;
    let record = recorded(&Extractor::<llm_json_core::Cited<bool>>::new(), task, model);
    assert_eq!(counts(Calibrator::new().calibrate([record]).unwrap().undoubted()), (1, 1, 0));
}

#[test]
fn runs_with_no_expected_value_are_left_out_and_said_to_be() {
    let unlabelled = recorded(&Extractor::<u8>::new(), "Pick.", |_| "7");
    let calibration =
        Calibrator::new().calibrate([unlabelled, order(&extractor(), 5, 5, 5)]).unwrap();
    assert_eq!(calibration.undoubted().fields, 2);
    assert!(calibration.to_string().contains("1 more had no value, or no expected one"));
}

#[test]
fn a_saved_calibration_notices_what_has_changed() {
    let made = aiming_at(0.2, &orders(100));
    let calibration = Calibration::from_json(&made.to_json()).unwrap();
    assert_eq!(calibration, made);
    let under =
        |extractor: Extractor<Order>| calibration.fields_to_check(&order(&extractor, 5, 5, 5));
    assert_eq!(under(extractor().label("renamed")), Ok(vec![]));
    let other_model = Extractor::new().model("c").second_opinions(["b"]);
    assert_eq!(under(other_model), Err(Error::ModelChanged("c".to_owned())));
    assert_eq!(under(Extractor::new().model("a")), Err(Error::SignalsChanged));

    let reply = Reply::new(r#"{"buyer": "Ann", "boxes": 5}"#);
    let applies = |task: Task, reply: &Reply| {
        calibration.applies_to(&recorded(&extractor(), task, |_| reply.clone()))
    };
    assert_eq!(applies(Task::new("Ann: 5"), &reply), Err(Error::SignalsChanged));
    let mut newer = reply.clone();
    newer.model = Some("a-2".to_owned());
    let task = Task::new("Read it.").with_source("Ann: 5");
    assert_eq!(applies(task, &newer), Err(Error::ModelChanged("a-2".to_owned())));

    let later = made.to_json().replacen(r#""version":1"#, r#""version":2"#, 1);
    assert!(Calibration::from_json(&later).unwrap_err().to_string().contains("format version 2"));
}

#[test]
fn a_changed_type_rule_or_description_is_a_changed_schema() {
    let run = |schema: Value| {
        let extractor = Extractor::from_schema(Schema::from_json_schema(&schema).unwrap());
        recorded(&extractor, Task::new("Pick.").with_expected(&7), |_| "7")
    };
    let calibration = Calibrator::new().calibrate([run(json!({"type": "integer"}))]).unwrap();
    assert_eq!(calibration.applies_to(&run(json!({"type": "integer"}))), Ok(()));
    for schema in [
        json!({"type": "number"}),
        json!({"type": "integer", "maximum": 9}),
        json!({"type": "integer", "description": "A prime."}),
    ] {
        assert_eq!(calibration.applies_to(&run(schema)), Err(Error::SchemaChanged));
    }
}

#[test]
fn a_calibration_of_version_1_opens_whole_and_still_applies() {
    let stored = include_str!("../fixtures/calibration-v1.json");
    let calibration = Calibration::from_json(stored).unwrap();
    assert_eq!(calibration.to_json().parse::<Value>().unwrap(), stored.parse::<Value>().unwrap());
    let schema = Schema::from_json_schema(&json!({"type": "integer"})).unwrap();
    let extractor = Extractor::from_schema(schema).model("a").second_opinions(["b"]);
    let record = recorded(&extractor, Task::new("How many?").with_source("7 boxes"), |_| "8");
    assert_eq!(calibration.fields_to_check(&record), Ok(vec![String::new()]));
}
