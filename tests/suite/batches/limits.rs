//! Providers whose queues are short, and models that refuse what they are asked for.

use super::provider::{Fate, KINDS, Kind, Mishap};
use super::rig::{Rig, careless, faithful};
use super::{extractor, priced, tasks};
use llm_json_core::batch::JobError;
use llm_json_core::model::Constraint;
use llm_json_core::report::AttemptLog;
use llm_json_core::run::{Attempt, ErrorKind};
use serde_json::{Value, json};

fn attempts(rig: &Rig) -> Vec<Attempt> {
    let log = AttemptLog::read(rig.folder.path().join("log.jsonl")).unwrap();
    log.flat_map(|run| run.unwrap().attempts).collect()
}

#[tokio::test]
async fn a_job_that_is_larger_than_the_queue_goes_through_it_in_parts() {
    for kind in KINDS {
        for (room, max_requests, polls) in [(7, 50, 0), (7, 50, 3), (12, 5, 3), (1, 9, 1)] {
            let rig = Rig::new(kind, faithful);
            rig.provider.world().max_queued_tokens = room * 100;
            rig.provider.world().polls_until_end = polls;
            let batches = rig.batches().max_requests(max_requests);
            // Each call is a process of its own, as from cron, and none may fail.
            let mut calls = 0;
            while !batches.advance(&rig.backend, || tasks(40), drop).await.unwrap().is_done() {
                calls += 1;
                assert!(calls < 300);
            }
            let (standing, failed) = rig.finish(&batches, 40).await;
            assert_eq!((rig.billed(), failed, standing.rounds), (Vec::from_iter(0..40), vec![], 1));
            let turned_away = rig.provider.world().turned_away as u64;
            assert!(turned_away <= 5 * 40 / room, "{kind:?} {room} {polls}: {turned_away}");
        }
    }
}

#[tokio::test]
async fn a_batch_is_held_and_not_sent_again_while_ours_fill_the_queue() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        rig.provider.world().max_queued_tokens = 500;
        rig.provider.world().polls_until_end = 100;
        // Longer than an outage is waited for.
        rig.finish(&rig.batches().max_requests(5), 10).await;
        assert_eq!(rig.provider.world().turned_away, 1);
        assert_eq!(rig.billed().len(), 10);
    }
}

#[tokio::test]
async fn a_queue_that_takes_nothing_stops_the_job_and_blames_no_task() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        rig.provider.world().max_queued_tokens = 0;
        let stopped = rig.batches().wait(&rig.backend, || tasks(4), drop, |_| {}).await;
        assert!(
            matches!(stopped, Err(JobError::Outage(..) | JobError::Provider(_))),
            "{stopped:?}"
        );
        rig.provider.world().max_queued_tokens = u64::MAX;
        assert_eq!(
            (rig.finish(&rig.batches(), 4).await.1, rig.billed()),
            (vec![], vec![0, 1, 2, 3])
        );
    }
}

#[tokio::test]
async fn a_batch_that_took_the_place_of_another_is_found_if_its_create_is_lost() {
    let rig = Rig::new(Kind::Gemini, faithful);
    rig.provider.world().next_failure = Some(json!({"code": 8}));
    let mut creates = 0;
    rig.provider.world().mishap = Box::new(move |exchange| {
        let is_create = exchange.contains(":batch");
        creates += usize::from(is_create);
        if is_create && creates == 2 { Mishap::ReplyLost } else { Mishap::None }
    });
    rig.finish(&rig.batches(), 4).await;
    assert_eq!((rig.batch_sizes(), rig.billed()), (vec![4, 2, 2], vec![0, 1, 2, 3]));
}

#[tokio::test]
async fn geminis_batches_are_asked_in_json_mode_and_its_direct_calls_with_the_schema() {
    let rig = Rig::new(Kind::Gemini, careless);
    rig.provider.world().rule = |body| {
        let settings = &body["generationConfig"];
        let is_json_mode = settings["responseMimeType"] == "application/json"
            && settings["responseJsonSchema"].is_null();
        (!is_json_mode || !body.to_string().contains("number")).then_some("It went wrong.")
    };
    assert_eq!(rig.finish(&rig.batches().direct_up_to(1), 3).await.1, []);
    let constraints =
        Vec::from_iter(attempts(&rig).iter().map(|one| one.reply.constraint.unwrap()));
    assert!(
        matches!(
            constraints[..],
            [Constraint::Json, Constraint::Json, Constraint::Json, Constraint::Schema(_)]
        ),
        "{constraints:?}"
    );
}

/// Refuses a temperature, token probabilities and a schema, one at a time.
fn choosy(body: &Value) -> Option<&'static str> {
    let body = body.to_string();
    let refusals = [
        ("\"temperature\"", "`temperature` is deprecated for this model."),
        ("ogprobs\"", "Logprobs are not supported with this model."),
        ("\"json_schema\"", "The json_schema format is not supported with this model."),
    ];
    refusals.into_iter().find(|(field, _)| body.contains(field)).map(|(_, message)| message)
}

#[tokio::test]
async fn batches_step_down_between_rounds_and_a_retry_starts_where_they_got_to() {
    for (kind, steps) in [(Kind::OpenAi, 3), (Kind::Anthropic, 2), (Kind::Gemini, 2)] {
        let rig = Rig::new(kind, careless);
        rig.provider.world().rule = choosy;
        let extractor = extractor().model(priced("small").temperature(0.0)).doubt_below(0.5);
        let (standing, failed) =
            rig.finish(&extractor.job().in_batches(rig.folder.path()), 4).await;
        assert_eq!((failed, rig.billed()), (vec![], vec![0, 0, 1, 2, 3, 3]), "{kind:?}");
        assert_eq!((standing.rounds, attempts(&rig).len()), (steps + 2, 6), "{kind:?}");
    }
}

#[tokio::test]
async fn a_refusal_steps_down_no_other_task_or_model_and_the_steps_have_an_end() {
    let rig = Rig::new(Kind::OpenAi, |task, seen| match task {
        1 => Fate::Objected("Invalid response_format."),
        _ => careless(task, seen),
    });
    rig.provider.world().rule = |body| {
        choosy(body).filter(|_| body["model"] == "small" && body.to_string().contains("Say 2"))
    };
    let batches = extractor().second_opinions(["other"]).job().in_batches(rig.folder.path());
    assert_eq!(rig.finish(&batches, 3).await.1, [(1, ErrorKind::Model)]);
    let attempts = attempts(&rig);
    let weaker = attempts.iter().filter(|one| one.reply.constraint == Some(Constraint::Json));
    let weaker =
        Vec::from_iter(weaker.map(|one| (one.model.as_deref(), one.prompt.contains("Say 2"))));
    assert_eq!(weaker, [(Some("small"), true)]);
}
