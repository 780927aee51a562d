//! A reply to a request for parts: each goes to its own place, and changes nothing else.

use super::script::Outcome::{Last, Merged, Refused};
use super::script::{Row, play, play_on};
use llm_json_core::{Cited, Extractor, Issue, LlmOutput, Task};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

fn in_parts<T: LlmOutput>() -> Extractor<T> {
    Extractor::new().targeted_retries(true)
}

#[test]
fn a_neighbour_is_not_taken_for_the_part() {
    #[rustfmt::skip]
    play(in_parts::<Vec<u8>>(), &[
        (r#"[10, 300, 20, 30] | {"part_1": 20}"#, Refused),
        (r#"[10, 300, 20, 30] | {"part_1": 10}"#, Refused),
        (r#"[10, 300, 20, 30] | {"part_1": 30}"#, Merged("[10, 30, 20, 30]", &[])),
        (r#"[20, 300, 20, 30] | {"part_1": 20}"#, Merged("[20, 20, 20, 30]", &[])),
    ]);
    #[rustfmt::skip]
    play(in_parts::<Vec<Row>>(), &[
        (r#"[{"a": 300}, {"a": 2}, {"a": 3}, {"a": 4}, {"a": 5}] | {"part_1": {"a": 4}}"#, Refused),
    ]);
}

#[test]
fn a_part_keeps_what_passed_in_it() {
    let rows = r#"{"a": 1, "b": 1, "c": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]}"#;
    for part in [
        r#"{"a": 30, "b": 3, "c": [4, 5]}"#,
        r#"{"a": 30, "c": [4, 5]}"#,
        r#"{"a": 30, "b": 2, "c": [5, 4]}"#,
        r#"{"a": 30, "b": 2, "c": [4, 5, 6]}"#,
    ] {
        let script =
            format!(r#"[{{"a": 300, "b": 2, "c": [4, 5]}}, {rows}] | {{"part_1": {part}}}"#);
        play(in_parts::<Vec<Row>>(), &[(&script, Refused)]);
    }
}

#[test]
fn a_check_lets_a_part_change_the_other_fields_of_its_item() {
    let over = |rows: &Vec<Row>| (rows[0].a > rows[0].b).then(|| Issue::new("[0].a", "is over b"));
    #[rustfmt::skip]
    play(in_parts::<Vec<Row>>().check(over), &[
        (r#"[{"a": 5, "b": 4}] | {"part_1": {"a": 5, "b": 6}}"#, Merged(r#"[{"a": 5, "b": 6}]"#, &["[0].b"])),
    ]);
}

#[test]
fn a_lone_part_may_lack_its_key_if_it_needs_no_other_repair() {
    #[rustfmt::skip]
    play(in_parts::<Vec<u8>>(), &[
        ("[1, 300, 2] | 30", Merged("[1, 30, 2]", &[])),
        ("[1, 300, 2] | [30]", Refused),
        ("[1, 300, 2, 400] | 30", Refused),
        ("[1, 300, 2] | [1, 30, 2]", Last(&[])),
    ]);
}

#[test]
fn only_an_item_that_a_check_objects_to_is_removed_by_null() {
    let odd = |all: &Vec<u8>| {
        let odd = all.iter().enumerate().filter(|(_, one)| *one % 2 == 1);
        Vec::from_iter(odd.map(|(index, _)| Issue::new(format!("[{index}]"), "is odd")))
    };
    #[rustfmt::skip]
    play(in_parts::<Vec<u8>>().check(odd), &[
        (r#"[2, 3, 4, 5, 6] | {"part_1": null, "part_2": null}"#, Merged("[2, 4, 6]", &[""])),
        (r#"[2, 3, 4, 5, 6] | {"part_1": null, "part_2": 50}"#, Merged("[2, 4, 50, 6]", &[""])),
        (r#"[2, 300, 4] | {"part_1": null}"#, Refused),
    ]);
    let three = |all: &Vec<Option<u8>>| (all[1] == Some(3)).then(|| Issue::new("[1]", "is odd"));
    #[rustfmt::skip]
    play(in_parts::<Vec<Option<u8>>>().check(three), &[
        (r#"[2, 3, 4] | {"part_1": null}"#, Merged("[2, null, 4]", &["[1]"])),
    ]);
}

#[test]
fn each_part_goes_to_its_own_place_and_the_rest_is_as_it_was() {
    #[derive(Serialize, Deserialize, LlmOutput)]
    struct Form {
        n: u8,
        n2: u8,
        flags: Vec<bool>,
    }
    #[rustfmt::skip]
    play(in_parts::<Form>(), &[
        (r#"{"n": 300, "n2": 400, "flags": [true, false]} | {"part_1": 30, "part_2": 40}"#, Merged(r#"{"n": 30, "n2": 40, "flags": [true, false]}"#, &[])),
        (r#"{"n": 3, "flags": []} | {"n2": 50}"#, Merged(r#"{"n": 3, "n2": 50, "flags": []}"#, &[])),
    ]);
}

#[test]
fn the_keys_of_parts_never_become_entries_of_a_map() {
    #[rustfmt::skip]
    play(in_parts::<BTreeMap<String, u8>>(), &[
        (r#"{"a": 300, "b": 400} | {"part_1": 30, "part_2": 40}"#, Merged(r#"{"a": 30, "b": 40}"#, &[])),
        (r#"{"a": 300, "b": 400} | {"part_1": 30}"#, Refused),
    ]);
}

#[test]
fn no_part_completes_an_answer_that_was_not_read_to_its_end() {
    #[rustfmt::skip]
    play(in_parts::<Row>(), &[
        (r#"{"a": 300, "b": 12… | {"part_1": 30}"#, Refused),
        (r#"{"a": 300, "b": 12… | {"part_1": 30, "part_2": 125}"#, Refused),
        (r#"{"a": 300, "c": [1, : 2], "b": 2} | {"part_1": 30, "part_2": [1, 2]}"#, Refused),
    ]);
}

#[test]
fn a_quote_is_asked_for_with_the_value_that_stands_on_it() {
    #[derive(Serialize, Deserialize, LlmOutput)]
    struct Bill {
        paid: Cited<bool>,
    }
    #[rustfmt::skip]
    play_on(Task::new("task").with_source("Not paid yet."), in_parts::<Bill>(), &[
        (r#"{"paid": {"quote": "Paid in full", "value": true}} | {"part_1": "Not paid yet"}"#, Refused),
    ]);
}
