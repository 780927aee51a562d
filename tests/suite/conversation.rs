//! Tasks as conversations, the stepper, checks with context and the caller's own errors.

use crate::report::Buffer;
use crate::support::{BAD, GOOD, Ticket, ticket};
use llm_json_core::model::{Attachment, Message, ModelError, Role};
use llm_json_core::prompts::Dialect;
use llm_json_core::read::Code;
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::run::{ErrorKind, Outcome, Step};
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, Issue, LlmOutput, Request, Rung, Status, Task};
use serde::Deserialize;
use serde_json::{Value, json};
use std::error::Error;
use std::time::Duration;

fn task() -> Task {
    Task::new("THE TASK")
        .with_id("t-1")
        .with_history([Message::user("EARLIER"), Message::assistant("Noted.")])
        .with_attachment(Attachment::bytes("image/png", b"SECRET BYTES"))
}

fn roles(request: &Request) -> Vec<Role> {
    request.messages().iter().map(|message| message.role).collect()
}

#[tokio::test]
async fn the_conversation_goes_with_each_retry_and_escalation_in_every_driver() {
    let extractor =
        Extractor::<Ticket>::new().system("SYSTEM").max_retries(1).escalate_to("big", 1);
    for driver in 0..4 {
        let model = ScriptedModel::new([BAD, BAD, GOOD]);
        let chunks = |request| futures_util::stream::iter(model.stream(&request, 5));
        let done = match driver {
            0 => extractor.run(task(), |request| model.reply(request)),
            1 => extractor.run_async(task(), async |request| model.reply(&request)).await,
            2 => extractor.run_stream(task(), |request| model.stream(request, 5), |_, _| {}),
            _ => extractor.run_stream_async(task(), chunks, |_, _| {}).await,
        };
        assert_eq!(done.unwrap().value, ticket());
        let requests = model.requests();
        let bytes =
            |request: &Request| request.attachments().next().unwrap().as_bytes().unwrap().as_ptr();
        for request in &requests {
            assert_eq!(roles(request), [Role::System, Role::User, Role::Assistant, Role::User]);
            assert_eq!(request.messages()[..3], requests[0].messages()[..3]);
            assert_eq!((request.task_id(), bytes(request)), (Some("t-1"), bytes(&requests[0])));
            assert!(
                ["SYSTEM", "EARLIER", "THE TASK"]
                    .iter()
                    .all(|part| request.prompt().contains(part))
            );
            assert!(!format!("{request:?}").contains("83, 69, 67"));
        }
        assert!(requests[0].messages()[0].content.contains("\"priority\""));
        assert_eq!(requests[0].messages()[3].content, "THE TASK");
    }
}

#[test]
fn the_log_has_the_conversation_but_no_attached_bytes() {
    let buffer = Buffer::default();
    let extractor =
        Extractor::<Ticket>::new().system("SYSTEM").log_to(&AttemptLog::new(buffer.clone()));
    extractor.run(task(), |_| GOOD).unwrap();
    let record = AttemptLog::parse(&buffer.text()).next().unwrap().unwrap();
    assert_eq!((record.id.as_deref(), record.history.len()), (Some("t-1"), 2));
    assert_eq!(
        (record.attachments[0].media_type(), record.attachments[0].size()),
        ("image/png", Some(12))
    );
    assert!(
        record.timestamp.is_some()
            && !buffer.text().contains("SECRET")
            && !buffer.text().contains("U0VD")
    );
    let line: Value = record.fine_tuning_line().unwrap().parse().unwrap();
    let roles: Vec<&Value> =
        line["messages"].as_array().unwrap().iter().map(|one| &one["role"]).collect();
    assert_eq!(roles, ["system", "user", "assistant", "user", "assistant"]);
}

#[test]
fn a_log_of_version_2_opens_whole() {
    let stored = include_str!("../fixtures/attempt-log-v2.jsonl");
    let (record, buffer) = (AttemptLog::parse(stored).next().unwrap().unwrap(), Buffer::default());
    AttemptLog::new(buffer.clone()).write(&record).unwrap();
    assert_eq!(buffer.text().parse::<Value>().unwrap(), stored.parse::<Value>().unwrap());
    assert!(record.history[3].is_error && record.attempts[2].merged.is_some());
}

#[test]
fn a_stepper_keeps_the_cap_and_reaches_the_report() {
    let report = Report::new();
    let extractor = Extractor::<u8>::new().label("steps").report_to(&report);
    let (mut run, mut prompts) = (extractor.start("Pick."), Vec::new());
    loop {
        match run.step() {
            Step::Call(request) => {
                prompts.push(request.prompt());
                run.take("7");
                run.take("8");
            }
            Step::Check(&value) => run.add_issues([Issue::new("", format!("{value} is taken"))]),
            Step::Wait(_) | Step::Done => break,
        }
    }
    assert_eq!(run.finish().unwrap_err().kind(), ErrorKind::Exhausted);
    assert!(prompts.len() == 3 && prompts[2].contains("7 is taken"));
    assert_eq!(report.summary("steps").unwrap().calls, 3);
}

#[test]
fn a_run_that_is_dropped_after_a_call_is_still_counted() {
    let report = Report::new();
    let mut run = Extractor::<u8>::new().label("dropped").report_to(&report).start("Pick.");
    assert!(matches!(run.step(), Step::Call(_)));
    run.take("300");
    drop(run);
    let summary = report.summary("dropped").unwrap();
    assert_eq!((summary.calls, summary.causes[&ErrorKind::Cancelled]), (1, 1));
}

