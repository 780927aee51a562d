//! Typed partial values and snapshots, under every provider's encoding.

use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect;
use llm_json_core::streaming::{Event, Partial};
use llm_json_core::{Extractor, LlmOutput, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Debug, Deserialize, LlmOutput)]
#[llm(partial(Debug, Serialize))]
#[expect(dead_code)]
struct Dish {
    name: String,
    #[llm(one_of = ["easy", "hard"])]
    level: String,
    grams: BTreeMap<String, u16>,
}

#[test]
fn a_partial_value_has_its_own_types_shape_and_ends_as_the_answer() {
    let dish =
        |grams: &str| format!(r#"{{"name": "Thin pancakes", "level": "EASY", "grams": {grams}}}"#);
    let (plain, pairs) = (dish(r#"{"flour": "200"}"#), dish(r#"[{"key": "flour", "value": 200}]"#));
    let whole = json!([{"name": "Thin pancakes", "level": "easy", "grams": {"flour": 200}}]);
    for (constraint, text) in [
        (Constraint::PromptOnly, format!("Sure: [{plain},]")),
        (Constraint::Schema(Dialect::OpenAi), format!(r#"{{"value": [{pairs}]}}"#)),
    ] {
        let replies = [text.replace("EASY", "so-so").replace("Thin", "Wrong"), text];
        let model = |request: &llm_json_core::Request| {
            let chunk = |c: char| Reply::new(c).with_constraint(constraint);
            replies[request.attempt() - 1].chars().map(chunk).collect::<Vec<_>>()
        };
        let (mut dishes, mut seen) = (Vec::<PartialDish>::default(), Vec::<(Value, Value)>::new());
        let on_event = |event: Event, snapshot: llm_json_core::streaming::Snapshot<'_>| {
            dishes.apply(&event);
            seen.push((json!(dishes), snapshot.to_value()));
        };
        Extractor::<Vec<Dish>>::new().run_stream("Dishes?", model, on_event).unwrap();
        assert!(
            seen.iter()
                .any(|(typed, untyped)| typed[0]["name"] == "Thin p"
                    && untyped[0]["name"] == "Thin p"),
            "{seen:#?}"
        );
        assert!(
            seen.iter()
                .all(|(typed, _)| typed[0]["level"].is_null() || typed[0]["level"] == "easy")
        );
        assert_eq!(seen.last().unwrap(), &(whole.clone(), whole.clone()));
    }
}
