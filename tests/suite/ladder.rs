//! Budgets, backoff, escalation, fallbacks and the circuit breaker.

use crate::properties::for_each_seed;
use crate::support::{BAD, GOOD, Ticket, random, ticket};
use futures_util::FutureExt;
use llm_json_core::model::{Finish, ModelError, Usage};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, Reply, Request, Rung, Status};
use std::time::Duration;

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn busy() -> ModelError {
    ModelError::transient("busy")
}

fn on(clock: &ManualClock) -> Extractor<Ticket> {
    Extractor::new().clock(clock)
}

#[test]
fn transient_errors_back_off_under_their_own_cap() {
    let clock = ManualClock::default();
    let extractor = on(&clock).transient_retries(5).backoff(seconds(1), seconds(8));
    let error = extractor.run("task", |_| Err::<String, _>(busy())).unwrap_err();
    assert_eq!(
        (error.kind(), error.attempts().len(), error.usage().total()),
        (ErrorKind::Unavailable, 6, 0)
    );
    assert_eq!(clock.waits().len(), 5);
    for (wait, full) in clock.waits().into_iter().zip([1, 2, 4, 8, 8].map(seconds)) {
        assert!(wait < full && wait >= full * 3 / 4, "{wait:?}");
    }
}

#[test]
fn transient_errors_cost_no_content_retry_and_repeat_the_request() {
    let model = ScriptedModel::new([BAD]).then_fail(busy()).then(BAD).then_fail(busy()).then(GOOD);
    let boxed =
        |request: &Request| model.reply(request).map_err(Box::<dyn std::error::Error>::from);
    assert_eq!(on(&ManualClock::default()).run("task", boxed).unwrap().attempts.len(), 5);
    assert_eq!(model.requests()[1].prompt(), model.requests()[2].prompt());

    let model = ScriptedModel::default().then_fail(busy()).then(GOOD);
    let done = on(&ManualClock::default()).run("task", |request| model.reply(request)).unwrap();
    assert_eq!(done.status, Status::Clean);
}

#[test]
fn a_wait_that_is_too_long_is_not_made() {
    let clock = ManualClock::default();
    let asking = |wait| move |_: &Request| Err::<String, _>(busy().with_retry_after(wait));
    assert_eq!(
        on(&clock).run("task", asking(Duration::MAX)).unwrap_err().kind(),
        ErrorKind::Unavailable
    );
    let late = on(&clock).deadline(seconds(10)).run("task", asking(seconds(30))).unwrap_err();
    assert_eq!((late.kind(), clock.waits()), (ErrorKind::Deadline, vec![]));
}

#[test]
fn the_deadline_and_the_budget_are_checked_before_each_call() {
    let (clock, mut left) = (ManualClock::default(), Vec::new());
    let slow = |request: &Request| {
        left.extend(request.time_left());
        clock.advance(seconds(6));
        BAD
    };
    let error = on(&clock).deadline(seconds(10)).run("task", slow).unwrap_err();
    assert_eq!((error.kind(), left), (ErrorKind::Deadline, vec![seconds(10), seconds(4)]));
    assert_eq!(error.attempts()[1].elapsed, seconds(6));

    let model = ScriptedModel::new(vec![Reply::new(BAD).with_usage(Usage::new(400, 100)); 3]);
    let frugal = on(&clock).token_budget(1000).model(Rung::default().max_tokens(800));
    let error = frugal.run("task", |request| model.reply(request)).unwrap_err();
    assert_eq!((error.kind(), error.usage().total()), (ErrorKind::TokenBudget, 1000));
    assert!(model.requests()[1].max_tokens().unwrap() < 500);
    let penniless =
        on(&clock).token_budget(5).fallback_value(ticket()).run("task", |_| GOOD).unwrap();
    assert_eq!(
        (penniless.fallback_cause, penniless.attempts.len()),
        (Some(ErrorKind::TokenBudget), 0)
    );
}

