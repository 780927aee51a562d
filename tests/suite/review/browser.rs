//! The page in a real browser. Each test names a scenario of `person.py`, which checks what the page
//! shows, and then applies the file that it saved. `.ci/check-review-page` runs these.

use super::receipts::{self, line, right, with};
use super::*;
use llm_json_core::doubt::Reviewed;
use std::process::Command;

/// What the person saves after `scenario`, on this report's page. They have `given` at hand.
fn decided(scenario: &str, report: &Report, given: &Value) -> Decisions {
    let folder = tempfile::tempdir().unwrap();
    report.save_html(folder.path().join("review.html")).unwrap();
    std::fs::write(folder.path().join("given.json"), given.to_string()).unwrap();
    let status = Command::new(std::env::var("BROWSER_PYTHON").expect("BROWSER_PYTHON"))
        .args([
            "-B",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/review/person.py"),
            scenario,
        ])
        .arg(folder.path())
        .status();
    assert!(status.unwrap().success());
    let saved = std::fs::read_to_string(folder.path().join("decisions.json")).unwrap();
    Decisions::from_json(&saved).unwrap()
}

/// The runs that have a value and a decision after `scenario`, by id. No correction may be refused.
fn reviewed<T: DeserializeOwned>(
    scenario: &str,
    records: &[Record],
    extractor: &Extractor<T>,
    given: &Value,
) -> BTreeMap<String, Reviewed<T>> {
    let decisions = decided(scenario, &report_of(records).with_rules_of(extractor), given);
    let apply = |record: &Record| {
        Some((record.id.clone().unwrap_or_default(), decisions.apply(record, extractor).unwrap()?))
    };
    records.iter().filter_map(apply).collect()
}

/// Checks the values of the day's receipts that `scenario` decides something about.
fn check_day(scenario: &str, wanted: Value) -> BTreeMap<String, Reviewed<Value>> {
    let runs = reviewed(scenario, &receipts::day(), &receipts::extractor(), &Value::Null);
    let values: Value = runs.iter().map(|(id, run)| (id.clone(), run.value.clone())).collect();
    assert_eq!(values, wanted);
    runs
}

#[test]
#[ignore = "needs a browser"]
fn a_number_is_read_as_people_write_it_or_refused_at_once() {
    check_day("numbers", json!({"cash": with("total", json!(1250))}));
}

#[test]
#[ignore = "needs a browser"]
fn dates_choices_and_optional_values_follow_their_types() {
    let date = with("date", json!("2024-06-05"));
    let mut good = with("tip", json!(2.5));
    good["note"] = json!("007");
    let note = with("note", Value::Null);
    check_day(
        "types",
        json!({"date": date, "card": right(), "note": note, "good": good, "cash": with("total", json!(100))}),
    );
}

