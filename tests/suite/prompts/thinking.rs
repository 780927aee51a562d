//! An explanation before the answer.

use crate::support::{BAD, GOOD, Ticket, ticket};
use llm_json_core::model::{Constraint, Finish};
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::streaming::Event;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, LlmOutput, Reply, Request, Status, Task};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

fn thinker<T: LlmOutput>() -> Extractor<T> {
    Extractor::new().think_first(true)
}

fn explained(value: &str) -> String {
    format!(r#"{{"explanation": "It is not [9], so {{see below}}.", "value": {value}}}"#)
}

#[test]
fn the_explanation_is_in_the_attempt_and_not_in_the_value() {
    let done = thinker::<Ticket>().run("It crashes.", |_| explained(GOOD)).unwrap();
    assert_eq!((&done.value, done.status), (&ticket(), Status::Clean));
    assert_eq!(done.attempts[0].explanation().unwrap(), "It is not [9], so {see below}.");
    assert!(done.attempts[0].prompt.contains(r#"{"explanation":"#));
}

#[test]
fn the_native_schema_has_the_explanation_first() {
    let request = thinker::<Vec<u8>>().first_request("Ages?").unwrap();
    for dialect in [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp] {
        let schema = request.schema().lower(dialect).unwrap().to_value();
        let keys: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        assert_eq!(keys, ["explanation", "value"]);
        assert_eq!(schema["properties"]["value"]["type"], "array");

        let reply = Reply::new(explained("[4]")).with_constraint(Constraint::Schema(dialect));
        assert_eq!(thinker::<Vec<u8>>().run("Ages?", |_| reply.clone()).unwrap().value, [4]);
    }
}

#[test]
fn a_model_may_leave_it_out_or_write_it_last_or_sloppily() {
    let last = format!(r#"{{"value": {GOOD}, "explanation": "So."}}"#);
    let sloppy = format!("Sure!\n```json\n{{explanation: 'So.', value: {GOOD},}}\n```");
    for reply in [GOOD, &last, &sloppy] {
        let done = thinker::<Ticket>().max_retries(0).run("It crashes.", |_| reply).unwrap();
        assert_eq!(done.value, ticket());
    }
}

#[test]
fn an_explanation_is_never_taken_for_the_answer() {
    for reply in [r#"{"explanation": "None.", "a": "b"}"#, r#"{"explanation": "None."}"#] {
        assert!(thinker::<BTreeMap<String, String>>().run("Tags?", |_| reply).is_err());
        assert!(thinker::<serde_json::Value>().run("Tags?", |_| reply).is_err());
        assert!(thinker::<String>().run("Name?", |_| reply).is_err());
        assert!(thinker::<Vec<String>>().run("Names?", |_| reply).is_err());
    }
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Remark {
    score: Option<u8>,
    note: Option<String>,
}

/// Asserts that `reply` is refused, and that the model is told only what the format says.
#[track_caller]
fn assert_asked_for_both_keys<T: std::fmt::Debug>(extractor: Extractor<T>, reply: &str) {
    let error = extractor.think_first(true).max_retries(0).run("Rate it.", |_| reply).unwrap_err();
    let issues = error.rejection().unwrap().issues();
    assert_eq!(issues.len(), 1, "{issues:?}");
    assert!(issues[0].to_string().contains(r#"the answer under "value""#), "{issues:?}");
}

#[test]
fn a_reply_with_no_clear_value_is_asked_for_both_keys() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Grade {
        explanation: Option<String>,
        score: Option<u8>,
    }
    let lone = r#"{"explanation": "It is a 3."}"#;
    assert_asked_for_both_keys(thinker::<Grade>(), lone);
    let open = llm_json_core::Schema::lenient(r#"{"type": "object", "properties": {"a": {}}}"#);
    for reply in [lone, r#"{"explanation": "So.", "a": 1}"#, r#"{"value": {"a": 1}}"#] {
        assert_asked_for_both_keys(Extractor::from_schema(open.clone().unwrap()), reply);
        assert_asked_for_both_keys(thinker::<Value>(), reply);
    }
    assert_asked_for_both_keys(thinker::<String>(), &json!(explained(r#""Ann""#)).to_string());
    assert_asked_for_both_keys(thinker::<Value>(), &format!("[{}]", explained("3")));
    for reply in [
        lone,
        r#"{"explanation": "So.", "answer": {"score": 3}}"#,
        r#"{"explanation": "So.", "value": {"score": 3}, "score": 4}"#,
        r#"{"explanation": "So.", "value": {"score": 3}, "value": {"score": 4}}"#,
    ] {
        assert_asked_for_both_keys(thinker::<Remark>(), reply);
    }
}

#[test]
fn respelled_keys_and_fields_beside_the_explanation_have_one_reading() {
    let respelled = r#"{"Explanation": "So.", "Value": {"score": 3}}"#;
    for reply in [respelled, r#"{"explanation": "So.", "score": 3}"#] {
        let done = thinker::<Remark>().run("Rate it.", |_| reply).unwrap();
        assert_eq!(done.value, Remark { score: Some(3), note: None });
        assert_eq!(done.status, Status::Repaired);
        assert_eq!(done.attempts[0].explanation().unwrap(), "So.");
        let strict = thinker::<Remark>().mode(llm_json_core::read::Mode::Strict);
        assert_asked_for_both_keys(strict, reply);
    }
    let mut shown = Vec::new();
    let chunks = |_: &Request| respelled.chars().map(String::from);
    let done =
        thinker::<BTreeMap<String, u8>>().run_stream("Rate it.", chunks, |event, _| match event {
            Event::Restart => shown.clear(),
            Event::Field(part) | Event::Item(part) => shown.push(part.path().to_owned()),
            _ => {}
        });
    assert_eq!(json!(done.unwrap().value), json!({"score": 3}));
    assert_eq!(shown, ["score"]);
}

#[test]
fn a_type_may_have_the_same_keys_and_be_mended() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Score {
        explanation: String,
        #[llm(max = 5)]
        value: u8,
    }
    let model = ScriptedModel::new([
        explained(r#"{"explanation": "Good.", "value": 9}"#),
        explained(r#"{"value": 4}"#),
    ]);
    let done = thinker::<Score>().run("Rate it.", |request| model.reply(request)).unwrap();
    assert_eq!((done.value.explanation.as_str(), done.value.value), ("Good.", 4));
}

#[test]
fn a_retry_is_explained_too_and_its_paths_are_the_value_s() {
    let model = ScriptedModel::new([explained(BAD), explained(GOOD)]);
    let done = thinker::<Ticket>().run("It crashes.", |request| model.reply(request)).unwrap();
    assert_eq!(done.value, ticket());
    assert!(!done.attempts[0].issues[0].path().contains("value"));
    assert!(done.attempts[1].prompt.contains(r#"{"explanation":"#));
}

#[test]
fn a_retry_starts_as_the_first_request_did_and_examples_are_not_seen_last() {
    let extractor = thinker::<Ticket>().example("It froze.", &ticket());
    let model = ScriptedModel::new([explained(BAD), explained(r#"{"priority": 2}"#)]);
    let done = extractor.run("It broke.", |request| model.reply(request)).unwrap();
    let (start, end) = done.attempts[0].prompt.split_once("It broke.").unwrap();
    assert!(done.attempts[1].prompt.starts_with(start));
    assert!(end.contains(r#"{"explanation":"#));
}

#[test]
fn the_format_has_the_explanation_in_every_layout() {
    let chat = Task::from_history([llm_json_core::model::Message::user("It crashes.")]);
    let plain = thinker::<Ticket>();
    let extractors = [
        plain.clone().system("Be kind."),
        plain.clone().wording(llm_json_core::prompts::Wording::TypeScript),
        plain.clone().first_wording(|usual| usual.task().to_owned()),
        plain,
    ];
    for extractor in extractors {
        for task in [Task::new("It crashes."), chat.clone()] {
            let request = extractor.first_request(task).unwrap();
            let messages: String = request.messages().iter().map(|one| &*one.content).collect();
            for text in [request.prompt(), messages] {
                assert_eq!(
                    text.matches(r#"{"explanation":<string>,"value":{"#).count(),
                    1,
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn a_null_after_an_explanation_is_absent() {
    let task = Task::new("The total?").with_source("Thank you!");
    let error = thinker::<f64>().run(task, |_| explained("null")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Absent);
}

#[test]
fn a_list_that_is_cut_off_goes_on() {
    let cut = Reply::new(r#"{"explanation": "Easy.", "value": [1, 2, 3, 4, 5, "#);
    let replies = [cut.with_finish(Finish::Length), Reply::new(explained("[1, 2, 3, 4, 5, 6]"))];
    let model = |request: &Request| replies[request.attempt() - 1].clone();
    assert_eq!(thinker::<Vec<u8>>().run("Count to 6.", model).unwrap().value, [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_stream_shows_the_value_alone() {
    for reply in [explained(r#"["hello"]"#), r#"["hello"]"#.to_owned()] {
        let mut shown = String::new();
        let chunks = |_: &Request| reply.chars().map(String::from);
        let done = thinker::<Vec<String>>().run_stream("Greet.", chunks, |event, snapshot| {
            assert!(!format!("{snapshot:?}").contains("see below"));
            if let Event::Text { delta, .. } = event {
                shown += &delta;
            }
        });
        assert_eq!(done.unwrap().value, ["hello"]);
        assert_eq!(shown, "hello");
    }
}

#[test]
fn it_changes_the_fingerprint() {
    let task = Task::new("Is 7 prime?");
    assert_ne!(thinker::<bool>().fingerprint(&task), Extractor::<bool>::new().fingerprint(&task));
}

#[cfg(feature = "wire")]
#[test]
fn a_model_that_can_think_does_so_in_its_own_way() {
    use llm_json_core::wire::Api;

    let asked = |extractor: Extractor<Ticket>, api: Api| {
        let rung = api.rung().temperature(0.0);
        let request = extractor.model(rung).first_request("It crashes.").unwrap();
        api.body(&request).unwrap()
    };
    let thinkers = [
        (Api::openai("gpt-5.6"), "/reasoning_effort"),
        (Api::openai("o3").responses_api(), "/reasoning/effort"),
        (Api::anthropic("claude-opus-4-6"), "/thinking/type"),
        (Api::gemini("gemini-2.5-flash"), "/generationConfig/thinkingConfig"),
    ];
    for (api, field) in thinkers {
        let body = asked(thinker(), api.clone());
        assert!(body.pointer(field).is_some() && body.get("temperature").is_none(), "{body}");
        assert!(!body.to_string().contains("explanation"), "{body}");
        assert!(asked(Extractor::new(), api).pointer(field).is_none());
    }
    let no_budget = json!({"thinkingConfig": {"thinkingBudget": 0}});
    for api in [
        Api::openai("gpt-5.6").body_field("reasoning_effort", "none"),
        Api::anthropic("claude-opus-4-6").body_field("thinking", json!({"type": "disabled"})),
        Api::gemini("gemini-2.5-flash").body_field("generationConfig", no_budget),
    ] {
        assert!(asked(thinker(), api).to_string().contains("explanation"));
    }
    let others = [
        Api::openai("gpt-4o"),
        Api::openai("gpt-5.6").url("http://127.0.0.1:8080"),
        Api::anthropic("claude-sonnet-4-20250514"),
        Api::ollama("qwen3"),
        Api::openai("gpt-5.6").body_field("reasoning_effort", serde_json::Value::Null),
    ];
    for api in others {
        let body = asked(thinker(), api).to_string();
        assert!(body.contains("explanation"), "{body}");
        assert!(!body.contains("thinking") && !body.contains("effort"), "{body}");
    }
}
