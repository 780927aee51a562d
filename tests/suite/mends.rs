//! What a retry does to values that had not passed: refused keys, faulty scalars and half-written ones.

use crate::support::schema;
use llm_json_core::doubt::Reason;
use llm_json_core::model::Finish;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, Reply};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

fn run<T>(extractor: Extractor<T>, replies: [impl Into<Reply>; 2]) -> Extraction<T> {
    let model = ScriptedModel::new(replies.map(Into::<Reply>::into));
    extractor.run("Two of them are 30 and 40.", |request| model.reply(request)).unwrap()
}

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

#[test]
fn a_value_under_a_faulty_key_stays_or_is_in_doubt() {
    let first = r#"{"1": 10, "two": 20, "three": 30}"#;
    for (first, second, paths) in [
        (first, r#"{"1": 10, "2": 20, "3": 30}"#, &[][..]),
        (first, r#"{"1": 10, "2": 99, "3": 30}"#, &["2"]),
        (first, r#"{"1": 10, "2": 30, "3": 20}"#, &["2", "3"]),
        (first, r#"{"1": 10, "2": 20}"#, &[""]),
        (r#"{"1": 10, "1": 20}"#, r#"{"1": 10}"#, &["1"]),
    ] {
        let done = run(Extractor::<BTreeMap<u8, u8>>::new(), [first, second]);
        assert_eq!(doubted(&done), paths, "{second}");
    }
}

#[test]
fn a_map_that_is_asked_for_alone_is_shown_with_its_faulty_key_and_held_to_it() {
    let colours = json!({"properties": {"red": {}, "green": {}}, "additionalProperties": false});
    let stock = schema(&json!({"properties": {"stock": colours, "owner": {}}}));
    for (green, paths) in [(&[17, 18][..], &[][..]), (&[17], &["stock.green"])] {
        let first = json!({"owner": "Ann", "stock": {"red": 1, "vert": [17, 18]}});
        let second = json!({"part_1": {"red": 1, "green": green}});
        let extractor = Extractor::<Value>::from_schema(stock.clone()).targeted_retries(true);
        let done = run(extractor, [first.to_string(), second.to_string()]);
        assert!(done.attempts[1].prompt.contains("17"));
        assert_eq!(doubted(&done), paths);
    }
}

#[test]
fn mends_that_have_plainly_changed_places_are_in_doubt() {
    for (first, second, paths) in [
        ("[300, 5, 400]", r#"{"part_1": 40, "part_2": 30}"#, &["[0]", "[2]"][..]),
        ("[300, 5, 400]", "[40, 5, 30]", &["[0]", "[2]"]),
        ("[310, 420, 530]", "[42, 53, 31]", &["[0]", "[1]", "[2]"]),
        ("[300, 5, 400]", r#"{"part_1": 30, "part_2": 40}"#, &[]),
        ("[999, 5, 256]", r#"{"part_1": 99, "part_2": 56}"#, &["[0]", "[2]"]),
        ("[300, 5, 400]", r#"{"part_1": 7, "part_2": 8}"#, &[]),
    ] {
        let done = run(Extractor::<Vec<u8>>::new().targeted_retries(true), [first, second]);
        assert_eq!(doubted(&done), paths, "{second}");
    }
    let done = run(Extractor::<BTreeSet<u8>>::new(), ["[300, 400]", "[40, 30]"]);
    assert_eq!(done.doubts(), []);
}

fn after_a_cut(start: &str, rest: &str) -> Extraction<Value> {
    run(Extractor::new(), [Reply::new(start).with_finish(Finish::Length), Reply::new(rest)])
}

#[test]
fn a_value_that_was_half_written_goes_on_or_is_in_doubt() {
    for (start, rest, path) in [
        ("[10, 20, 30, 4", "[20, 30, 50]", "[3]"),
        ("[10, 20, 30, 4", "[20, 30, 50, 4]", "[3]"),
        ("[10, 20, 30, 4.", "[20, 30, 50]", "[3]"),
        ("[10, 20, 30, -", "[20, 30, 50]", "[3]"),
        ("[10, 20, 30, 4", "[20, 30]", ""),
        (r#"["a", "b", "c", "da"#, r#"["b", "c", "e"]"#, "[3]"),
        (r#"["a", "b", "c", "da"#, r#"["b", "c", "e", "da"]"#, "[3]"),
        (r#"["a", "b", "c", "da\u00"#, r#"["b", "c", "e"]"#, "[3]"),
        ("['a', 'b', 'c', 'da", r#"["b", "c", "e"]"#, "[3]"),
        (r#"[1, 2, 3, {"name": "Da"#, r#"[2, 3, {"name": "Eve"}]"#, "[3].name"),
        (r#"[1, 2, 3, {"na"#, "[2, 3]", ""),
        (r#"{"a": 1, "b": "hel"#, r#"{"a": 1, "b": "bye"}"#, "b"),
        (r#"{"a": 1, "b": "hel"#, r#"{"a": 1}"#, "b"),
    ] {
        let done = after_a_cut(start, rest);
        assert_eq!(doubted(&done), [path], "{start} and {rest}");
        assert_eq!(done.doubts()[0].reasons(), [Reason::Seam]);
    }
}

#[test]
fn a_doubt_shows_half_a_value_as_half() {
    let row = json!({"properties": {"id": {}, "price": {}, "unit": {}}, "required": ["unit"]});
    let start = Reply::new(r#"[{"id": 7, "price": 4."#).with_finish(Finish::Length);
    let done =
        run(Extractor::<Value>::from_schema(schema(&json!({"items": row}))), [start, "[]".into()]);
    assert_eq!(done.doubts()[0].others()[0].value, json!({"id": 7, "price": "4.…"}));
}

#[test]
fn a_faithful_model_leaves_no_doubt_unless_it_was_cut_off_at_the_end_of_a_value() {
    let whole = r#"{"rows": [{"n": "Zo\u00eb \"Z\"", "q": -1.5}, {"n": null, "q": [true, 20]},
        "a], b", 0.25, null, {"n": "\ud83d\ude00\n", "q": {}}], "note": null, "total": 125}"#;
    for whole in [whole, "{a: 'x', b: None, c: [-4.5, 'y']}"] {
        for start in (1..whole.len()).map(|end| &whole[..end]) {
            // Only there can it not be told from a model that closes half a value.
            let is_at_end_of_value = whole[start.len()..].starts_with(['"', '\'', ',', ']', '}']);
            let done = after_a_cut(start, whole);
            assert!(done.doubts().len() <= usize::from(is_at_end_of_value), "{start}");
        }
    }
}

#[test]
fn a_value_in_the_second_cut_of_a_list_is_held_too() {
    let cut = |text| Reply::new(text).with_finish(Finish::Length);
    for (last, count) in [("[40, 50, 65, 70]", 0), ("[40, 50, 70]", 1)] {
        let model =
            ScriptedModel::new([cut("[10, 20, 30, 4"), cut("[20, 30, 40, 50, 6"), last.into()]);
        let done = Extractor::<Vec<u8>>::new().run("task", |request| model.reply(request)).unwrap();
        assert_eq!(done.doubts().len(), count, "{last}");
    }
}

#[test]
fn an_answer_that_is_one_string_is_held_to_its_start() {
    let start = Reply::new(r#""The tenant shall not"#).with_finish(Finish::Length);
    for (rest, paths) in [
        (r#""sublet it.""#, &[""][..]),
        ("null", &[""]),
        (r#""The tenant shall not sublet it.""#, &[]),
    ] {
        let done = run(Extractor::<Option<String>>::new(), [start.clone(), rest.into()]);
        assert_eq!(doubted(&done), paths, "{rest}");
    }
}

#[test]
fn a_string_that_was_cut_off_after_a_backslash_is_missed() {
    #[derive(Debug, serde::Deserialize, llm_json_core::LlmOutput)]
    struct File {
        size: u8,
        path: Option<String>,
    }
    let replies = [r#"{"size": 1, "path": "C:\\di"#, r#"{"size": 1}"#];
    let done =
        Extractor::<File>::new().run("Read it.", |request| replies[request.attempt() - 1]).unwrap();
    assert_eq!((done.value.size, &done.value.path, done.doubts()[0].path()), (1, &None, "path"));
}
