//! A model neither sees nor sets a field marked `#[llm(skip)]`.

use llm_json_core::model::Constraint;
use llm_json_core::prompts::{Dialect, Wording};
use llm_json_core::read::{Code, Mode};
use llm_json_core::report::Report;
use llm_json_core::streaming::{Event, Partial, Snapshot};
use llm_json_core::tools::{ToolFormat, Toolbox};
use llm_json_core::{Extractor, LlmOutput, Reply, Request, Task};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt::Debug;

/// It has no schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct UserId(u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[llm(partial(Debug, Serialize))]
struct Claim {
    item: String,
    #[llm(skip)]
    #[serde(default, alias = "signed")]
    approved: bool,
    #[llm(skip)]
    owner: Option<UserId>,
}

fn claim(approved: bool) -> Claim {
    Claim { item: "Taxi".into(), approved, owner: approved.then_some(UserId(7)) }
}

const FORGED: &str = r#"{"item": "Taxi", "approved": true, "owner": 7}"#;

/// Asserts that no mode lets `reply` set a flag, and that the default mode accepts it.
#[track_caller]
fn assert_unset<T: LlmOutput + Debug>(reply: &str) {
    T::from_reply(reply).unwrap_or_else(|rejection| panic!("{rejection}"));
    assert_never_set::<T>(reply);
}

#[track_caller]
fn assert_never_set<T: LlmOutput + Debug>(reply: &str) {
    for mode in [Mode::Strict, Mode::Safe, Mode::Salvage] {
        if let Ok(parsed) = T::decoder().mode(mode).decode(reply) {
            let shown = format!("{:?}", parsed.value);
            assert!(!shown.contains("approved: true") && !shown.contains("UserId"), "{shown}");
        }
    }
}

