//! An operation does not land on a value that it was not meant for in silence.

use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub(super) struct Row {
    pub(super) item: String,
    pub(super) qty: u32,
    #[llm(skip)]
    #[serde(default)]
    pub(super) id: u32,
}

pub(super) fn row(item: &str, qty: u32, id: u32) -> Row {
    Row { item: item.into(), qty, id }
}

#[test]
fn a_retry_that_turns_to_another_place_is_doubted() {
    let moved = json!({"op": "move", "from": "/tags/2", "path": "/tags/0"});
    let cases = [
        (remove("/pets/Max"), remove("/pets/Rex")),
        (remove("/pets/Max"), remove("/city")),
        (remove("/nickname"), replace("/city", ())),
        (remove("/tags/3"), remove("/tags/2")),
        (replace("/pets/Max/legs", 2), replace("/pets/Polly/legs", 2)),
        (replace("/pets/Max/legs", 3), replace("/pets/Rex/legs", 3)),
        (replace("/pets/Max/age", 3), replace("/age", 3)),
        (replace("/phones/work", "3"), replace("/phones/a~1b", "3")),
        (moved, remove("/tags/2")),
    ];
    for (first, second) in cases {
        let done = update("Max, 3.", &[json!([first]), json!([second])]).unwrap();
        assert!(!done.doubts().is_empty(), "{first} and then {second}");
    }
}

#[test]
fn a_retry_that_respells_its_path_is_not() {
    let cases = [
        (remove("/pets/rex"), remove("/pets/Rex")),
        (remove("/City"), remove("/city")),
        (remove("/tags/green"), remove("/tags/1")),
        (remove("tags[1]"), remove("/tags/1")),
        (json!({"op": "remove", "path": "/tags", "value": "red"}), remove("/tags/0")),
        (replace("/animals/Rex/feet", 3), replace("/pets/0/legs", 3)),
        (replace("/pets/Max/legs", 3), add("/pets/-", pet("Max", 3))),
        (replace("/phones/work", "3"), add("/phones/work", "3")),
    ];
    for (first, second) in cases {
        let done = update("Max, 3.", &[json!([first]), json!([second])]).unwrap();
        assert_eq!((done.changes().len(), doubts(&done)), (1, vec![]), "{first}");
    }
}

#[test]
fn an_item_that_is_replaced_by_its_neighbour_is_queried() {
    let fields = json!({"item": {"type": "string"}, "qty": {"type": "integer"}});
    let extractor =
        at_run_time(json!({"type": "array", "items": {"type": "object", "properties": fields}}));
    let line = |item: &str, qty: u32| json!({"item": item, "qty": qty});
    let stored = [line("bolt", 1), line("nut", 2), line("pin", 3)];
    let task = || Task::new("No bolts, and 5 pins.").with_current(&stored);
    let shifted = json!([remove("/0"), replace("/1", line("pin", 5))]);
    let done = run(&extractor, task(), &[shifted.clone(), json!([replace("/2/qty", 5)])]).unwrap();
    assert_eq!(done.value, json!([line("nut", 2), line("pin", 5)]));
    assert_eq!(doubts(&run(&extractor, task(), &[shifted]).unwrap()), ["[0]"]);
    let done = run(&extractor, task(), &[json!([replace("/1", line("gear", 5))])]).unwrap();
    assert_eq!((done.attempts.len(), doubts(&done)), (1, vec![]));
}

#[test]
fn hidden_keys_do_not_pass_to_another_item_unasked() {
    let of = |replies: &[Value]| {
        let task = Task::new("7 of gear.").with_current(&[row("nut", 2, 9)]);
        let done = run(&Extractor::<Vec<Row>>::new(), task, replies).unwrap();
        (done.value[0].id, done.doubts().len())
    };
    let gear = json!({"item": "gear", "qty": 7});
    let other = json!([replace("/0", &gear)]);
    assert_eq!(of(&[json!([replace("/0", json!({"item": "nut", "qty": 7}))])]), (9, 0));
    assert_eq!(of(&[other.clone(), json!([replace("/0/item", "gear")])]), (9, 0));
    assert_eq!(of(&[other.clone(), json!([remove("/0"), add("/0", &gear)])]).0, 0);
    assert_eq!(of(&[other]), (9, 1));
}

#[test]
fn an_undeclared_key_that_is_shown_raises_no_query() {
    let fields = json!({"item": {"type": "string"}, "qty": {"type": "integer"}});
    let line =
        json!({"type": "object", "properties": fields, "dependentRequired": {"size": ["qty"]}});
    let schema = Schema::lenient(&json!({"type": "array", "items": line}).to_string()).unwrap();
    let task =
        Task::new("7 of gear, M8.").with_current(&json!([{"item": "nut", "qty": 2, "size": "M8"}]));
    let gear = json!({"item": "gear", "qty": 7, "size": "M8"});
    let done =
        run(&Extractor::from_schema(schema), task, &[json!([replace("/0", &gear)])]).unwrap();
    assert_eq!((done.attempts.len(), doubts(&done)), (1, vec![]));
    assert_eq!(done.value, json!([gear]));
}

#[test]
fn a_remark_or_a_placeholder_is_not_stored_in_silence() {
    let task = Task::new("Hello, Bo.").with_current(&json!({}));
    let extractor = Extractor::<BTreeMap<String, String>>::new();
    let done = run(&extractor, task, &[json!({"message": "no change", "name": "Bo"})]).unwrap();
    assert_eq!(doubts(&done), ["message"]);
    let done = update("Hello.", &[json!([replace("/city", "<new value>")])]).unwrap();
    assert_eq!((done.attempts.len(), doubts(&done)), (2, vec!["city"]));
}

#[test]
fn a_key_that_differs_only_by_case_is_queried() {
    let done = update("rex has 3 legs.", &[json!([add("/pets/-", pet("rex", 3))])]).unwrap();
    assert_eq!((done.attempts.len(), doubts(&done)), (2, vec!["pets[2]"]));
}

#[test]
fn a_field_that_was_left_out_can_be_replaced() {
    let task = Task::new("Bold.").with_current(&json!({"name": "Rex", "legs": 4}));
    let done = run(&Extractor::<Pet>::new(), task, &[json!([replace("/note", "Bold")])]).unwrap();
    assert_eq!((done.value.note.as_deref(), done.status), (Some("Bold"), Status::Clean));
}

#[test]
fn a_model_is_told_how_to_change_a_variant() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Payment {
        Card { last: String },
        Cash,
    }
    let task = Task::new("By cash.").with_current(&[Payment::Card { last: "1234".into() }]);
    let replies =
        [json!([replace("/0/kind", "Cash")]), json!([replace("/0", json!({"kind": "Cash"}))])];
    let done = run(&Extractor::<Vec<Option<Payment>>>::new(), task, &replies).unwrap();
    assert_eq!((&done.value, doubts(&done)), (&vec![Some(Payment::Cash)], vec![]));
    assert!(done.attempts[1].prompt.contains("to change the variant"));
}
