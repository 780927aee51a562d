//! How a table is asked for: in each wording, in examples, and of each provider.

use super::{GOOD, Person, TASK, ann_and_bo, decoder, people, run};
use crate::support::schema;
use llm_json_core::model::Constraint;
use llm_json_core::prompts::{Dialect, Wording};
use llm_json_core::{Extractor, LlmOutput, Reply, Task};
use serde::Deserialize;
use serde_json::{Value, json};

#[allow(dead_code)]
#[derive(Deserialize, LlmOutput)]
struct Club {
    #[llm(min_len = 1, max_len = 2)]
    board: Vec<Person>,
    members: Option<Vec<Person>>,
}

#[test]
fn each_wording_shows_the_header_and_a_row() {
    let text = |wording| people().schema().text(wording);
    assert_eq!(
        text(Wording::Compact),
        r#"[["name","age","city"],[<string>,<integer 0 to 150>,<string or null>],[<string>,<integer 0 to 150>,<string or null>]]
- an array of arrays: first the column names, then one row for each item
- [].age: In years."#
    );
    assert_eq!(
        text(Wording::TypeScript).split_once(" = ").unwrap().1,
        r#"[["name","age","city"], ...Array<[string, number /* In years. integer, 0 to 150 */, string | null]>];"#
    );
    let club = Extractor::<Club>::new().tables(true);
    for wording in [Wording::Compact, Wording::TypeScript, Wording::JsonSchema] {
        assert!(!club.schema().text(wording).contains("Person"), "{wording:?}");
    }
}

#[test]
fn its_json_schema_counts_items_as_the_reader_does() {
    let club = Extractor::<Club>::new().tables(true);
    let document = club.schema().to_json_schema().to_value();
    for len in 0..4 {
        let mut board = vec![json!(["name", "age", "city"])];
        board.extend((0..len).map(|age| json!(["Ann", age, null])));
        let reply = json!({"board": board});
        let is_read = decoder(&club).decode(reply.to_string()).is_ok();
        assert_eq!([jsonschema::is_valid(&document, &reply), is_read], [len == 1 || len == 2; 2]);
    }
}

#[test]
fn each_dialect_allows_the_table() {
    let table: Value = serde_json::from_str(GOOD).unwrap();
    for (dialect, reply) in [
        (Dialect::OpenAi, json!({"value": table})),
        (Dialect::Anthropic, json!({"value": table})),
        (Dialect::Gemini, table.clone()),
        (Dialect::LlamaCpp, table.clone()),
    ] {
        let done = people().run(TASK, |request| {
            let lowered = request.schema().lower(dialect).unwrap().to_value();
            assert!(jsonschema::is_valid(&lowered, &reply), "{lowered}");
            let allows_short_row = jsonschema::is_valid(&lowered, &json!([table[0], ["Ann", 41]]));
            assert!(dialect != Dialect::Gemini || !allows_short_row);
            Reply::new(reply.to_string()).with_constraint(Constraint::Schema(dialect))
        });
        assert_eq!(done.unwrap().value, ann_and_bo());
    }
}

#[cfg(feature = "mask")]
#[test]
fn a_mask_allows_the_table_and_no_other_header_or_length() {
    use llm_json_core::mask::{Masker, toktrie::ApproximateTokEnv};
    let masker = Masker::new(&ApproximateTokEnv::single_byte_env()).unwrap();
    let allows = |text: &str| {
        let mut mask = masker.start(people().schema()).unwrap();
        text.bytes().all(|byte| mask.advance(byte.into()).is_ok()) && mask.is_finished()
    };
    assert!(allows(GOOD) && allows("[]"));
    assert!(!allows(&GOOD.replace(",null", "")) && !allows(&GOOD.replace("city", "town")));
}

#[test]
fn examples_are_tables_whichever_is_set_first() {
    let example = |extractor: Extractor<Vec<Person>>| extractor.example("Two.", &ann_and_bo());
    let prompt = |extractor| run(extractor, TASK, &["[]"]).attempts.remove(0).prompt;
    let first = prompt(example(people()));
    assert!(first.replace(", ", ",").contains(GOOD), "{first}");
    assert_eq!(prompt(example(Extractor::new()).tables(true)), first);
    assert_eq!(prompt(example(people()).tables(false)), prompt(example(Extractor::new())));
    let chosen = prompt(example(people()).choices("[].city", ["Oslo"]));
    assert!(chosen.contains(r#"<integer 0 to 150>,"Oslo" or null]]"#), "{chosen}");
}

#[test]
fn only_flat_structs_are_rows() {
    let is_table = |property: Value| {
        let row = json!({"type": "object", "properties": {"a": property}});
        let list = Extractor::from_schema(schema(&json!({"type": "array", "items": row})));
        list.tables(true).schema().text(Wording::Compact).starts_with("[[")
    };
    assert!(is_table(json!({"type": ["string", "number", "null"]})));
    assert!(!is_table(json!({"type": "array"})) && !is_table(json!({})));
    assert!(!is_table(json!({"type": "string", "x-llm-verbatim": true})));
}

#[test]
fn it_is_in_a_fingerprint_only_when_on() {
    let task = Task::new(TASK);
    let plain = Extractor::<Vec<Person>>::new().fingerprint(&task);
    assert_ne!(people().fingerprint(&task), plain);
    assert_eq!(people().tables(false).fingerprint(&task), plain);
}

#[cfg(feature = "wire")]
#[test]
fn a_dialect_with_no_tuples_gives_way_to_json_mode_for_that_request() {
    use llm_json_core::testing::ScriptedModel;
    use llm_json_core::wire::Api;
    let bad = format!(r#"{{"board": {}}}"#, GOOD.replace("52", "252"));
    let model = ScriptedModel::new([&*bad, r#"{"age": 52}"#]);
    Extractor::<Club>::new().tables(true).run(TASK, |request| model.reply(request)).unwrap();
    let requests = model.requests();
    let body = |api: &Api, call: usize| api.body(&requests[call]).unwrap();
    for api in [Api::openai("m"), Api::ollama("m")] {
        assert_eq!(body(&api, 0)["response_format"]["type"], "json_object");
        assert_eq!(body(&api, 1)["response_format"]["type"], "json_schema");
    }
    assert!(body(&Api::anthropic("m"), 0)["output_config"].is_null());
    let gemini = &body(&Api::gemini("m"), 0)["generationConfig"]["responseJsonSchema"];
    assert!(gemini["properties"]["board"]["prefixItems"].is_array());
}

#[test]
fn the_rest_of_a_table_is_asked_for_under_its_header() {
    use llm_json_core::model::Finish;
    let start = r#"[["age","name"],[41,"Ann"],[52,"Bo"],[17,"Cy"],[68,"D"#;
    let rest = r#"[["name","age","city"],["Bo",52,null],["Cy",17,null],["Di",68,null]]"#;
    let replies = [Reply::new(start).with_finish(Finish::Length), Reply::new(rest)];
    let done = people().run(TASK, |request| replies[request.attempt() - 1].clone()).unwrap();
    assert_eq!((done.value.len(), done.doubts()), (4, &[][..]));
    let shown = done.attempts[1].prompt.replace([' ', '\n'], "");
    assert!(shown.contains(r#"["name","age","city"],["Bo",52,null],["Cy",17,null]"#), "{shown}");
}