#[test]
fn a_cut_off_reply_is_never_retried_blindly() {
    let cut = Reply::new(&GOOD[..30]).with_finish(Finish::Length);
    let limited = Extractor::<Ticket>::new().model(Rung::default().max_tokens(50));
    let reworded = Extractor::new().repair_wording(|_| "Again.".to_owned());
    let escalating = Extractor::new().max_retries(0).escalate_to("large", 2);
    for (extractor, limit) in [(limited, Some(100)), (reworded, None), (escalating, None)] {
        let model = ScriptedModel::new([cut.clone(), cut.clone(), cut.clone()]);
        let _ = extractor.run("task", |request| model.reply(request));
        model.assert_prompt_contains(2, "Be brief");
        assert_eq!([1, 2].map(|call| model.requests()[call].max_tokens()), [limit; 2]);
    }
}

#[test]
fn the_ladder_goes_from_cheap_to_strong_to_a_rule_to_a_default() {
    let extractor = Extractor::new()
        .model("first")
        .retry_with(Rung::new("cheap").temperature(0.0).max_tokens(64))
        .escalate_to("strong", 2)
        .fallback(|task, attempts| {
            (task == "known").then(|| Ticket { priority: attempts.len() as u8, ..ticket() })
        })
        .fallback_value(ticket());
    let model = ScriptedModel::new([BAD; 5]);
    let done = extractor.run("known", |request| model.reply(request)).unwrap();
    assert_eq!(
        (done.status, done.value.priority, done.fallback_cause),
        (Status::Fallback, 5, Some(ErrorKind::Exhausted))
    );
    let requests = model.requests();
    let models: Vec<_> = requests.iter().filter_map(Request::model).collect();
    assert_eq!(models, ["first", "cheap", "cheap", "strong", "strong"]);
    assert_eq!(
        [0, 1].map(|call| (requests[call].temperature(), requests[call].max_tokens())),
        [(None, None), (Some(0.0), Some(64))]
    );
    assert_eq!(requests[3].prompt(), requests[0].prompt());
    assert_eq!(extractor.run("other", |_| BAD).unwrap().value, ticket());
}

#[test]
fn a_failing_first_model_is_skipped_until_a_pause_has_passed() {
    let clock = ManualClock::default();
    let alone = on(&clock).model("first").max_retries(0).circuit_breaker(2, seconds(60));
    let extractor = alone.clone().escalate_to("strong", 1);
    let first_asked = |first_says: &'static str| {
        let model =
            |request: &Request| if request.model() == Some("first") { first_says } else { GOOD };
        extractor.clone().run("task", model).unwrap().attempts[0].model.clone().unwrap()
    };
    assert_eq!(
        [BAD, GOOD, BAD, BAD, GOOD].map(first_asked),
        ["first", "first", "first", "first", "strong"]
    );
    assert_eq!(alone.run("task", |_| GOOD).unwrap_err().kind(), ErrorKind::CircuitOpen);
    clock.advance(seconds(60));
    assert_eq!([BAD, GOOD].map(first_asked), ["first", "strong"]);
    clock.advance(seconds(60));
    assert_eq!([GOOD, BAD, GOOD].map(first_asked), ["first"; 3]);
}

#[test]
fn a_trial_call_that_must_wait_for_the_rate_limit_is_still_made() {
    let clock = ManualClock::default();
    let extractor =
        on(&clock).max_retries(0).circuit_breaker(1, seconds(40)).requests_per_minute(1);
    assert_eq!(extractor.run("task", |_| BAD).unwrap_err().kind(), ErrorKind::Exhausted);
    clock.advance(seconds(40));
    assert_eq!(extractor.run("task", |_| GOOD).unwrap().value, ticket());
    assert_eq!(clock.waits(), [seconds(20)]);
}

