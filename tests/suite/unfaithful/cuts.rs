//! The rest of a list that was cut off: it is joined only where no row can be doubled.

use super::script::Outcome::{Last, Merged, Refused};
use super::script::{Row, play};
use crate::support::schema;
use llm_json_core::model::Finish;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, Reply};
use serde_json::json;
use std::collections::BTreeMap;

#[test]
fn a_rest_that_has_a_kept_row_again_is_not_joined() {
    #[rustfmt::skip]
    play(Extractor::<Vec<u8>>::new(), &[
        ("[1, 2, 3, 4, … | [3, 4, 5]", Merged("[1, 2, 3, 4, 5]", &[])),
        ("[1, 2, 3, 3, … | [2, 3, 3, 3, 4]", Merged("[1, 2, 3, 3, 3, 4]", &[])),
        ("[1, 2, 3, 3, … | [3, 3, 4]", Merged("[1, 2, 3, 3, 4]", &[""])),
        ("[1, 2, 3, 4, … | [5, 6]", Merged("[1, 2, 3, 4, 5, 6]", &[""])),
        ("[1, 2, 3, 4, … | [5, 2]", Refused),
        ("[1, 2, 2, 3, 4, … | [1, 9]", Refused),
        ("[1, 2, 2, 3, 4, … | [5, 2]", Merged("[1, 2, 2, 3, 4, 5, 2]", &[""])),
        ("[1, 2, 1, 2, … | [1, 2, 1, 2, 3]", Last(&[])),
        ("[9, 1, 2, 1, 2, … | [1, 2, 1, 2, 3]", Refused),
        ("[1, 2, … | [3]", Refused),
        ("[1, 2, 7, 7, 7, 7, 7, 7, 7, 7, 7, … | [7, 3]", Refused),
    ]);
}

#[test]
fn a_fault_that_the_joined_list_would_not_show_stops_the_join() {
    #[rustfmt::skip]
    play(Extractor::<Vec<Row>>::new(), &[
        (r#"[{"a": 1, "a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"a": 6}]"#, Refused),
        (r#"[{"a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"a": 6, "a": 7}]"#, Refused),
        (r#"[{"a": 2}, {"a": 3}, {"a": 4}, {"a": 5}, … | [{"a": 4}, {"a": 5}, {"x": 6}]"#, Refused),
    ]);
    #[rustfmt::skip]
    play(Extractor::<Vec<u8>>::new(), &[
        (r#"[300, 2, 3, 4, … | [3, 4, 5] | [30, 2, 3, 4, 5]"#, Last(&[])),
        ("[1, 2, 3, 4, … | [3, 4, 5, : 6]", Refused),
    ]);
}

#[test]
fn a_rest_that_is_only_the_list_may_be_cut_off_in_turn() {
    #[rustfmt::skip]
    play(Extractor::<Row>::new(), &[
        (r#"{"a": 1, "c": [1, 2, 3, 4… | [2, 3, 4, 5, 6… | [7]"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4, 5, 7]}"#, &["b", "c", "c[5]"])),
        (r#"{"a": 1, "c": [1, 2, 3, 4… | [2, 3, 4, 5, 6… | [4, 5, 67]"#, Merged(r#"{"a": 1, "c": [1, 2, 3, 4, 5, 67]}"#, &["b"])),
    ]);
    #[rustfmt::skip]
    play(Extractor::<BTreeMap<String, Vec<Vec<u8>>>>::new(), &[
        (r#"{"a": [[1], [2], [3], [4… | [[2], [3], [4], [5, 6, … | [[3], [4], [5, 6, 7]]"#, Merged(r#"{"a": [[1], [2], [3], [4], [5, 6, 7]]}"#, &[""])),
    ]);
}

#[test]
fn the_rest_is_not_held_to_the_length_of_the_whole() {
    let ty = schema(&json!({"type": "array", "items": {"type": "integer"}, "minItems": 4}));
    let model = ScriptedModel::new([
        Reply::new("[1, 2, 3, 4, ").with_finish(Finish::Length),
        "[3, 4, 5]".into(),
    ]);
    let done = Extractor::from_schema(ty).run("task", |request| model.reply(request)).unwrap();
    assert_eq!(done.value, json!([1, 2, 3, 4, 5]));
    assert!(model.requests()[1].schema().to_json_schema().to_value()["minItems"].is_null());
}