#[test]
#[ignore = "needs a browser"]
fn accept_takes_what_was_typed() {
    check_day("typed_then_accepted", json!({"cash": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn no_means_that_nothing_is_missing() {
    let runs = check_day("nothing_is_missing", json!({"good": right()}));
    assert!(runs["good"].labelled.is_some());
}

#[test]
#[ignore = "needs a browser"]
fn a_double_click_or_a_held_key_is_one_decision() {
    check_day("one_decision", json!({"good": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn an_older_file_is_merged_and_overwrites_nothing_unasked() {
    check_day("older_file", json!({"cash": right(), "card": right(), "date": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn a_row_that_two_reviewers_add_is_not_doubled_unasked() {
    check_day("two_reviewers", json!({"short": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn a_file_from_an_editor_is_read_rightly_or_refused() {
    let mut good = with("shop", json!("Café"));
    good["lines"].as_array_mut().unwrap().insert(0, line("Jam", 1, 2.5));
    check_day("edited_files", json!({"good": good}));
}

#[test]
#[ignore = "needs a browser"]
fn a_new_page_names_the_documents_whose_decisions_no_longer_count() {
    let first = day_of_bills();
    let mut second = first.clone();
    second[1] = misread("cash", "total", json!(12.5));
    let page = report_of(&second).with_rules_of(&extractor()).to_html();
    let report = report_of(&first).with_rules_of(&extractor());
    let decisions = decided("read_again", &report, &json!(page));
    assert!(decisions.runs() == 2 && decisions.covers(&second[1]) && decisions.covers(&second[2]));
}

#[test]
#[ignore = "needs a browser"]
fn one_stray_key_does_not_drop_what_was_typed() {
    let mut note = with("note", json!("Thank you"));
    note["shop"] = json!("Acme");
    check_day("typed_form", json!({"note": note}));
}

#[test]
#[ignore = "needs a browser"]
fn the_form_of_a_failed_run_starts_from_its_rejected_reply() {
    let mut reply = with("total", json!(-91.7));
    reply["paid_by"] = json!("cheque");
    reply["tip"] = json!({"amount": []});
    reply["unasked"] = json!(1);
    let buffer = Buffer::default();
    let extractor = receipts::extractor().log_to(&AttemptLog::new(buffer.clone()));
    let task = Task::new("Read it.").with_id("refund").with_source(reply.to_string());
    extractor.run(task, |_| format!("```json\n{reply}\n```")).unwrap_err();
    let records: Vec<Record> = AttemptLog::parse(&buffer.text()).map(Result::unwrap).collect();
    let runs = reviewed("rejected_reply", &records, &extractor, &Value::Null);
    assert_eq!(runs["refund"].value, right());
}

#[test]
#[ignore = "needs a browser"]
fn a_file_of_the_first_version_opens_without_its_bad_corrections() {
    let stored = include_str!("../../fixtures/attempt-log-v3.jsonl");
    let mut records = vec![AttemptLog::parse(stored).next().unwrap().unwrap()];
    records.extend(day_of_bills());
    let given = json!(include_str!("../../fixtures/decisions-v1.json"));
    let runs = reviewed("first_version", &records, &extractor(), &given);
    assert_eq!(runs["bill-7"].value, Bill { shop: "OKAFOR".to_owned(), ..bill() });
    assert_eq!([&runs["cash"].value, &runs["extra"].value], [&bill(); 2]);
    assert!(runs["bill-7"].labelled.is_some() && runs.len() == 3);
}

#[test]
#[ignore = "needs a browser"]
fn any_of_a_thousand_runs_is_found_by_its_id() {
    let [good, cash, ..] = day_of_bills();
    let copy = |n: u32| {
        let mut record = if n.is_multiple_of(2) { cash.clone() } else { good.clone() };
        record.id = Some(n.to_string());
        record
    };
    let records: Vec<Record> = (0..1000).map(copy).collect();
    let runs = reviewed("search", &records, &extractor(), &Value::Null);
    assert_eq!((runs.len(), &*runs["7"].value.shop), (1, "Acme"));
}

#[test]
#[ignore = "needs a browser"]
fn text_is_trimmed_and_empty_text_is_refused() {
    check_day("padded_text", json!({"note": with("note", json!("Paid in full"))}));
}

#[test]
#[ignore = "needs a browser"]
fn a_file_of_another_kind_gets_a_plain_message() {
    check_day("wrong_files", json!({"cash": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn no_message_outlasts_its_cause() {
    check_day("stale_messages", json!({}));
}

#[test]
#[ignore = "needs a browser"]
fn the_list_scrolls_to_the_current_field() {
    check_day("scrolling", json!({}));
}

#[test]
#[ignore = "needs a browser"]
fn undo_survives_a_reload() {
    check_day("undo_after_reload", json!({"cash": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn all_text_has_enough_contrast_in_both_themes() {
    check_day("contrast", json!({}));
}

#[test]
#[ignore = "needs a browser"]
fn the_words_are_a_bookkeepers() {
    check_day("words", json!({}));
}

#[test]
#[ignore = "needs a browser"]
fn missing_rows_go_in_at_their_places_and_an_invented_one_goes_out() {
    let mut good = right();
    good["lines"].as_array_mut().unwrap().insert(0, line("Jam", 1, 2.5));
    let runs = check_day("rows", json!({"short": right(), "extra": right(), "good": good}));
    assert!(runs.values().all(|run| run.doubts.is_empty()));
}

#[test]
#[ignore = "needs a browser"]
fn a_failed_run_is_filled_in_or_left_out() {
    check_day("failed_runs", json!({"torn": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn the_page_refuses_what_the_rules_do() {
    let format = |name: &str| json!({"type": "string", "format": name});
    let cases = [
        (
            json!({"type": "number", "exclusiveMinimum": 0, "maximum": 1}),
            json!([1, 0, 1e-9, 1.000_000_1, -1, "x", null]),
        ),
        (json!({"type": "number", "multipleOf": 0.01}), json!([0.07, 19.99, 0.075, 1e21])),
        (
            json!({"type": "integer", "minimum": -3, "exclusiveMaximum": 9_007_199_254_740_993_u64}),
            json!([-3, -4, 1.5, 9_007_199_254_740_992_u64, 9_007_199_254_740_993_u64]),
        ),
        (
            json!({"type": "string", "minLength": 2, "maxLength": 3}),
            json!(["ab", "😀😀😀", "😀", "abcd"]),
        ),
        (
            json!({"type": "string", "pattern": "^[A-Z]{2}-\\d+$"}),
            json!(["AB-1", "ab-1", "AB-", "AB-١"]),
        ),
        (json!({"enum": [1, 2.5, null, "x"]}), json!([2.5, null, "x", 3, "y"])),
        (
            json!({"type": "array", "items": {"type": "number"}, "uniqueItems": true, "minItems": 1, "maxItems": 2}),
            json!([[1, 2], [1, 1.0], [], [1, 2, 3]]),
        ),
        (
            json!({"type": "object", "additionalProperties": {"type": "boolean"}, "propertyNames": {"maxLength": 2}}),
            json!([{"a": true}, {"abc": true}, {"a": 7}]),
        ),
        (
            json!({"anyOf": [{"type": "integer", "maximum": 5}, {"type": "array", "items": {"enum": ["a"]}}]}),
            json!([5, ["a"], 6, ["b"]]),
        ),
        (format("date"), json!(["2024-02-29", "2023-02-29", "2024-13-01", "24-01-01"])),
        (format("time"), json!(["08:00:00.5+01:00", "08:00:00", "24:00:00Z", "12:00:60Z"])),
        (
            format("date-time"),
            json!(["2024-01-05T10:00:00Z", "2024-01-05T10:00:00", "2024-02-30T10:00:00Z"]),
        ),
        (format("duration"), json!(["P1Y2M3DT4H", "P2W", "P", "P1DT", "P1D2Y", "PT1.5S", "P1W2D"])),
        (
            format("email"),
            json!(["a.b+c@example.com", "a..b@example.com", "a@", "a b@c.d", "a@b@c", "é@b.c"]),
        ),
        (format("hostname"), json!(["a-1.example", "-a.example", "a..b"])),
        (format("ipv4"), json!(["10.0.0.1", "10.0.0.01", "10.0.0", "256.0.0.1"])),
        (format("ipv6"), json!(["::1", "::ffff:1.2.3.4", "1::2::3", "fffff::"])),
        (
            format("uri"),
            json!([
                "https://example.com/a%20b?q=1",
                "urn:isbn:1",
                "example.com",
                "http://a/b c",
                "a:%zz",
                "a:#b#c"
            ]),
        ),
        (
            format("uuid"),
            json!(["31ee7c02-9a4b-4d10-8f55-0b6c2d7e91aa", "31ee7c029a4b4d108f550b6c2d7e91aa"]),
        ),
    ];
    let report = Report::new();
    let mut verdicts = Vec::new();
    for (number, (schema, values)) in cases.iter().enumerate() {
        let schema = json!({"type": "object", "required": ["x"], "properties": {"x": schema}});
        let extractor =
            Extractor::from_schema(schema.to_string().parse().unwrap()).report_to(&report);
        let task =
            Task::new("Read it.").with_id(number.to_string()).with_source(values.to_string());
        let record = recorded(&extractor, task, |_| json!({"x": values[0]}).to_string());
        for value in values.as_array().unwrap() {
            let applied =
                decisions(&record, json!({"corrected": {"x": value}})).apply(&record, &extractor);
            verdicts.push(json!([record.id, value.to_string(), applied.is_ok()]));
        }
    }
    assert!(verdicts.iter().filter(|verdict| verdict[2] == true).count() >= 30);
    decided("same_rules", &report, &json!(verdicts));
}

#[test]
#[ignore = "needs a browser"]
fn hostile_text_stays_text() {
    let runs: Vec<_> = HOSTILE.iter().enumerate().map(|(n, text)| hostile_run(n, text)).collect();
    let report = report_of(runs.iter().map(|(_, record)| record)).with_rules_of(&runs[0].0);
    let decisions = decided("hostile_text", &report, &json!(HOSTILE));
    for ((extractor, record), text) in runs.iter().zip(HOSTILE) {
        let value = decisions.apply(record, extractor).unwrap().unwrap().value;
        assert_eq!(value, BTreeMap::from([(text.to_owned(), "found it".to_owned())]));
    }
}

#[test]
#[ignore = "needs a browser"]
fn long_numbers_odd_keys_and_variants_come_back_exactly() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Stock {
        count: u64,
        serial: u128,
        worth: rust_decimal::Decimal,
        codes: BTreeMap<String, String>,
        payment: Payment,
    }
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(tag = "kind", rename_all = "snake_case")]
    enum Payment {
        Cash,
        Card { last_digits: String },
    }
    let long = "k".repeat(100);
    let extractor = Extractor::<Stock>::new();
    let codes = json!({"__proto__": "x", &long: "x", "note": "old"});
    let reply = json!({"count": 9_007_199_254_740_993_u64, "serial": 1, "worth": 1, "codes": codes, "payment": {"kind": "cash"}});
    let task = Task::new("Count.").with_id("stock").with_source("x old 1");
    let records = [recorded(&extractor, task, |_| reply.to_string())];
    let stock = &reviewed("exact_values", &records, &extractor, &Value::Null)["stock"].value;
    assert_eq!((stock.count, stock.serial), (9_007_199_254_740_995, u128::MAX));
    assert_eq!(stock.worth.to_string(), "12345678901234567890.10");
    assert_eq!(json!(stock.codes), json!({"__proto__": "007", &long: "007", "note": "new"}));
    assert_eq!(stock.payment, Payment::Card { last_digits: "0042".to_owned() });
}

#[test]
#[ignore = "needs a browser"]
fn an_entry_that_only_one_reading_has_is_added_or_removed() {
    let extractor = Extractor::<BTreeMap<String, u8>>::new().model("a").second_opinions(["b"]);
    let (answer, opinion) =
        (json!({"bolts": 1, "screws": 4}), json!({"bolts": 1, "nuts": 2, "pins": 3}));
    let records = [run(&extractor, Task::new("Count.").with_id("parts"), &answer, &opinion)];
    let parts = &reviewed("lacking_entries", &records, &extractor, &Value::Null)["parts"];
    assert_eq!((json!(parts.value), parts.doubts.len()), (json!({"bolts": 1, "nuts": 2}), 0));
}

#[test]
#[ignore = "needs a browser"]
fn two_windows_keep_each_others_decisions() {
    check_day("two_windows", json!({"extra": right()}));
}

#[test]
#[ignore = "needs a browser"]
fn a_page_that_lacks_the_rules_says_so_and_still_works() {
    let records = day_of_bills();
    let decisions = decided("no_rules", &report_of(&records), &Value::Null);
    for record in &records[1..5] {
        assert_eq!(decisions.apply(record, &extractor()).unwrap().unwrap().value, bill());
    }
}

#[test]
#[ignore = "needs a browser"]
fn ten_thousand_runs_can_be_reviewed() {
    let source = format!("{SOURCE}{}", "Goods sold are not returnable.\n".repeat(30));
    let (wrong, right) = (json!(Bill { total: 19.0, ..bill() }), json!(bill()));
    let first = run(&extractor(), Task::new("Read it.").with_source(source), &wrong, &right);
    let copy = |n: u32| {
        let mut record = first.clone();
        record.id = Some(n.to_string());
        record
    };
    let records: Vec<Record> = (0..10_000).map(copy).collect();
    let runs = reviewed("many_runs", &records, &extractor(), &Value::Null);
    assert!(runs.len() == 10_000 && runs.values().all(|run| run.value == bill()));
}
