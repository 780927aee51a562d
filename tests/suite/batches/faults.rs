//! Providers that lose lines, refuse batches and fail to answer.

use super::provider::{Fate, KEY, KINDS, Kind, Mishap};
use super::rig::{Rig, backend, careless, faithful};
use super::{extractor, tasks};
use llm_json_core::batch::JobError;
use llm_json_core::report::AttemptLog;
use llm_json_core::run::ErrorKind;
use serde_json::json;

fn is_create(exchange: &str) -> bool {
    exchange.starts_with("POST") && (exchange.ends_with("/batches") || exchange.contains(":batch"))
}

/// Makes `mishap` of the first create.
fn spoil_create(rig: &Rig, mishap: Mishap) {
    let mut mishap = Some(mishap);
    rig.provider.world().mishap =
        Box::new(move |exchange| mishap.take_if(|_| is_create(exchange)).unwrap_or(Mishap::None));
}

#[tokio::test]
async fn what_expired_or_has_no_line_is_sent_again_and_is_not_the_models_fault() {
    for kind in KINDS {
        let rig = Rig::new(kind, |task, seen| match (task, seen) {
            (1, 0..2) => Fate::Expired,
            (2, 0..2) => Fate::NoLine,
            (3, 0) | (4, _) => Fate::Busy,
            (5, _) => Fate::Invalid,
            _ => faithful(task, seen),
        });
        let batches =
            extractor().max_retries(0).transient_retries(1).job().in_batches(rig.folder.path());
        let (_, failed) = rig.finish(&batches, 6).await;
        assert_eq!(failed, [(4, ErrorKind::Unavailable), (5, ErrorKind::Model)], "{kind:?}");
        let log = AttemptLog::read(rig.folder.path().join("log.jsonl")).unwrap();
        let mut attempts: Vec<_> = log.flatten().map(|run| (run.id, run.attempts.len())).collect();
        attempts.sort();
        assert_eq!(Vec::from_iter(attempts.iter().map(|run| run.1)), [1, 1, 1, 2, 2, 1]);
        assert_eq!(rig.billed(), [0, 1, 2, 3]);
    }
}

#[tokio::test]
async fn rounds_that_bring_nothing_come_to_an_end() {
    for kind in KINDS {
        let rig = Rig::new(
            kind,
            |task, seen| if seen < 4 { Fate::Expired } else { faithful(task, seen) },
        );
        let stopped = rig.batches().wait(&rig.backend, || tasks(2), drop, |_| {}).await;
        assert!(matches!(stopped, Err(JobError::Outage(_))), "{stopped:?}");
        assert_eq!(rig.batch_sizes().len(), 3);
        assert_eq!(rig.finish(&rig.batches(), 2).await.1, []);
    }
}

#[tokio::test]
async fn a_batch_whose_create_got_no_reply_is_found_by_its_name() {
    for kind in [Kind::OpenAi, Kind::Gemini] {
        let rig = Rig::new(kind, faithful);
        spoil_create(&rig, Mishap::ReplyLost);
        rig.finish(&rig.batches(), 3).await;
        assert_eq!(rig.batch_sizes(), [3]);
    }
}

#[tokio::test]
async fn where_batches_have_no_names_it_stops_and_says_what_to_look_at() {
    let rig = Rig::new(Kind::Anthropic, faithful);
    spoil_create(&rig, Mishap::ReplyLost);
    let stopped = rig.batches().wait(&rig.backend, || tasks(3), drop, |_| {}).await;
    let Err(JobError::Unconfirmed { batch, reason, .. }) = stopped else { panic!("{stopped:?}") };
    assert!(reason.ends_with("Look at b0"), "{reason}");
    assert!(rig.provider.world().batches[0].requests[0].0.starts_with(&batch));
    assert!(matches!(rig.advance(3).await, Err(JobError::Unconfirmed { .. })));

    // Another job's batch is neither taken for ours nor deleted.
    let other = extractor().job().in_batches(rig.folder.path().join("other"));
    other.advance(&rig.backend, || tasks(3), drop).await.unwrap();
    rig.batches().assign(&batch, Some("b1")).unwrap();
    assert!(matches!(rig.advance(3).await, Err(JobError::Provider(_))));
    assert!(other.advance(&rig.backend, || tasks(3), drop).await.unwrap().is_done());

    rig.batches().assign(&batch, Some("b0")).unwrap();
    rig.finish(&rig.batches(), 3).await;
    assert_eq!(rig.batch_sizes(), [3, 3]);
}