#[test]
fn nothing_that_a_model_is_sent_names_it_and_serde_still_stores_it() {
    let schema = Vec::<Claim>::schema();
    let wordings = [Wording::Compact, Wording::TypeScript, Wording::JsonSchema];
    let mut texts = wordings.map(|wording| schema.text(wording)).to_vec();
    for dialect in [Dialect::OpenAi, Dialect::Anthropic, Dialect::Gemini, Dialect::LlamaCpp] {
        texts.push(schema.lower(dialect).unwrap().to_string());
    }
    texts.push(schemars::schema_for!(Claim).to_value().to_string());
    for tables in [false, true] {
        let extractor = Extractor::new().example("A taxi.", &vec![claim(true)]).tables(tables);
        let replies = [r#"[{"item": {}, "approved": true}]"#, r#"[{"item": "Bus"}]"#];
        let done = extractor.run("A bus.", |request| replies[request.attempt() - 1]).unwrap();
        assert!(done.attempts[0].prompt.contains("Taxi"));
        texts.push(done.attempts[0].prompt.to_string());
    }
    for text in texts {
        assert!(text.contains("item"), "{text}");
        assert!(!["approved", "signed", "owner"].iter().any(|key| text.contains(key)), "{text}");
    }
    let stored = serde_json::to_string(&claim(true)).unwrap();
    assert_eq!(serde_json::from_str::<Claim>(&stored).unwrap(), claim(true));
}

#[test]
fn no_spelling_of_its_key_sets_it() {
    for key in ["approved", "signed", "Approved", "APPROVED", r"\u0061pproved"] {
        assert_unset::<Claim>(&format!(r#"{{"item": "Taxi", "{key}": true}}"#));
        assert_unset::<Claim>(&format!(r#"{{"{key}": true, "item": "Taxi", "{key}": true}}"#));
    }
    assert_unset::<Vec<Claim>>(&format!("[{FORGED}]"));
    assert_unset::<Claim>(&serde_json::to_string(FORGED).unwrap());
    assert_never_set::<Claim>(r#"["Taxi", true, 7]"#);
    let rejection = Claim::decoder().mode(Mode::Strict).decode(FORGED).unwrap_err();
    assert_eq!(rejection.issues()[0].code(), Code::UnknownKey);

    let table = r#"[["item", "approved"], ["Taxi", true]]"#;
    let done = Extractor::<Vec<Claim>>::new().tables(true).run("A taxi.", |_| table).unwrap();
    assert_eq!(done.value, [claim(false)]);
}

#[test]
fn a_flattened_type_or_map_is_no_way_in() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Open<T> {
        #[serde(flatten)]
        inner: T,
        #[serde(flatten)]
        rest: BTreeMap<String, serde_json::Value>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Flags {
        note: Option<String>,
        #[llm(skip)]
        #[serde(default)]
        approved: bool,
    }
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    #[expect(dead_code)]
    struct Foreign {
        #[serde(flatten)]
        claim: Claim,
        #[serde(alias = "other")]
        second: Option<Claim>,
    }
    assert_unset::<Open<Claim>>(FORGED);
    assert_unset::<Open<Option<Claim>>>(FORGED);
    assert_never_set::<Open<Option<Flags>>>(r#"{"approved": true}"#);
    assert_unset::<Foreign>(FORGED);
    assert_never_set::<Foreign>(&format!(r#"{{"item": "Bus", "other": {FORGED}}}"#));

    let entries =
        r#"{"item": "Taxi", "additional_entries": [{"key": "approved", "value": "true"}]}"#;
    let reply = Reply::new(entries).with_constraint(Constraint::Schema(Dialect::OpenAi));
    assert_eq!(Open::<Claim>::from_reply(reply).unwrap().value.inner, claim(false));
}

#[test]
fn a_variant_or_a_tool_is_no_way_in() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[serde(deny_unknown_fields)]
    enum Action {
        File(Claim),
        Pay {
            item: String,
            #[llm(skip)]
            #[serde(default)]
            approved: bool,
        },
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    #[expect(dead_code)]
    enum Tagged {
        File(Claim),
        Wait,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    #[expect(dead_code)]
    enum Untagged {
        Claim(Claim),
        Other(serde_json::Value),
    }
    assert_unset::<Action>(&format!(r#"{{"File": {FORGED}}}"#));
    assert_unset::<Action>(r#"{"Pay": {"item": "Taxi", "approved": true}}"#);
    assert_unset::<Tagged>(r#"{"kind": "File", "item": "Taxi", "approved": true}"#);
    assert_never_set::<Untagged>(FORGED);
    assert_never_set::<Untagged>(r#"["Taxi", true, 7]"#);

    let tools = Toolbox::<Action>::new().unwrap();
    assert!(!tools.definitions(ToolFormat::OpenAiChat).to_string().contains("approved"));
    // A call with any unknown key is refused.
    assert_eq!(tools.read("File", FORGED).unwrap_err().issues()[0].code(), Code::UnknownKey);
    let read = tools.read("File", r#"{"item": "Taxi"}"#).unwrap().value;
    assert_eq!(read, Action::File(claim(false)));
}

#[test]
fn a_type_that_would_let_a_model_set_it_is_refused() {
    fn by_name<'de, D: Deserializer<'de>>(map: D) -> Result<Vec<Claim>, D::Error> {
        Ok(BTreeMap::<String, Claim>::deserialize(map)?.into_values().collect())
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Opaque {
        #[serde(deserialize_with = "by_name")]
        claims: Vec<Claim>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Declared {
        #[serde(deserialize_with = "by_name")]
        #[llm(wire = BTreeMap<String, Claim>)]
        claims: Vec<Claim>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Clash {
        #[serde(flatten)]
        claim: Claim,
        approved: bool,
    }
    let reply = format!(r#"{{"claims": {{"a": {FORGED}}}}}"#);
    assert!(Opaque::from_reply(&reply).unwrap_err().to_string().contains("skipped field"));
    assert_unset::<Declared>(&reply);
    assert!(Clash::from_reply(FORGED).unwrap_err().to_string().contains("skipped field"));
}

#[test]
fn a_stream_never_shows_it() {
    let reply = format!("[{FORGED}]");
    let model = |_: &Request| reply.chars().map(Reply::new).collect::<Vec<_>>();
    let mut begun = Vec::<PartialClaim>::new();
    let on_event = |event: Event, snapshot: Snapshot<'_>| {
        begun.apply(&event);
        let shown = format!("{event:?} {begun:?} {}", snapshot.to_value());
        assert!(!shown.contains("approved"), "{shown}");
    };
    let done = Extractor::<Vec<Claim>>::new().run_stream("A taxi.", model, on_event).unwrap();
    assert_eq!(done.value, [claim(false)]);
}

#[test]
fn grading_and_sources_ignore_it() {
    let report = Report::new();
    let extractor = Extractor::<Claim>::new().label("claims").report_to(&report);
    let task = Task::new("Read it.").with_source("Taxi, 12.50").with_expected(&claim(true));
    assert_eq!(extractor.run(task, |_| FORGED).unwrap().doubts().len(), 0);
    assert_eq!(report.summary("claims").unwrap().accuracy.rate(), Some(1.0));
}
