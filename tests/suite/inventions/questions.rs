//! What a retry asks, and the schema that is sent with it.

use super::{Bill, NO_TOTAL, WITH_TOTAL, absent, doubted, play};
use crate::support::{BAD, Ticket, schema};
use llm_json_core::doubt::Reason;
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput, Task};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::HashSet;

/// A path cuts a key of this length short.
const LONG_KEY: &str =
    "What is the total amount that the customer has to pay, including all taxes?";

/// The schema of an object that requires each of its `properties`.
fn object(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": required})
}

#[test]
fn a_faulty_field_is_asked_for_alone_with_its_rule_and_without_its_value() {
    let first = r#"{"seller": "Acme Tools", "boxes": 987, "total": 12.5}"#;
    let done = play(&Extractor::<Bill>::new(), WITH_TOTAL, &[first, r#"{"boxes": 3}"#]).unwrap();
    let prompt = &done.attempts[1].prompt;
    assert!(prompt.contains(WITH_TOTAL) && prompt.contains("100"), "{prompt}");
    assert!(!prompt.contains("987") && prompt.contains(r#"only the key "boxes""#), "{prompt}");
    assert_eq!(done.value, Bill { seller: "Acme Tools".to_owned(), boxes: 3, total: 12.5 });
}

#[test]
fn a_field_of_an_item_is_asked_for_with_what_tells_the_item_from_its_like() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Person {
        name: String,
        age: u8,
    }
    let first = r#"[{"name": "Ann", "age": 41}, {"name": "Bo", "age": 520}]"#;
    let people = Extractor::<Vec<Person>>::new();
    let done = play(&people, "Ann is 41, and Bo is 52.", &[first, r#"{"age": 52}"#]).unwrap();
    let prompt = &done.attempts[1].prompt;
    assert!(prompt.contains(r#"item 2 of 2, beside "name": "Bo""#), "{prompt}");
    assert_eq!((done.value[1].name.as_str(), done.value[1].age), ("Bo", 52));
}

#[test]
fn no_request_is_sent_twice_to_a_model_that_repeats_itself() {
    for reply in [BAD, r#"{"priority": 9}"#, "{", "I cannot say."] {
        let tickets = Extractor::<Ticket>::new().max_retries(5);
        let model = ScriptedModel::new([BAD, reply, reply, reply, reply, reply]);
        let error = tickets.run("Classify: it crashes.", |r| model.reply(r)).unwrap_err();
        let prompts: HashSet<&String> = error.attempts().iter().map(|one| &one.prompt).collect();
        assert_eq!(prompts.len(), error.attempts().len(), "{reply}");
        assert!(prompts.len() > 3, "{error}");
    }
}

#[test]
fn no_bound_is_sent_for_enforcement_and_a_source_lets_each_value_be_null() {
    for dialect in [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp] {
        for has_source in [false, true] {
            let mut task = Task::new(WITH_TOTAL);
            if has_source {
                task = task.with_source(WITH_TOTAL);
            }
            let model = ScriptedModel::new([NO_TOTAL.replace("null", "12.5")]);
            Extractor::<Bill>::new().run(task, |request| model.reply(request)).unwrap();
            let request = &model.requests()[0];
            assert!(request.prompt().contains("100"));

            let sent = serde_json::to_value(request.schema().lower(dialect).unwrap()).unwrap();
            let grammar = jsonschema::validator_for(&sent).unwrap();
            let allows =
                |boxes| grammar.is_valid(&json!({"seller": "", "boxes": boxes, "total": 1}));
            assert!(allows(json!(250)) && !allows(json!("many")), "{sent}");
            assert_eq!(allows(json!(null)), has_source, "{sent}");
        }
    }
}

#[test]
fn a_type_too_wide_for_the_offer_of_null_is_sent_without_it() {
    let keys: Vec<String> = (0..60).map(|n| format!("field_{n}")).collect();
    let fields: Map<_, _> =
        keys.iter().map(|key| (key.clone(), json!({"type": "string"}))).collect();
    let wide = schema(&json!({"type": "object", "properties": fields, "required": keys}));
    let model = ScriptedModel::new(["null"]);
    let task = Task::new("Read it.").with_source("A form.");
    Extractor::<Value>::from_schema(wide).max_retries(0).run(task, |r| model.reply(r)).unwrap_err();
    let sent = model.requests()[0].schema().lower(Dialect::Anthropic).unwrap().to_value();
    assert_eq!(sent["properties"]["field_59"]["type"], "string");
}

#[test]
fn a_field_is_taken_from_among_others_which_stay_as_they_passed() {
    let bills = Extractor::<Bill>::new();
    let first = r#"{"seller": "Acme Tools", "boxes": "some", "total": 12.5}"#;
    let done =
        play(&bills, WITH_TOTAL, &[first, r#"{"seller": "Acme Tools", "boxes": 3}"#]).unwrap();
    assert_eq!((done.value.boxes, done.value.total, done.doubts().len()), (3, 12.5, 0));
    assert!(done.attempts[1].prompt.ends_with(r#"It needs only the key "boxes"."#));

    let changed = r#"{"seller": "Acme", "boxes": 3}"#;
    let done = play(&bills, WITH_TOTAL, &[first, changed]).unwrap();
    assert_eq!(done.value, Bill { seller: "Acme Tools".to_owned(), boxes: 3, total: 12.5 });
    let [doubt] = done.doubts() else { panic!("{:?}", done.doubts()) };
    assert_eq!((doubt.path(), doubt.reasons()), ("seller", &[Reason::Changed][..]));

    let denied = r#"{"seller": null, "boxes": 3}"#;
    assert!(play(&bills.max_retries(1), WITH_TOTAL, &[first, denied]).is_err());
}

#[test]
fn a_field_of_an_inner_object_is_taken_from_beside_unchanged_siblings() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Address {
        street: String,
        city: String,
        #[llm(min_len = 5)]
        zip: String,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Order {
        id: String,
        address: Address,
    }
    let orders = Extractor::<Order>::new().max_retries(1);
    let task = "Order A1 goes to Rue Neuve, 69001 Lyon, from 75001 Paris.";
    let first = r#"{"id": "A1", "address": {"street": "Rue Neuve", "city": "Lyon", "zip": "690"}}"#;
    let done = play(&orders, task, &[first, r#"{"city": "Lyon", "zip": "69001"}"#]).unwrap();
    let Order { id, address: Address { street, city, zip } } = &done.value;
    assert_eq!([id, street, city, zip], ["A1", "Rue Neuve", "Lyon", "69001"]);

    // The first reply gave the address, so a retry that fails does not show it to be absent.
    let error = play(&orders, task, &[first, r#"{"city": "Paris", "zip": "75001"}"#]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Exhausted);
}

#[test]
fn an_empty_string_is_asked_about_as_a_gap_with_no_demand_for_a_value() {
    let brand = json!({"type": "string", "minLength": 1});
    let product = json!({"type": "object", "properties": {"brand": brand}, "required": ["brand"]});
    let products = Extractor::<Value>::from_schema(schema(&product));
    let replies = [r#"{"brand": ""}"#, r#"{"brand": "Acme"}"#];
    let done = play(&products, "Acme tea, 20 bags", &replies).unwrap();
    let prompt = &done.attempts[1].prompt;
    assert!(prompt.contains("or null") && !prompt.contains("expected"), "{prompt}");
}

#[test]
fn a_bound_is_repeated_unless_the_format_has_it_and_the_task_is_only_to_be_read_again() {
    let question = |task, boxes: &str| {
        let first = format!(r#"{{"seller": "Acme Tools", "boxes": {boxes}, "total": 12.5}}"#);
        let done = play(&Extractor::<Bill>::new(), task, &[&first, r#"{"boxes": 3}"#]).unwrap();
        done.attempts[1].prompt.clone()
    };
    assert!(!question(WITH_TOTAL, "987").contains("expected"));
    assert!(question("Make up a bill.", "987").contains("at most 100"));
    assert!(question("Acme Tools, order 987: 3 boxes, 12.50", "987").contains("at most 100"));

    #[derive(Debug, Deserialize, LlmOutput)]
    struct Stock {
        name: String,
        count: u32,
    }
    let replies = [r#"{"name": "nails", "count": 99999999999}"#, r#"{"count": 3}"#];
    let done = play(&Extractor::<Stock>::new(), "3 nails", &replies).unwrap();
    assert!(done.attempts[1].prompt.contains("4294967295"));
    assert_eq!((&*done.value.name, done.value.count), ("nails", 3));
}

#[test]
fn a_value_of_the_wrong_type_is_shown_and_a_filler_is_not() {
    for (total, is_shown) in [("12.50 in all", true), ("unknown", false)] {
        let first = json!({"seller": "Acme Tools", "boxes": 3, "total": total}).to_string();
        let done = play(&Extractor::<Bill>::new(), WITH_TOTAL, &[&first, r#"{"total": 12.5}"#]);
        assert_eq!(done.unwrap().attempts[1].prompt.contains(total), is_shown, "{total}");
    }
}

#[test]
fn a_field_is_asked_for_and_read_in_the_same_way_whatever_its_key() {
    let retry = |key: &str| {
        let text = json!({"type": "string"});
        // These keys come first and last whether or not serde_json sorts them.
        let form = object(json!({"A": text, key: {"type": "number"}, "z": text}));
        let first = json!({"A": "Acme Tools", key: null, "z": "Thank you"}).to_string();
        let second = json!({"A": "Acme", key: 12.5}).to_string();
        let extractor = Extractor::from_schema(schema(&form));
        let done = play(&extractor, "Acme Tools 12.50 Thank you", &[&first, &second]).unwrap();
        assert_eq!(done.value, json!({"A": "Acme Tools", key: 12.5, "z": "Thank you"}));
        done.attempts[1].prompt.replace(key, "total")
    };
    for key in ["Net total", "net.total", "total[0]", "total (€)", LONG_KEY] {
        assert_eq!(retry(key), retry("total"), "{key}");
    }
}

#[test]
fn a_long_key_that_was_left_out_is_held_to_the_task() {
    let form = object(json!({"seller": {"type": "string"}, LONG_KEY: {"type": "number"}}));
    let bills = Extractor::from_schema(schema(&form));
    let first = r#"{"seller": "Acme Tools"}"#;
    let source = || Task::new("Read it.").with_source(WITH_TOTAL);
    let done = play(&bills, source(), &[first, &json!({LONG_KEY: 12.5}).to_string()]).unwrap();
    assert_eq!((&done.value[LONG_KEY], done.doubts()), (&json!(12.5), &[][..]));

    for invented in [json!({LONG_KEY: 55}), json!({"seller": "Acme Tools", LONG_KEY: 55})] {
        let replies = [first, &invented.to_string()];
        assert_eq!(doubted(&play(&bills, WITH_TOTAL, &replies).unwrap()).len(), 1);
        let error = play(&bills, source(), &replies).unwrap_err();
        assert_eq!(
            error.absence().unwrap().rest(),
            &json!({"seller": "Acme Tools", LONG_KEY: null})
        );
    }
}

#[test]
fn a_numbered_key_is_never_one_of_the_schema() {
    let part = object(json!({"score": {"type": "integer"}}));
    let form = object(json!({"part_1": part, "part_2": part, "part_3": part}));
    let first =
        r#"{"part_1": {"score": 11}, "part_2": {"score": null}, "part_3": {"score": null}}"#;
    let replies = [first, r#"{"fix_1": 22, "fix_2": 33}"#];
    let done = play(&Extractor::from_schema(schema(&form)), "11, 22 and 33", &replies).unwrap();
    assert!(done.attempts[1].prompt.contains("fix_1 is part_2.score"));
    assert_eq!([&done.value["part_2"]["score"], &done.value["part_3"]["score"]], [22, 33]);
}

#[test]
fn an_inner_field_is_taken_from_its_place_in_the_answer_and_from_no_other() {
    let line = object(json!({"price": {"type": "number"}, "qty": {"type": "integer"}}));
    let form = object(json!({"id": {"type": "integer"}, "bought": line, "sold": line}));
    let trades = Extractor::from_schema(schema(&form)).max_retries(1);
    let task = "Trade 7: bought 2 at 3.10, sold 5 at 4.40";
    let with_sold =
        |sold: Value| json!({"id": 7, "bought": {"price": 3.1, "qty": 2}, "sold": sold});
    let right = with_sold(json!({"price": 4.4, "qty": 5}));
    for sold in
        [json!({"qty": 5}), json!({"price": null, "qty": 5}), json!({"price": "x", "qty": 5})]
    {
        let first = with_sold(sold).to_string();
        for retry in
            [r#"{"sold": {"price": 4.4}}"#, r#"{"id": 7, "sold": {"price": 4.4, "qty": 5}}"#]
        {
            let done = play(&trades, task, &[&first, retry]).unwrap();
            assert_eq!((&done.value, done.doubts()), (&right, &[][..]), "{first} {retry}");
        }
        for retry in [r#"{"bought": {"price": 4.4}}"#, r#"{"sold": {"price": 4.4, "qty": 2}}"#] {
            assert!(play(&trades, task, &[&first, retry]).is_err(), "{first} {retry}");
        }
    }
    let first = with_sold(json!({"price": null, "qty": 5})).to_string();
    assert_eq!(absent(play(&trades, task, &[&first, r#"{"sold": {"price": 9}}"#])), ["sold.price"]);
}
