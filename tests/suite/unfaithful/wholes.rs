//! A whole answer again: what it may change, what leaves a doubt, and what is refused.

use super::script::Outcome::{Last, Refused};
use super::script::{Row, play, play_on};
use crate::support::schema;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Cited, Extractor, Issue, LlmOutput, Schema, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

fn whole<T: LlmOutput>() -> Extractor<T> {
    Extractor::new().targeted_retries(false)
}

fn of(ty: Value) -> Extractor<Value> {
    Extractor::from_schema(schema(&ty)).targeted_retries(false)
}

#[test]
fn what_is_added_moved_or_withdrawn_is_in_doubt() {
    #[rustfmt::skip]
    play(whole::<Vec<u8>>(), &[
        ("[1, 2, 300] | [2, 1, 30]", Last(&[""])),
        ("[300, 1] | [30, 1, 4]", Last(&["[2]"])),
        ("[300] | []", Last(&[""])),
        ("[1, 300, 2] | [1, 30]", Refused),
        ("[1, 2, 300] | [1, 30]", Refused),
        ("[7, 300, 7] | [7, 30]", Refused),
        ("[1, 2, 3, 300] | [2, 3, 9, 30]", Refused),
        ("[300, 7, 7] | [7, 7, 7]", Last(&[])),
        ("[7, 300, 1, 7] | [7, 7, 1, 7]", Last(&[])),
    ]);
    #[rustfmt::skip]
    play(whole::<Row>(), &[
        (r#"{"a": 300} | {"a": 30, "b": 2}"#, Last(&["b"])),
        (r#"{"a": 300, "b": null} | {"a": 30, "b": 2}"#, Last(&["b"])),
        (r#"{"a": 300, "b": null} | {"a": 30, "c": []}"#, Last(&[])),
        (r#"{"a": 300, "b": 2} | {"b": 2}"#, Last(&["a"])),
        (r#"{"a": 300, "b": 2} | {"a": 30, "b": null}"#, Refused),
        (r#"{"a": 300, "b": 2} | {"a": 2}"#, Refused),
    ]);
}

#[test]
fn a_stray_key_excuses_only_a_field_that_had_no_value() {
    #[rustfmt::skip]
    play(whole::<Row>(), &[
        (r#"{"x": 1, "b": 2} | {"a": 1, "b": 2}"#, Last(&[])),
        (r#"{"x": 1, "b": 2} | {"a": 1, "b": 3}"#, Last(&["b"])),
        (r#"{"x": 1, "c": [2]} | {"a": 1, "c": [2, 3]}"#, Last(&["c[1]"])),
    ]);
}

#[test]
fn a_row_may_go_only_for_a_fault_of_its_own() {
    #[rustfmt::skip]
    play(whole::<Vec<Row>>(), &[
        (r#"[{"a": 300, "b": 2}, {"a": 3}] | [{"a": 3}]"#, Last(&[""])),
        (r#"[{"a": 300, "b": 2, "c": [300]}, {"a": 3}] | [{"a": 3}]"#, Last(&[""])),
        (r#"[{"a": 1, "c": [300]}, {"a": 3}] | [{"a": 3}]"#, Refused),
        (r#"[{"a": 1}, {"a": 300}] | [{"a": 30}]"#, Refused),
        (r#"[{"a": 1}, {"a": 2}, {"a": 300}] | [{"a": 1}, {"a": 1}, {"a": 30}]"#, Refused),
        (r#"[{"a": 1}, {"a": 2}, {"a": 300}] | [{"a": 1}, {"a": 5}, {"a": 30}]"#, Last(&["[1].a"])),
        (r#"[{"a": 1, "b": 2}, {"a": 300, "b": 4}] | [{"a": 9, "b": 2}]"#, Last(&["[0].a", ""])),
        (r#"[{"a": 1}, {"a": 2, "b": 4}, {"a": 300, "b": 4}] | [{"a": 30, "b": 4}, {"a": 1}]"#, Refused),
        (r#"[{"a": 1, "b": 2}, {"a": 300, "b": 4}] | [{"a": 30, "b": 4}, {"a": 9, "b": 2}]"#, Last(&["[1].a", ""])),
    ]);
}

#[test]
fn an_issue_about_a_container_frees_only_what_it_asks_for() {
    let list = |rule: &str, limit: Value| {
        of(json!({"type": "array", "items": {"type": "integer"}, rule: limit}))
    };
    #[rustfmt::skip]
    play(list("minItems", json!(3)), &[
        ("[1, 2] | [1, 2, 3]", Last(&[])),
        ("[1, 2] | [1, 5, 3]", Last(&["[1]"])),
    ]);
    #[rustfmt::skip]
    play(list("maxItems", json!(2)), &[
        ("[1, 2, 3] | [1, 2]", Last(&[""])),
        ("[1, 2, 3] | []", Last(&[""])),
    ]);
    #[rustfmt::skip]
    play(list("uniqueItems", json!(true)), &[
        ("[1, 1, 2] | [2, 1]", Last(&[])),
        ("[1, 1, 2] | [1, 3, 2]", Last(&[])),
        ("[1, 1, 2] | [1]", Refused),
    ]);
    let number = json!({"type": "integer"});
    #[rustfmt::skip]
    play(of(json!({"type": "object", "properties": {"a": number, "b": number}, "required": ["a"]})), &[
        (r#"{"b": 2} | {"a": 1, "b": 2}"#, Last(&[])),
        (r#"{"b": 2} | {"a": 1, "b": 3}"#, Last(&["b"])),
        (r#"{"b": 2} | {"a": 1}"#, Refused),
    ]);
}

#[test]
fn a_value_of_another_type_is_a_change() {
    let ty =
        json!({"type": "object", "properties": {"a": {"type": "integer", "maximum": 9}, "v": {}}});
    #[rustfmt::skip]
    play(of(ty), &[
        (r#"{"a": 10, "v": 1} | {"a": 3, "v": "1"}"#, Last(&["v"])),
        (r#"{"a": 10, "v": 1} | {"a": 1, "v": 1.0}"#, Last(&[])),
        (r#"{"a": 10, "v": true} | {"a": 1, "v": false}"#, Last(&["v"])),
        (r#"{"a": 10, "v": [1, 2]} | {"a": 1, "v": 3}"#, Last(&["v"])),
    ]);
}

#[test]
fn a_variant_is_known_by_its_keys_even_if_it_is_at_fault() {
    let (digit, text) = (json!({"type": "integer", "maximum": 9}), json!({"type": "string"}));
    let object = |fields: Value, required: &[&str]| json!({"type": "object", "properties": fields, "required": required, "additionalProperties": false});
    let variants = [
        object(json!({"r": digit}), &["r"]),
        object(json!({"w": digit, "h": digit, "x": text}), &["w", "x"]),
        object(json!({"w": digit, "h": digit, "note": text}), &["w"]),
    ];
    #[rustfmt::skip]
    play(of(json!({"anyOf": variants})), &[
        (r#"{"w": 10, "h": 2} | {"w": 1, "h": 2}"#, Last(&[])),
        (r#"{"w": 10, "h": 2} | {"w": 1}"#, Refused),
        (r#"{"w": 10, "note": "a"} | {"w": 1, "note": "b"}"#, Last(&["note"])),
    ]);
}

#[test]
fn a_check_frees_the_item_that_it_names_and_a_rule_only_its_field() {
    let too_large = |rows: &Vec<Row>| {
        let index = rows.iter().position(|row| row.a > row.b)?;
        Some(Issue::new(format!("[{index}].a"), "is over b"))
    };
    #[rustfmt::skip]
    play(whole::<Vec<Row>>().check(too_large), &[
        (r#"[{"a": 5, "b": 4}, {"a": 1, "b": 2}] | [{"a": 4, "b": 4}, {"a": 1, "b": 3}]"#, Last(&["[1].b"])),
        (r#"[{"a": 5, "b": 4}, {"a": 1, "b": 2}] | [{"a": 4, "b": 4}]"#, Refused),
    ]);
}

#[test]
fn a_damaged_or_cut_off_answer_keeps_what_was_whole_in_it() {
    #[rustfmt::skip]
    play(whole::<Row>(), &[
        (r#"{"a": 1, "b": 12… | {"a": 1, "b": 125}"#, Last(&[])),
        (r#"{"a": 1, "b": 12… | {"a": 1}"#, Last(&["b"])),
        (r#"{"a": 1, "b": 12… | {"a": 2, "b": 125}"#, Last(&["a"])),
        (r#"{"a": 1, "b": 12… | {"b": 125}"#, Refused),
        (r#"{"a": 1, "b": 12, … | {"a": 1}"#, Refused),
        (r#"{"c": [1, 2, … | {"c": [1]}"#, Refused),
        (r#"{"a": 1, "c": [7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7… | {"a": 1, "c": [7]}"#, Last(&["c"])),
        (r#"{"c": [1, 2], "a": 3, "b": ]} | {"c": [1, 2], "a": 3, "b": 4}"#, Last(&["b"])),
        (r#"{"c": [1, 2], "a": 3, "b": ]} | {"a": 3, "b": 1}"#, Refused),
    ]);
}

#[test]
fn a_value_that_is_not_in_the_source_may_go_and_takes_nothing_with_it() {
    #[derive(Serialize, Deserialize, LlmOutput)]
    struct Bill {
        #[llm(sourced)]
        total: Option<u8>,
        #[llm(sourced)]
        fees: Vec<u8>,
        paid: Option<Cited<bool>>,
    }
    #[rustfmt::skip]
    play_on(Task::new("task").with_source("Fees of 4 and 5. Not paid."), whole::<Bill>(), &[
        (r#"{"total": 9, "fees": [4]} | {"fees": [4]}"#, Last(&[])),
        (r#"{"fees": [4, 9]} | {"fees": [4]}"#, Last(&["fees"])),
        (r#"{"fees": [4], "paid": {"quote": "Paid in full", "value": true}} | {"fees": [4]}"#, Last(&[])),
    ]);
}

#[test]
fn another_model_may_leave_out_a_field_but_no_row() {
    for (second, is_accepted) in [
        (r#"{"a": 30, "c": [1, 2]}"#, true),
        (r#"{"a": 30, "b": 2, "c": [1]}"#, false),
        (r#"{"a": 30, "b": 2}"#, false),
    ] {
        let model = ScriptedModel::new([r#"{"a": 300, "b": 2, "c": [1, 2]}"#, second]);
        let extractor = whole::<Row>().max_retries(0).escalate_to("large", 1);
        let done = extractor.run("task", |request| model.reply(request));
        assert_eq!(
            done.ok().map(|done| done.doubts()[0].path() == "b"),
            is_accepted.then_some(true),
            "{second}"
        );
    }
}

#[test]
fn a_choice_is_sent_on_every_attempt_and_a_bound_on_none() {
    #[derive(Deserialize, LlmOutput)]
    struct Price {
        #[llm(max = 100)]
        #[allow(dead_code)]
        v: rust_decimal::Decimal,
    }
    let with = |v: Value| json!({"type": "object", "properties": {"v": v}, "required": ["v"]});
    let lenient = with(json!({"type": "integer", "maximum": 100, "not": {"const": 5}}));
    for (ty, reply, rule, is_sent) in [
        (schema(&with(json!({"enum": ["red", "tan"]}))), r#"{"v": "blue"}"#, "tan", true),
        (Schema::lenient(&lenient.to_string()).unwrap(), r#"{"v": 999}"#, "maximum", false),
        (Price::schema().clone(), r#"{"v": "999.5"}"#, "maximum", false),
    ] {
        let model = ScriptedModel::new([reply; 2]);
        let extractor = Extractor::from_schema(ty).max_retries(1);
        assert!(extractor.run("task", |request| model.reply(request)).is_err());
        let has_rule = |request: &llm_json_core::Request| {
            request.schema().to_json_schema().to_value().to_string().contains(rule)
        };
        assert_eq!(Vec::from_iter(model.requests().iter().map(has_rule)), [is_sent; 2], "{reply}");
    }
}
