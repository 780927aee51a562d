//! Updates in each driver and each dialect.

use super::*;
use futures_util::FutureExt;
use llm_json_core::Reply;
use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect;
use llm_json_core::run::Step;
use llm_json_core::streaming::Event;
use llm_json_core::tools::Toolbox;

const PATCH: &str = r#"[{"op": "replace", "path": "/age", "value": 42}, {"op": "add", "path": "/tags/-", "value": "x"}]"#;

fn task() -> Task {
    Task::new("Ann is 42.").with_current(&ann())
}

#[test]
fn every_driver_gives_the_same() {
    let extractor = Extractor::<Profile>::new();
    let expected = extractor.run(task(), |_| PATCH).unwrap();
    assert_eq!(expected.changes().len(), 2);
    let awaited = extractor.run_async(task(), |_| async { PATCH }).now_or_never().unwrap();
    let mut stepper = extractor.start(task());
    while let Step::Call(_) = stepper.step() {
        stepper.take(PATCH);
    }
    let mut shown = Vec::new();
    let streamed = extractor.run_stream(
        task(),
        |_| PATCH.split_inclusive(' '),
        |event, _| {
            if let Event::Item(_) = event {
                shown.push(json!(event)["path"].clone());
            }
        },
    );
    let given = extractor.run(task().with_reply(PATCH), |_| "");
    for done in [awaited, stepper.finish(), streamed, given].map(Result::unwrap) {
        assert_eq!((&done.value, done.changes()), (&expected.value, expected.changes()));
    }
    assert_eq!(shown, ["tags[0]", "tags[1]", "tags[2]", "tags[3]", "pets[0]", "pets[1]"]);
}

#[test]
fn a_job_resumes_only_for_the_same_current_value() {
    let folder = tempfile::tempdir().unwrap();
    let extractor =
        at_run_time(json!({"type": "object", "properties": {"n": {"type": ["integer", "null"]}}}));
    let job = |stored: &str| {
        let stored = serde_json::value::RawValue::from_string(stored.to_owned()).unwrap();
        let tasks = [Task::new("It is 2.").with_id("a").with_current(&stored)];
        let mut results = Vec::new();
        let job = extractor.job().resume_from(folder.path().join("log.jsonl"));
        let model = |_: &Request| json!([replace("/n", 2)]).to_string();
        job.run(tasks, model, |finished| {
            let done = finished.result.unwrap();
            results.push((finished.resumed, json!(done.changes()), done.value));
        })
        .unwrap();
        results.remove(0)
    };
    let (changes, value) =
        (json!([{"path": "n", "old": null, "new": 2}]), json!({"n": 2, "own": 7}));
    assert_eq!(job(r#"{"n": null, "own": 7}"#), (false, changes.clone(), value.clone()));
    assert_eq!(job(r#"{"own": 7, "n": null}"#), (true, changes.clone(), value));
    assert_eq!(job(r#"{"n": null, "own": 8}"#), (false, changes, json!({"n": 2, "own": 8})));
}

#[test]
fn each_dialect_can_say_a_patch() {
    let plain = json!([
        replace("/age", 42),
        add("/pets/-", pet("Tom", 4)),
        add("/phones/b", "007"),
        {"op": "remove", "path": "/city", "value": null}
    ]);
    let in_text = json!({"value": [
        replace("/age", "42"),
        add("/pets/-", json!(pet("Tom", 4)).to_string()),
        add("/phones/b", "\"007\""),
        {"op": "remove", "path": "/city", "value": "null"},
    ]});
    let expected = patched(plain.clone());
    let dialects = [
        (Dialect::OpenAi, &in_text),
        (Dialect::Anthropic, &in_text),
        (Dialect::Gemini, &plain),
        (Dialect::LlamaCpp, &plain),
    ];
    for (dialect, reply) in dialects {
        let done = Extractor::<Profile>::new().run(task(), |request: &Request| {
            let sent = request.schema().lower(dialect).unwrap().to_value();
            assert!(jsonschema::is_valid(&sent, reply), "{sent}");
            Reply::new(reply.to_string()).with_constraint(Constraint::Schema(dialect))
        });
        let done = done.unwrap();
        assert_eq!((&done.value, done.status), (&expected, Status::Clean));
    }
}

#[test]
fn a_replayed_retry_goes_on_from_the_reply() {
    let extractor = Extractor::<Profile>::new().replay_conversation(true);
    let mut turns = Vec::new();
    let done = extractor.run(task(), |request: &Request| {
        turns.push(request.messages().len());
        if request.attempt() == 1 { "Hm." } else { PATCH }
    });
    assert_eq!((done.unwrap().value.age, turns), (42, vec![1, 3]));
}

#[test]
fn a_turn_with_tools_cannot_update() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    enum Action {
        Look { id: u32 },
    }
    let error = Toolbox::<Action>::new().unwrap().extractor().run(task(), |_| "[]").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Setup);
}

#[test]
fn an_explanation_may_come_before_the_patch() {
    let extractor = Extractor::<Profile>::new().think_first(true);
    for (patch, age) in [(json!([replace("/age", 42)]), 42), (json!([]), 41)] {
        let reply = format!(r#"{{"explanation": "Her age.", "value": {patch}}}"#);
        let done = run(&extractor, task(), &[json!(reply)]).unwrap();
        assert_eq!((done.value, done.status), (Profile { age, ..ann() }, Status::Clean));
    }
}
