//! Where null is not the same as an absent key, the two are kept apart.

use crate::support::schema;
use llm_json_core::prompts::Dialect;
use llm_json_core::report::Report;
use llm_json_core::tools::{Tool, ToolFormat, Toolbox};
use llm_json_core::{Extraction, Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

fn some<'de, T: Deserialize<'de>, D: Deserializer<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Edit {
    #[llm(max = 99)]
    id: u8,
    #[serde(default, deserialize_with = "some", skip_serializing_if = "Option::is_none")]
    #[llm(wire = Option<String>, max_len = 5)]
    nick: Option<Option<String>>,
}

fn is_refused<T: LlmOutput>() -> bool {
    T::schema().lower(Dialect::Anthropic).unwrap();
    T::schema().lower(Dialect::OpenAi).is_err()
}

fn doubted<T>(done: &Extraction<T>) -> Vec<&str> {
    done.doubts().iter().map(|doubt| doubt.path()).collect()
}

#[test]
#[expect(dead_code)]
fn a_dialect_that_requires_every_key_refuses_just_the_types_that_need_absence() {
    fn five() -> Option<u8> {
        Some(5)
    }
    fn or_empty<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<u8>, D::Error> {
        Ok(Option::deserialize(value)?.unwrap_or_default())
    }
    #[derive(Deserialize, LlmOutput)]
    struct Address {
        city: String,
    }
    #[derive(Deserialize, LlmOutput)]
    struct Nested {
        #[serde(default, deserialize_with = "some")]
        home: Option<Option<Address>>,
    }
    #[derive(Deserialize, LlmOutput)]
    struct Limited {
        #[serde(default = "five")]
        limit: Option<u8>,
    }
    #[derive(Deserialize, LlmOutput)]
    #[serde(default)]
    struct Settings {
        limit: Option<u8>,
    }
    impl Default for Settings {
        fn default() -> Self {
            Self { limit: five() }
        }
    }
    #[derive(Default, Deserialize, LlmOutput)]
    #[serde(default)]
    struct Usual {
        home: Option<Address>,
        count: u8,
        #[serde(deserialize_with = "or_empty")]
        tags: Vec<u8>,
        extra: serde_json::Value,
        // serde itself reads null as the outer `None`.
        plain: Option<Option<u8>>,
    }
    #[derive(Deserialize, LlmOutput)]
    struct Generic<T> {
        #[serde(default = "Option::default")]
        a: Option<T>,
    }
    assert!(is_refused::<Edit>() && is_refused::<Vec<Nested>>());
    assert!(is_refused::<Limited>() && is_refused::<Settings>());
    assert!(!is_refused::<Usual>());
    assert!(Generic::<u8>::from_reply("{}").unwrap().value.a.is_none());
    assert!(Nested::schema_text().contains("city"));
    let error = Edit::schema().lower(Dialect::OpenAi).unwrap_err().to_string();
    assert!(error.contains(r#"leaving "nick" out"#), "{error}");
}

#[test]
#[cfg(feature = "wire")]
fn openai_is_asked_in_json_mode_and_the_prompt_says_what_null_means() {
    for (reply, nick) in [(r#"{"id": 1}"#, None), (r#"{"id": 1, "nick": null}"#, Some(None))] {
        let model = |request: &Request| {
            let body = llm_json_core::wire::Api::openai("gpt-5").body(request).unwrap();
            assert_eq!(body["response_format"]["type"], "json_object");
            assert!(body.to_string().contains("Leave this key out"));
            reply
        };
        assert_eq!(Extractor::<Edit>::new().run("Edit it.", model).unwrap().value.nick, nick);
    }
}

#[test]
fn a_tool_that_tells_them_apart_is_not_strict() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Action {
        Edit(Edit),
    }
    let own = Toolbox::<Action>::new().unwrap();
    let arguments = json!({"properties": {"assignee": {"type": ["string", "null"]}}});
    let others = Toolbox::from_tools([Tool::new("assign", "", schema(&arguments))]).unwrap();
    let format = ToolFormat::OpenAiChat;
    for definitions in [own.definitions(format), others.definitions(format)] {
        assert_eq!(definitions.to_value()[0]["function"]["strict"], false);
    }
    let read = own.read("Edit", r#"{"id": 1, "nick": null}"#).unwrap().value;
    assert_eq!(read, Action::Edit(Edit { id: 1, nick: Some(None) }));
}

#[test]
fn such_items_are_not_asked_for_as_a_table() {
    let extractor = Extractor::<Vec<Edit>>::new().tables(true);
    let done = extractor.run("Edit them.", |_| r#"[{"id": 1}]"#).unwrap();
    assert!(done.attempts[0].prompt.contains(r#"[{"id":"#), "{}", done.attempts[0].prompt);
}

#[test]
fn a_retry_neither_adds_nor_drops_a_null_in_silence() {
    let run = |replies: [&'static str; 2]| {
        let model = |request: &Request| replies[request.attempt().min(2) - 1];
        Extractor::<Edit>::new().run("Edit number 1.", model)
    };
    let dropped = run([r#"{"id": 100, "nick": null}"#, r#"{"id": 1}"#]).unwrap();
    assert_eq!(dropped.value.nick, Some(None));
    let added = run([r#"{"id": 100}"#, r#"{"id": 1, "nick": null}"#]).unwrap();
    assert!(added.value.nick.is_none() || doubted(&added) == ["nick"], "{added:?}");
    let withdrawn = run([r#"{"id": 1, "nick": "Annabel"}"#, r#"{"id": 1, "nick": null}"#]).unwrap();
    assert_eq!(doubted(&withdrawn), ["nick"]);
}

#[test]
fn a_null_from_a_piece_is_a_doubt() {
    let text = "This paragraph is about number 1.\n\n".repeat(8);
    for (reply, doubts) in [(r#"{"id": 1, "nick": null}"#, &["nick"][..]), (r#"{"id": 1}"#, &[])] {
        let task = Task::new("Edit it.").with_source(text.as_str());
        let done = Extractor::<Edit>::new().piece_size(100).run(task, |_| reply).unwrap();
        assert_eq!(doubted(&done), doubts);
    }
}

#[test]
fn grading_tells_them_apart() {
    for (reply, rate) in [(r#"{"id": 1}"#, 1.0), (r#"{"id": 1, "nick": null}"#, 0.0)] {
        let report = Report::new();
        let extractor = Extractor::<Edit>::new().label("edits").report_to(&report);
        let task = Task::new("Edit it.").with_expected(&Edit { id: 1, nick: None });
        extractor.run(task, |_| reply).unwrap();
        assert_eq!(report.summary("edits").unwrap().accuracy.rate(), Some(rate));
    }
}
