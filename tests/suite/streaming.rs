//! Events, snapshots and early abort.

#![allow(dead_code)]

mod agreement;
mod parts;

use crate::properties::for_each_seed;
use crate::support::{BAD, GOOD, Ticket, decoder, issues, random, ticket};
use futures_util::{StreamExt, stream};
use llm_json_core::model::{Finish, ModelError};
use llm_json_core::prompts::Wording;
use llm_json_core::read::{Code, Mode};
use llm_json_core::run::{ErrorKind, Outcome};
use llm_json_core::streaming::Event;
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, LlmOutput, Reply, Status};
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

#[derive(Debug, Deserialize, LlmOutput)]
#[serde(deny_unknown_fields)]
struct Plan {
    #[llm(one_of = ["low", "high"])]
    risk: Option<String>,
    #[llm(min_len = 3, max_len = 60)]
    goal: Option<String>,
    #[serde(default)]
    #[llm(max_len = 2)]
    steps: Vec<Step>,
    filler: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(tag = "do", rename_all = "lowercase")]
enum Step {
    Wait {
        #[llm(min = 10, max = 99)]
        seconds: u8,
    },
    Stop,
}

fn describe(event: Event) -> String {
    match event {
        Event::Text { path, delta, .. } => format!("{path} += {delta}"),
        Event::Field(part) | Event::Item(part) => format!("{} = {part}", part.path()),
        other => format!("{other:?}"),
    }
}