#[tokio::test]
async fn a_checks_own_failure_is_an_error_and_is_not_sent() {
    let blocking =
        Extractor::<u8>::new().check_with(|_, _| Err::<[Issue; 0], _>("db is down".into()));
    let awaiting =
        Extractor::<u8>::new().check_async(|_, _| Box::pin(async { Err("db is down".into()) }));
    assert_eq!(awaiting.run("Pick.", |_| "7").unwrap_err().kind(), ErrorKind::Setup);
    for extractor in [blocking, awaiting] {
        let error =
            extractor.fallback_value(0).run_async("Pick.", async |_| "7").await.unwrap_err();
        let outcomes: Vec<Outcome> =
            error.attempts().iter().map(|attempt| attempt.outcome).collect();
        assert_eq!((error.kind(), outcomes), (ErrorKind::Check, vec![Outcome::Unchecked]));
        assert_eq!(error.source().unwrap().to_string(), "db is down");
    }
}

#[test]
fn choices_of_the_run_reach_prompt_schema_and_repair_beside_the_types_own_rules() {
    let extractor = Extractor::<Vec<Ticket>>::new().choices("[].summary", ["It crashes.", "Slow"]);
    let lowered = extractor.schema().lower(Dialect::Gemini).unwrap().to_string();
    assert!(lowered.contains(r#""enum":["It crashes.","Slow"]"#), "{lowered}");
    let list = |summary: &str, priority: &str| {
        format!("[{}]", GOOD.replace("It crashes.", summary).replace('2', priority))
    };
    let model = ScriptedModel::new([list("Other", "2"), list("Slow", "4"), list("SLOW", "2")]);
    assert_eq!(
        extractor.run("task", |request| model.reply(request)).unwrap().value[0].summary,
        "Slow"
    );
    model.assert_prompt_contains(1, "\"Slow\"");
    model.assert_prompt_contains(3, "4 is reserved");
    assert!(Ticket::from_reply(GOOD.replace("It crashes.", "Other")).is_ok());

    for (path, choices) in [("[].sumary", &["a"][..]), ("[].priority", &["a"]), ("[].summary", &[])]
    {
        let extractor = Extractor::<Vec<Ticket>>::new().choices(path, choices.iter().copied());
        assert_eq!(extractor.run("task", |_| "[]").unwrap_err().kind(), ErrorKind::Setup, "{path}");
    }
}

#[test]
fn constants_exclusive_bounds_and_steps_are_rules() {
    const SIZES: [&str; 2] = ["small", "large"];
    #[derive(Debug, Deserialize, LlmOutput)]
    #[expect(dead_code)]
    struct Pack {
        #[llm(one_of = SIZES)]
        size: String,
        #[llm(exclusive_min = 0, exclusive_max = 1)]
        share: f64,
        #[llm(multiple_of = 6)]
        count: u8,
    }
    assert!(Pack::from_reply(r#"{"size": "Small", "share": 0.5, "count": 12}"#).is_ok());
    for share in [0, 1] {
        let rejection =
            Pack::from_reply(json!({"count": 7, "share": share, "size": "huge"}).to_string())
                .unwrap_err();
        assert_eq!(rejection.issues().len(), 3, "{rejection}");
        assert!(
            rejection
                .issues()
                .iter()
                .any(|issue| (issue.path(), issue.code()) == ("share", Code::OutOfRange))
        );
    }
}

#[test]
fn a_transient_error_is_found_inside_the_callers_own() {
    #[derive(Debug, thiserror::Error)]
    enum AppError {
        #[error("the model failed")]
        Sourced(#[source] ModelError),
        #[error(transparent)]
        Transparent(ModelError),
    }
    fn check<E: std::fmt::Debug + 'static>(wrap: fn(ModelError) -> E) {
        let extractor = Extractor::<u8>::new().clock(&ManualClock::default());
        let run = |error: ModelError| {
            extractor.run("Pick.", |request| {
                if request.attempt() == 1 { Err(wrap(error.clone())) } else { Ok("7") }
            })
        };
        assert_eq!(run(ModelError::transient("busy")).unwrap().status, Status::Clean);
        assert_eq!(run(ModelError::permanent("no key")).unwrap_err().kind(), ErrorKind::Model);
    }
    check(AppError::Sourced);
    check(AppError::Transparent);
    check(|error| anyhow::Error::new(error).context("while asking"));

    let failing = |_: &_| Err::<String, _>(AppError::Sourced(ModelError::permanent("no key")));
    let error = Extractor::<u8>::new().run("Pick.", failing).unwrap_err();
    let mut chain = std::iter::successors(error.source(), |&error| error.source());
    assert!(chain.any(|error| error.to_string() == "no key"));
}

#[tokio::test]
async fn a_hung_model_gives_way_to_the_next() {
    let extractor = Extractor::<u8>::new()
        .model(Rung::new("hung").timeout(Duration::from_millis(10)))
        .escalate_to("healthy", 1);
    let model = async |request: Request| {
        if request.model() == Some("hung") {
            std::future::pending::<()>().await;
        }
        "7"
    };
    let done = extractor.run_async("Pick.", model).await.unwrap();
    assert_eq!((done.value, done.attempts.len()), (7, 2));
}