#[test]
fn no_run_passes_its_worst_case_and_all_drivers_agree() {
    for_each_seed(|rng| {
        let (retries, transient, calls) =
            (rng.usize(..4), rng.usize(..4), [rng.usize(..3), rng.usize(..3)]);
        let extractor = on(&ManualClock::default())
            .max_retries(retries)
            .transient_retries(transient)
            .escalate_to("second", calls[0])
            .escalate_to("third", calls[1])
            .early_abort(false);
        let worst = 1 + retries + transient + calls[0] + calls[1];
        assert_eq!(extractor.max_calls(), worst);

        let cut = Reply::new("{").with_finish(Finish::Length);
        let options = [Ok(BAD.into()), Ok("".into()), Ok(cut), Err(busy())];
        let mut script: Vec<_> = (0..20).map(|_| random::pick(rng, &options)).collect();
        script[rng.usize(..20)] = Ok(GOOD.into());
        let play = |request: &Request| script[request.attempt() - 1].clone();
        let mut made = 0;
        let counting = |request: &Request| {
            made += 1;
            play(request)
        };
        let [blocking, others @ ..] = [
            extractor.run("task", counting),
            extractor
                .run_async("task", |request| std::future::ready(play(&request)))
                .now_or_never()
                .unwrap(),
            extractor.run_stream("task", |request| [play(request)], |_, _| {}),
        ]
        .map(|result| result.map_or_else(|error| error.attempts().to_vec(), |done| done.attempts));
        assert!(made <= worst && made == blocking.len());
        assert!(others.iter().all(|attempts| *attempts == blocking));

        let hopeless =
            |request: &Request| if request.attempt() <= transient { Err(busy()) } else { Ok(BAD) };
        assert_eq!(extractor.run("task", hopeless).unwrap_err().attempts().len(), worst);
    });
}

#[tokio::test]
async fn the_deadline_ends_an_async_call_or_check_that_never_returns() {
    let extractor = Extractor::<bool>::new().deadline(Duration::from_millis(20));
    let error =
        extractor.run_async("task", |_| std::future::pending::<String>()).await.unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Deadline, 1));

    let extractor = extractor
        .deadline(Duration::from_millis(500))
        .check_async(|_, _| Box::pin(std::future::pending()));
    let error = extractor.run_async("task", async |_| "true").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.attempts()[0].outcome),
        (ErrorKind::Deadline, llm_json_core::run::Outcome::Unchecked)
    );
}

#[test]
fn a_raised_limit_stays_with_the_model_that_was_cut_off() {
    let limits = |extractor: Extractor<Ticket>| {
        let mut seen = Vec::new();
        let _ = extractor.model(Rung::new("a").max_tokens(1000)).max_retries(1).run(
            "task",
            |request| {
                seen.push(request.max_tokens().unwrap());
                Reply::new("{").with_finish(Finish::Length)
            },
        );
        seen
    };
    let small = || Rung::new("b").max_tokens(300);
    assert_eq!(limits(Extractor::new().escalate_to(small(), 2)), [1000, 2000, 300, 600]);
    assert_eq!(limits(Extractor::new().retry_with(small())), [1000, 300]);
}

#[test]
fn attachments_count_in_budgets_and_rate_limits() {
    let task = llm_json_core::Task::new("Read it.")
        .with_attachment(llm_json_core::model::Attachment::bytes("image/png", [0; 64]));
    let error =
        Extractor::<bool>::new().token_budget(1000).run(task.clone(), |_| "true").unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::TokenBudget, 0));

    let clock = ManualClock::default();
    let extractor = Extractor::<bool>::new().tokens_per_minute(2000).clock(&clock);
    (0..2).for_each(|_| {
        assert!(extractor.run(task.clone(), |_| "true").unwrap().usage().input_tokens > 1000)
    });
    assert_eq!(clock.waits(), [seconds(60)]);
}

#[test]
fn grades_compare_values_and_not_their_text() {
    let report = llm_json_core::report::Report::new();
    let extractor =
        Extractor::<(f64, std::collections::HashSet<u8>)>::new().label("pairs").report_to(&report);
    let task = llm_json_core::Task::new("task").with_expected(&serde_json::json!([20, [1, 2, 3]]));
    for reply in ["[20.0, [3, 1, 2]]", "[20.5, [1, 2, 3]]"] {
        extractor.run(task.clone(), |_| reply).unwrap();
    }
    assert_eq!(report.summary("pairs").unwrap().accuracy.rate(), Some(0.5));
}