#[test]
fn values_are_shown_as_they_close_and_text_as_it_grows() {
    let mut reader = Plan::decoder().stream().with_events();
    let mut push = |chunk: &str| {
        assert!(reader.push(chunk).is_continue());
        (
            reader.take_events().into_iter().map(describe).collect::<Vec<_>>(),
            reader.snapshot().to_value(),
        )
    };
    assert_eq!(
        push("<think>{\"goal\": \"x\"}</think>```json\n{\"goal\": \"g"),
        (vec!["goal += g".to_owned()], json!({"goal": "g"}))
    );
    assert_eq!(push(r"o \ud83d").0, ["goal += o "]);
    assert_eq!(
        push(r#"\ude42", Risk: "LOW", "#).0,
        ["goal += 🙂", "goal = \"go 🙂\"", "risk = \"low\""]
    );
    let (events, snapshot) = push(r#""steps": [{"do": "wait", "seconds": 1"#);
    assert_eq!(
        (events, &snapshot["steps"]),
        (vec!["steps[0].do = \"wait\"".to_owned()], &json!([{"do": "wait"}]))
    );
    assert_eq!(
        push("5}").0,
        ["steps[0].seconds = 15", r#"steps[0] = {"do": "wait", "seconds": 15}"#]
    );
    assert_eq!(push("]}").0.len(), 1);
    assert_eq!(reader.finish(None).unwrap().value.steps, [Step::Wait { seconds: 15 }]);
}

#[test]
fn a_doomed_reply_is_dropped_within_its_first_hundred_bytes() {
    let filler = "x".repeat(10_000);
    for (start, path, code) in [
        (r#"{"risk": "medium""#.to_owned(), "risk", Code::NotAChoice),
        (format!(r#"{{"risk": "{filler}""#), "risk", Code::NotAChoice),
        (format!(r#"{{"goal": "{filler}""#), "goal", Code::TooLong),
        (r#"{"goal": "a""#.to_owned(), "goal", Code::TooShort),
        ("Sure:\n```json\n{\"risk\": \"low\", \"extra\": 1".to_owned(), "extra", Code::UnknownKey),
        (
            r#"{"steps": [{"do": "wait", "seconds": 100}]"#.to_owned(),
            "steps[0].seconds",
            Code::OutOfRange,
        ),
        (r#"{"steps": [{"do": "jump"}]"#.to_owned(), "steps[0].do", Code::NotAChoice),
        (
            r#"{"steps": [{"do": "stop"}, {"do": "stop"}, {"do": "stop"}]"#.to_owned(),
            "steps",
            Code::TooLong,
        ),
    ] {
        let reply = format!(r#"{start}, "filler": "{filler}"}}"#);
        for mut reader in [Plan::decoder().stream(), Plan::decoder().stream().with_events()] {
            assert!(
                reply
                    .as_bytes()
                    .chunks(8)
                    .try_for_each(|chunk| reader.push_bytes(chunk))
                    .is_break()
            );
            assert!(reader.text().len() <= 100, "{}", reader.text());
            assert_eq!(issues(&reader.finish(None).unwrap_err()), [(path, code)]);
        }
    }
}

#[test]
fn what_comes_before_the_answer_never_aborts_it() {
    let echoes = [Wording::Compact, Wording::TypeScript, Wording::JsonSchema]
        .map(|wording| Ticket::schema().text(wording));
    let others = [
        format!("<think>\n{BAD}\n</think>"),
        r#"{"category": "bug|feature|question", "summary": "string", "priority": 0}"#.to_owned(),
        r#"{"summary": "string", "priority": 0}"#.to_owned(),
        format!("I would not say {BAD}, see [1] and {{this}}."),
    ];
    for before in echoes.into_iter().chain(others) {
        let mut reader = Ticket::decoder().stream();
        assert!(
            format!("{before}\n{GOOD}")
                .bytes()
                .try_for_each(|byte| reader.push_bytes(&[byte]))
                .is_continue(),
            "{before}"
        );
        assert_eq!(reader.finish(None).unwrap().value, ticket());
    }
}

#[test]
fn a_reply_that_is_accepted_whole_is_never_aborted() {
    for_each_seed(|rng| {
        let schema = random::object_schema(rng, 2);
        let schema = if rng.bool() { schema } else { json!({"type": "array", "items": schema}) };
        let value = random::value(rng, &schema);
        let value = if rng.bool() { value } else { random::mutated(rng, value) };
        let value =
            random::pick(rng, &[json!({"data": value}), json!([value]), value.clone(), value]);
        let (reply, decoder) = (random::sloppy(rng, &value, &schema), decoder(schema));
        let mut reader = if rng.bool() { decoder.stream() } else { decoder.stream().with_events() };
        let _ = reply
            .as_bytes()
            .chunks(rng.usize(1..20))
            .try_for_each(|chunk| reader.push_bytes(chunk));
        assert_eq!(reader.finish(None).ok(), decoder.decode(&reply).ok(), "{reply}");
    });
}

#[test]
fn an_abort_drops_the_stream_and_its_retry_has_the_task() {
    let (mut prompts, mut events) = (Vec::new(), Vec::new());
    let starts = [r#"{"category": "bug", "x": 1, "#, r#"{"category": "bug", "#, GOOD];
    let model = |request: &llm_json_core::Request| {
        prompts.push(request.prompt());
        let endless = if request.attempt() < 3 { usize::MAX } else { 0 };
        [starts[request.attempt() - 1]].into_iter().chain(std::iter::repeat_n(" \n", endless))
    };
    let extractor = Extractor::<Ticket>::new().mode(Mode::Strict);
    let done = extractor.run_stream("THE TASK", model, |event, _| events.push(event)).unwrap();
    let endings: Vec<_> = done
        .attempts
        .iter()
        .map(|attempt| (attempt.outcome, attempt.issues.first().map(|issue| issue.code())))
        .collect();
    assert_eq!(
        endings,
        [
            (Outcome::Aborted, Some(Code::UnknownKey)),
            (Outcome::Aborted, Some(Code::Runaway)),
            (Outcome::Accepted, None)
        ]
    );
    assert!(prompts.iter().all(|prompt| prompt.contains("THE TASK") && prompt.len() < 1000));
    events.retain(|event| matches!(event, Event::Restart | Event::Finished(_)));
    assert_eq!(events, [Event::Restart, Event::Restart, Event::Finished(Some(Status::Retried))]);
}

#[test]
fn with_abort_off_an_untagged_draft_is_passed_over() {
    let reply = format!("{BAD}\nNo, lower.</think>{GOOD}");
    for (on, calls) in [(true, 2), (false, 1)] {
        let model = ScriptedModel::new([&reply[..], GOOD]);
        let extractor = Extractor::<Ticket>::new().early_abort(on);
        assert_eq!(
            extractor
                .run_stream("task", |request| model.stream(request, 4), |_, _| {})
                .unwrap()
                .value,
            ticket()
        );
        model.assert_calls(calls);
    }
}

#[test]
fn a_broken_or_silent_stream_is_an_error_that_keeps_its_text() {
    let extractor = Extractor::<Vec<u8>>::new().max_retries(0).mode(Mode::Salvage);
    let mut last = None;
    let broken = |_: &_| [Ok("[1, 2]"), Err(ModelError::permanent("reset"))];
    let error = extractor.run_stream("task", broken, |event, _| last = Some(event)).unwrap_err();
    assert_eq!(
        (error.kind(), &error.attempts()[0].reply.text[..], last),
        (ErrorKind::Model, "[1, 2]", Some(Event::Finished(None)))
    );

    let error = extractor.run_stream("task", |_| ["[1, ", "2, "], |_, _| {}).unwrap_err();
    assert_eq!(
        (error.attempts()[0].issues[0].code(), &error.attempts()[0].reply.text[..]),
        (Code::CutOff, "[1, 2, ")
    );
    let limited = |_: &_| [Reply::new("[1, 2, "), Reply::default().with_finish(Finish::Length)];
    assert_eq!(extractor.run_stream("task", limited, |_, _| {}).unwrap().status, Status::Salvaged);
}

#[test]
fn bytes_that_are_not_text_are_rejected() {
    for (bytes, code) in
        [(&b"[\"a\"]\xff"[..], Code::Malformed), (b"[\"a\"]\xe4\xbd", Code::CutOff)]
    {
        let mut reader = Vec::<String>::decoder().stream();
        let _ = reader.push_bytes(bytes);
        assert_eq!(issues(&reader.finish(None).unwrap_err()), [("", code)]);
    }
}

#[tokio::test]
async fn the_deadline_ends_an_endless_or_stalled_stream() {
    let clock = ManualClock::default();
    let endless =
        |_: &_| std::iter::repeat("well, ").inspect(|_| clock.advance(Duration::from_secs(1)));
    let extractor = Extractor::<Ticket>::new().deadline(Duration::from_secs(3)).clock(&clock);
    let error = extractor.run_stream("task", endless, |_, _| {}).unwrap_err();
    assert_eq!(
        (error.kind(), &error.attempts()[0].reply.text[..]),
        (ErrorKind::Deadline, "well, well, well, ")
    );

    let stalled = |_| stream::iter(["{"]).chain(stream::pending());
    let extractor = Extractor::<Ticket>::new().deadline(Duration::from_millis(20));
    assert_eq!(
        extractor.run_stream_async("task", stalled, |_, _| {}).await.unwrap_err().kind(),
        ErrorKind::Deadline
    );
}

#[test]
fn a_stream_that_ends_in_the_remains_of_a_broken_value_reads_as_the_whole() {
    let decoder = decoder(json!({"properties": {"name": {"type": "string"}}}));
    for reply in [r#"{"name": "a"} {"x" "name"#, r#"{"name":]{"name"a"#, r#"{"name"":}{""name"#] {
        let mut reader = decoder.stream().early_abort(false);
        assert!(reply.as_bytes().chunks(1).all(|byte| reader.push_bytes(byte).is_continue()));
        let whole = decoder.decode(reply);
        assert!(whole.is_err(), "{reply}");
        assert_eq!(reader.finish(None), whole, "{reply}");
    }
}