#[tokio::test]
async fn a_create_that_never_took_effect_is_made_again_once_that_is_sure() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        spoil_create(&rig, Mishap::Refused(503));
        assert!(
            matches!(rig.advance(3).await, Err(JobError::Provider(error)) if error.is_transient())
        );
        // It may still be on its way into the provider's list.
        assert_eq!((rig.advance(3).await.unwrap().open.len(), rig.batch_sizes().len()), (1, 0));
        rig.finish(&rig.batches(), 3).await;
        assert_eq!(rig.batch_sizes(), [3]);
    }
}

#[tokio::test]
async fn any_one_exchange_may_fail_for_now() {
    for kind in KINDS {
        for nth in 0.. {
            let (rig, mut exchanges) = (Rig::new(kind, careless), 0);
            let (refused, was_refused) = std::sync::mpsc::channel();
            rig.provider.world().mishap = Box::new(move |_| {
                exchanges += 1;
                if exchanges == nth + 1 && refused.send(()).is_ok() {
                    Mishap::Refused(429)
                } else {
                    Mishap::None
                }
            });
            rig.batches().wait(&rig.backend, || tasks(2), drop, |_| {}).await.unwrap();
            rig.finish(&rig.batches(), 2).await;
            assert_eq!(rig.billed(), [0, 0, 1], "{kind:?}, exchange {nth}");
            if was_refused.try_recv().is_err() {
                assert!(nth >= 8);
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_refusal_stops_the_job_blames_no_task_and_shows_no_key() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        let wrong_key = rig.backend.clone().key("another-key");
        let stopped = rig.batches().wait(&wrong_key, || tasks(2), drop, |_| {}).await.unwrap_err();
        assert!(stopped.to_string().contains("401"), "{stopped}");
        spoil_create(&rig, Mishap::Refused(400));
        let stopped = rig.advance(2).await.unwrap_err().to_string();
        assert!(stopped.contains("400") && !stopped.contains(KEY), "{stopped}");

        rig.advance(2).await.unwrap();
        let other = backend(KINDS[(kind as usize + 1) % 3], &rig.provider.url);
        let stopped = rig.batches().advance(&other, || tasks(2), drop).await;
        assert!(matches!(stopped, Err(JobError::Setup(_))), "{stopped:?}");
        assert_eq!(rig.finish(&rig.batches(), 2).await.1, []);
        for file in std::fs::read_dir(rig.folder.path()).unwrap() {
            assert!(!std::fs::read_to_string(file.unwrap().path()).unwrap().contains(KEY));
        }
    }
}

#[tokio::test]
async fn a_batch_that_fails_as_a_whole_costs_only_the_line_that_it_names() {
    for (kind, failure, failed) in [
        (Kind::OpenAi, json!({"message": "Bad input.", "line": 2}), vec![(1, ErrorKind::Model)]),
        (Kind::OpenAi, json!({"message": "Bad input.", "line": null}), vec![]),
        (Kind::Gemini, json!({"message": "Bad input.", "code": 3}), vec![]),
    ] {
        let rig = Rig::new(kind, faithful);
        rig.provider.world().next_failure = Some(failure);
        let stopped =
            rig.batches().wait(&rig.backend, || tasks(3), drop, |_| {}).await.unwrap_err();
        assert!(stopped.to_string().contains("Bad input."), "{stopped}");
        assert_eq!(rig.finish(&rig.batches(), 3).await.1, failed);
    }
}
