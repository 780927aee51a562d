//! The loop's everyday use, blocking and async.

use crate::support::{BAD, GOOD, Ticket, ticket};
use futures_util::FutureExt;
use llm_json_core::model::{Finish, ModelError, Usage};
use llm_json_core::read::{Layer, Mode};
use llm_json_core::run::{ErrorKind, Outcome};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, Issue, Reply, Request, Status, Task};
use std::error::Error;
use std::future::ready;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[test]
fn the_status_says_how_the_value_was_obtained() {
    let fenced = format!("```json\n{GOOD}\n```");
    for (replies, status) in [
        (vec![GOOD], Status::Clean),
        (vec![&fenced], Status::Repaired),
        (vec![BAD, BAD, &fenced], Status::Retried),
    ] {
        let model = ScriptedModel::new(replies.clone());
        let done = Extractor::<Ticket>::new().run("task", |request| model.reply(request)).unwrap();
        assert_eq!(
            (done.value, done.status, done.attempts.len()),
            (ticket(), status, replies.len())
        );
        assert_eq!(model.requests().last().unwrap().attempt(), replies.len());
    }
    let salvaging = Extractor::<Vec<u8>>::new().mode(Mode::Salvage);
    let done = salvaging.run("task", |request| ["no", "[1, 300]"][request.attempt() - 1]).unwrap();
    assert_eq!(done.status, Status::Salvaged);
}

#[test]
fn a_failure_carries_every_attempt() {
    let model = ScriptedModel::new(["no", "{\"category\": \"bug\"}", BAD, GOOD]);
    let error = Extractor::<Ticket>::new().run("task", |request| model.reply(request)).unwrap_err();
    model.assert_calls(3);
    let layers: Vec<_> = error.attempts().iter().map(|attempt| attempt.layer().unwrap()).collect();
    assert_eq!(layers, [Layer::Syntax, Layer::Shape, Layer::Semantic]);
    assert_eq!(error.attempts()[2].prompt, model.requests()[2].prompt());
    assert_eq!(error.rejection().unwrap().reply(), BAD);
    assert_eq!(
        error.to_string(),
        "no reply was usable (3 attempts): priority: expected at most 5, found 9"
    );
}

#[test]
fn a_closures_own_error_comes_back_typed_with_the_attempts_so_far() {
    #[derive(Debug, PartialEq)]
    struct Offline(u8);
    let model = |request: &Request| if request.attempt() == 1 { Ok(BAD) } else { Err(Offline(7)) };
    let error = Extractor::<Ticket>::new().fallback_value(ticket()).run("task", model).unwrap_err();
    let outcomes: Vec<_> = error.attempts().iter().map(|attempt| attempt.outcome).collect();
    assert_eq!(
        (error.kind(), outcomes),
        (ErrorKind::Model, vec![Outcome::Rejected, Outcome::Failed])
    );
    assert_eq!(error.into_model_error(), Some(Offline(7)));
}

#[test]
fn a_boxed_error_works_with_the_question_mark() {
    fn classify() -> Result<Ticket, Box<dyn Error>> {
        let model = |_: &Request| -> Result<String, Box<dyn Error>> { Err("no route".into()) };
        Ok(Extractor::new().run("task", model)?.value)
    }
    let error = classify().unwrap_err();
    assert_eq!(error.to_string(), "the model call failed (1 attempt): no route");
    assert_eq!(error.source().unwrap().to_string(), "no route");
}

#[test]
fn a_reply_in_hand_stands_for_the_first_call() {
    let model = ScriptedModel::new([BAD; 3]);
    let extractor = Extractor::<Ticket>::new();
    let done =
        extractor.run(Task::new("task").with_reply(GOOD), |request| model.reply(request)).unwrap();
    assert_eq!(done.status, Status::Clean);
    let error = extractor
        .run(Task::new("task").with_reply(BAD), |request| model.reply(request))
        .unwrap_err();
    assert_eq!(error.attempts().len(), 3);
    model.assert_calls(2);
}

#[test]
fn refusals_and_filters_end_the_run_at_once_under_their_own_names() {
    let extractor = Extractor::new().escalate_to("large", 1).fallback_value(ticket());
    for (finish, kind) in
        [(Finish::Refusal, ErrorKind::Refused), (Finish::ContentFilter, ErrorKind::ContentFilter)]
    {
        let error = extractor.run("task", |_| Reply::new("No.").with_finish(finish)).unwrap_err();
        assert_eq!((error.kind(), error.attempts().len()), (kind, 1));
    }
}

#[test]
fn usage_is_totalled_on_failure_and_estimated_where_none_is_reported() {
    let counted = Reply::new(BAD).with_usage(Usage::new(100, 10));
    let error = Extractor::<Ticket>::new().run("task", |_| counted.clone()).unwrap_err();
    assert_eq!(error.usage(), Usage::new(300, 30));
    let usage = Extractor::<Ticket>::new().run("task", |_| GOOD).unwrap().usage();
    assert!(usage.estimated && usage.input_tokens > 20 && usage.output_tokens == 15);
}

#[test]
fn a_run_time_check_is_repaired_and_a_verification_is_not() {
    let model = ScriptedModel::new(["[7, 8]", "[7]"]);
    let extractor = Extractor::<Vec<u8>>::new().check(|ids| {
        let unknown = ids.iter().enumerate().filter(|(_, id)| **id != 7);
        unknown
            .map(|(index, id)| Issue::new(format!("[{index}]"), format!("no order {id}")))
            .collect::<Vec<_>>()
    });
    let done = extractor.run("task", |request| model.reply(request)).unwrap();
    model.assert_prompt_contains(2, "- [1]: no order 8");
    let verified =
        done.verify_async(async |ids| if ids.len() == 1 { Err("too few") } else { Ok(()) });
    let failed = verified.now_or_never().unwrap().unwrap_err();
    assert_eq!((failed.extraction.value, failed.reason), (vec![7], "too few"));
    model.assert_calls(2);
}

