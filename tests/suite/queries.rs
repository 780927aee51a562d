//! Replies that are valid as they stand, but may not mean what they say.

#![allow(dead_code)]

use crate::properties::for_each_seed;
use crate::support::{assert_issues, decoder, issues, random};
use llm_json_core::doubt::Reason;
use llm_json_core::read::{Code, Decoder, Mode};
use llm_json_core::streaming::Event;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, LlmOutput, Schema, Status};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::Cell;

#[derive(Debug, Deserialize, LlmOutput)]
struct Order {
    count: u32,
    lines: Vec<Line>,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    text: String,
    #[llm(format = "email")]
    contact: Option<String>,
}

fn order(count: &str, line: &str) -> String {
    format!(r#"{{"count": {count}, "lines": [{{{line}}}]}}"#)
}

/// A reply for each kind of query, and the query's path.
fn queried() -> [(String, &'static str); 7] {
    [
        (order("1", r#""text": "x", "correo": "a@b.org""#), "lines[0].correo"),
        (order(r#"1, "correo": "a@b.org""#, r#""text": "x""#), "correo"),
        (order(r#"1, "final_count": 2"#, r#""text": "x""#), "final_count"),
        (order("1", r#""text": "$\nu$""#), "lines[0].text"),
        (order("1", r#""text": "C:\new""#), "lines[0].text"),
        (order("1", r#""text": "x</text><parameter name=\"contact\">a@b.org""#), "lines[0].text"),
        (order("2.000", r#""text": "x""#), "count"),
    ]
}

/// The paths that have a warning, which must be those in doubt for a query.
fn confirmed<T>(done: &Extraction<T>) -> Vec<&str> {
    let doubts = done.doubts().iter().filter(|doubt| doubt.reasons().contains(&Reason::Queried));
    let paths: Vec<&str> = doubts.map(|doubt| doubt.path()).collect();
    assert!(paths.iter().all(|path| done.warnings().iter().any(|warning| warning.path() == *path)));
    paths
}

fn run<T: LlmOutput>(replies: &[&str]) -> Extraction<T> {
    let model = ScriptedModel::new(replies.iter().copied());
    let extractor = Extractor::<T>::new().max_retries(4);
    let done = extractor.run("Read it: 1200, 2500.", |request| model.reply(request));
    model.assert_calls(replies.len());
    done.unwrap()
}

#[test]
fn each_kind_of_query_names_its_place() {
    for (reply, path) in queried() {
        assert_issues::<Order>(&reply, &[(path, Code::Query)]);
    }
}

#[test]
fn the_loop_asks_once_and_takes_the_same_again_with_a_warning_and_a_doubt() {
    for ((reply, path), targeted) in queried().iter().flat_map(|one| [(one, false), (one, true)]) {
        let extractor = Extractor::<Order>::new().targeted_retries(targeted);
        let model = ScriptedModel::new([reply.as_str(); 2]);
        let done = extractor.run("Read it.", |request| model.reply(request)).unwrap();
        model.assert_calls(2);
        model.assert_prompt_contains(2, path);
        assert_eq!(confirmed(&done), [*path], "{reply}");

        let (model, mut last) = (ScriptedModel::new([reply.as_str(); 2]), Value::Null);
        let streamed = extractor.run_stream(
            "Read it.",
            |request| model.stream(request, 3),
            |event, so_far| {
                if matches!(event, Event::Finished(_)) {
                    last = so_far.to_value();
                }
            },
        );
        let streamed = streamed.unwrap();
        assert_eq!(format!("{:?}", streamed.value), format!("{:?}", done.value));
        assert_eq!(confirmed(&streamed), [*path], "{reply}");
        assert_eq!(last["lines"][0]["text"], done.value.lines[0].text, "{reply}");
    }
}

#[test]
fn what_is_confirmed_is_taken_as_written() {
    let (tex, key) =
        (order("2.000", r#""text": "$\nu$""#), order("1", r#""text": "x", "correo": "a@b.org""#));
    let Order { count, lines } = run::<Order>(&[&tex, &tex]).value;
    assert_eq!((count, &*lines[0].text), (2, "$\nu$"));
    assert_eq!(run::<Order>(&[&key, &key]).value.lines[0].contact, None);
    assert_eq!(run::<Vec<u32>>(&["[1,200, 2,500]"; 2]).value, [1, 200, 2, 500]);
    assert_eq!(run::<Vec<String>>(&["[red, blue]"; 2]).value, ["red", "blue"]);
}

#[test]
fn a_model_that_mends_what_was_queried_leaves_no_doubt() {
    for (first, then) in [
        (r#""text": "x", "correo": "a@b.org""#, r#""text": "x", "contact": "a@b.org""#),
        (r#""text": "$\nu$""#, r#""text": "$\\nu$""#),
        (
            r#""text": "x</text><parameter name=\"contact\">a@b.org""#,
            r#""text": "x", "contact": "a@b.org""#,
        ),
    ] {
        let done = run::<Order>(&[&order("1", first), &order("1", then)]);
        assert!(done.doubts().is_empty() && done.warnings().is_empty(), "{:?}", done.doubts());
    }
    let done = run::<Order>(&[
        &order(r#"1, "final_count": 2"#, r#""text": "x""#),
        &order("2", r#""text": "x""#),
    ]);
    assert_eq!((done.value.count, confirmed(&done).len()), (2, 0));
    for done in [
        run::<Vec<u32>>(&["[1,200, 2,500]", "[1200, 2500]"]),
        run::<Vec<u32>>(&["[1.200, 2.000]", "[1200, 2500]"]),
    ] {
        assert_eq!((&done.value[..], done.doubts()), (&[1200, 2500][..], &[][..]));
    }
    let done = run::<Vec<String>>(&["[rot, blau, sonst]", r#"["rot", "blau"]"#]);
    assert_eq!((done.value.len(), done.doubts()), (2, &[][..]));
}

#[test]
fn only_what_was_asked_about_is_confirmed() {
    let [nu, ne] = ["nu", "ne"].map(|tex| order("1", &format!(r#""text": "$\{tex}$""#)));
    assert_eq!(run::<Order>(&[&nu, &ne, &ne]).value.lines[0].text, "$\ne$");
    let [correo, poczta] =
        ["correo", "poczta"].map(|key| order("1", &format!(r#""text": "x", "{key}": "a@b.org""#)));
    assert_eq!(confirmed(&run::<Order>(&[&correo, &poczta, &poczta])), ["lines[0].poczta"]);
}

#[test]
fn a_query_asked_beside_a_fault_is_not_asked_again() {
    let [bad, good] = ["-1", "1"].map(|count| order(count, r#""text": "$\nu$""#));
    assert_eq!(confirmed(&run::<Order>(&[&bad, &good])), ["lines[0].text"]);
    assert_eq!(confirmed(&run::<Order>(&[&bad, &bad, &good])), ["lines[0].text"]);
}

#[test]
fn with_no_retry_left_a_query_fails_the_run() {
    for (reply, _) in queried() {
        assert!(
            Extractor::<Order>::new().max_retries(0).run("Read it.", |_| reply.clone()).is_err()
        );
    }
}

#[test]
fn a_query_is_listed_beside_faults() {
    let reply = order("-1", r#""text": "$\nu$""#);
    assert_issues::<Order>(&reply, &[("lines[0].text", Code::Query), ("count", Code::OutOfRange)]);
}

#[test]
fn what_could_fill_no_field_is_dropped_unasked() {
    let parsed = Order::from_reply(order("1", r#""text": "x", "remark": "$\nu$ is no address""#));
    assert_eq!(parsed.unwrap().status(), Status::Repaired);
}

#[test]
fn salvage_drops_a_queried_key_and_says_so() {
    let reply = order("1", r#""text": "x", "correo": "a@b.org""#);
    let parsed = Order::decoder().mode(Mode::Salvage).decode(reply).unwrap();
    assert_eq!(parsed.status(), Status::Salvaged);
}

#[test]
fn only_the_branch_that_was_taken_has_vacant_fields() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "do")]
    enum Act {
        Stop,
        Say { text: Option<String> },
    }
    assert!(Act::from_reply(r#"{"do": "Stop", "why": "tired"}"#).is_ok());
    assert_issues::<Act>(r#"{"do": "Say", "words": "hi"}"#, &[("words", Code::Query)]);
}

#[test]
fn a_key_that_serde_would_drop_is_queried_though_it_knows_aliases() {
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    struct Address {
        city: String,
        #[serde(alias = "zip")]
        postcode: Option<String>,
    }
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    struct Flat {
        #[serde(flatten)]
        address: Address,
    }
    let reply = r#"{"city": "Ely", "plz": "1011"}"#;
    assert_issues::<Address>(reply, &[("plz", Code::Query)]);
    assert_issues::<Flat>(reply, &[("plz", Code::Query)]);
}

#[test]
fn no_new_line_or_indent_of_valid_json_is_changed() {
    const PIECES: [&str; 16] = [
        "\n", "\n\t", "\n  \t", "mid", "abla", "eq", "e", "u", "heta", "ext{", "$", "$$", " ", "x",
        "\\", "C:",
    ];
    let (decoder, accepted) =
        (decoder(json!({"type": "array", "items": {"type": "string"}})), Cell::new(0));
    for_each_seed(|rng| {
        for _ in 0..10 {
            let value = json!([(0..rng.usize(..8))
                .map(|_| random::pick(rng, &PIECES))
                .collect::<String>()]);
            match decoder.decode(value.to_string()) {
                Ok(parsed) => {
                    assert_eq!(parsed.value, value);
                    accepted.set(accepted.get() + 1);
                }
                Err(rejection) => assert_eq!(issues(&rejection), [("[0]", Code::Query)]),
            }
        }
    });
    assert!(accepted.get() > 3400, "{}", accepted.get());
}

#[test]
fn a_valid_instance_of_a_lenient_schema_is_returned_untouched() {
    let schema = json!({"properties": {"name": {"type": "string"}, "email": {"type": "string"}, "size": {"type": "integer"}}});
    let decoder = Decoder::from_schema(Schema::lenient(&schema.to_string()).unwrap());
    for value in [
        json!({"Name": "Ann"}),
        json!({"name": "Ann", "emial": "a@b.c"}),
        json!({"result": {"name": "Ann"}}),
        json!({"name": "<string>"}),
        json!({"name": "$\nu$ \u{c}rac{1}{2}"}),
        json!({"name": "a\", \"email\": b"}),
        json!({"size": 2.0}),
        json!({"type": "object", "properties": {"name": "Ann"}}),
        json!([{"name": "Ann"}]),
        json!("{\"name\": \"Ann\"}"),
        json!(7),
    ] {
        let parsed = decoder.decode(value.to_string()).unwrap();
        assert_eq!((&parsed.value, parsed.status()), (&value, Status::Clean));
        assert_eq!(decoder.decode(format!("```json\n{value:#}\n```")).unwrap().value, value);
        let mut reader = decoder.stream();
        assert!(reader.push(&value.to_string()).is_continue());
        assert_eq!(reader.finish(None).unwrap().value, value);
    }
    assert_eq!(decoder.decode(r#"Sure: {"Name": "Ann"}"#).unwrap().value, json!({"Name": "Ann"}));
    assert_eq!(decoder.decode(r#"{"size": "2"}"#).unwrap().value, json!({"size": 2}));
}

#[test]
fn whatever_a_lenient_schema_allows_is_returned_untouched() {
    let valid = Cell::new(0);
    for_each_seed(|rng| {
        let schema = random::object_schema(rng, 2);
        let value = random::value(rng, &schema);
        let loose: Value = json!({"properties": schema["properties"]});
        let decoder = Decoder::from_schema(Schema::lenient(&loose.to_string()).unwrap());
        let oracle = jsonschema::validator_for(&loose).unwrap();
        for value in
            [random::mutated(rng, value.clone()), json!({"data": value}), random::any(rng, 2)]
        {
            if oracle.is_valid(&value) {
                assert_eq!(decoder.decode(value.to_string()).unwrap().value, value, "{loose}");
                valid.set(valid.get() + 1);
            }
        }
    });
    assert!(valid.get() > 600, "{}", valid.get());
}