#[tokio::test]
async fn every_async_driver_can_be_spawned() {
    let spawned = tokio::spawn(async {
        let busy =
            ModelError::transient("busy").with_retry_after(std::time::Duration::from_millis(1));
        let model = ScriptedModel::new([BAD]).then_fail(busy).then(GOOD).then(GOOD).then(GOOD);
        let extractor = Extractor::<Ticket>::new();
        let call = |request: Request| ready(model.reply(&request));
        let done = extractor.run_async("task", call).await.unwrap();
        let done = done.verify_async(async |_| Ok::<(), String>(())).await.unwrap();
        let chunks = |request: Request| futures_util::stream::iter(model.stream(&request, 5));
        let streamed = extractor.run_stream_async("task", chunks, |_, _| {}).await.unwrap();
        let batch = extractor.run_batch_async(["task"], 2, call, |_| {}).await;
        (done.status, streamed.status, batch.len())
    });
    assert_eq!(spawned.await.unwrap(), (Status::Retried, Status::Clean, 1));
}

/// Task 3 fails; any other is answered with its number.
fn echo(request: &Request) -> Result<String, ModelError> {
    let prompt = request.prompt();
    let number = prompt.split('#').nth(1).unwrap();
    if number == "3" { Err(ModelError::permanent("no")) } else { Ok(number.to_owned()) }
}

#[test]
fn a_batch_keeps_its_order_its_bound_and_its_other_results() {
    let (running, most, all_busy) = (AtomicUsize::new(0), AtomicUsize::new(0), Barrier::new(3));
    let enter = || most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
    let leave = |request: &Request| {
        running.fetch_sub(1, SeqCst);
        echo(request)
    };
    let tasks = || (0..9).map(|number| format!("#{number}#"));
    let (extractor, mut seen) = (Extractor::<u8>::new(), Vec::new());

    let blocking = |request: &Request| {
        enter();
        all_busy.wait();
        leave(request)
    };
    let threaded = extractor.run_batch(tasks(), 3, blocking, |progress| seen.push(progress));
    assert_eq!(most.swap(0, SeqCst), 3);

    let yielding = async |request: Request| {
        enter();
        for _ in 0..if request.prompt().contains("#0#") { 20 } else { 1 } {
            tokio::task::yield_now().await;
        }
        leave(&request)
    };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let interleaved =
        runtime.block_on(
            extractor.run_batch_async(tasks(), 3, yielding, |progress| seen.push(progress)),
        );
    assert_eq!(most.load(SeqCst), 3);

    for (results, progress) in [threaded, interleaved].into_iter().zip(seen.chunks(9)) {
        let values: Vec<_> =
            results.into_iter().map(|result| result.ok().map(|done| done.value)).collect();
        assert_eq!(
            values,
            (0..9).map(|number| (number != 3).then_some(number)).collect::<Vec<_>>()
        );
        assert_eq!((progress[8].finished, progress[8].failed, progress[8].total), (9, 1, 9));
    }
    assert_eq!(extractor.run_batch(["#1#"], 0, echo, |_| {}).len(), 1);
}

#[test]
fn a_batch_gives_every_task_a_result_even_if_one_panics() {
    let model = |request: &Request| match echo(request) {
        Ok(number) if number == "1" => panic!("a bug in the caller's model"),
        reply => reply,
    };
    // The repeated id and the long run of permanent errors would each trouble a job.
    let texts = ["#0#", "#1#"].into_iter().chain(["#3#"; 150]).chain(["#2#"]);
    let tasks: Vec<Task> = texts.map(|text| Task::new(text).with_id("same")).collect();
    let extractor = Extractor::<u8>::new();
    let threaded = extractor.run_batch(tasks.clone(), 2, model, |_| {});
    let interleaved = extractor.run_batch_async(tasks, 2, async |request| model(&request), |_| {});
    for results in [threaded, interleaved.now_or_never().unwrap()] {
        assert_eq!(results[1].as_ref().unwrap_err().attempts().len(), 1);
        let results: Vec<_> = results
            .into_iter()
            .map(|result| result.map(|done| done.value).map_err(|error| error.kind()))
            .collect();
        assert_eq!(results[..2], [Ok(0), Err(ErrorKind::Panicked)]);
        assert_eq!(results[2..152], [Err(ErrorKind::Model); 150]);
        assert_eq!(results[152..], [Ok(2)]);
    }
}

#[test]
fn the_public_types_can_be_shared_between_threads() {
    use llm_json_core::read::{Decoder, Rejection};
    use llm_json_core::report::{AttemptLog, Report};
    use llm_json_core::run::Record;
    use llm_json_core::streaming::{Event, StreamReader};
    use llm_json_core::{ExtractError, Schema};
    fn size<T: Send + Sync + std::fmt::Debug + 'static>() -> usize {
        size_of::<T>()
    }
    size::<(
        Extractor<std::rc::Rc<u8>>,
        Decoder<Ticket>,
        StreamReader<Ticket>,
        Schema,
        Rejection,
        Event,
    )>();
    size::<(Request, Record, Report, AttemptLog, ScriptedModel, ModelError)>();
    assert_eq!(size::<ExtractError>(), size_of::<usize>());
}
