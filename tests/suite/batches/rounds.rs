//! The loop across rounds, with a provider that works.

use super::provider::{Fate, KINDS, Kind};
use super::rig::{Rig, careless, faithful};
use super::{extractor, priced, said, tasks};
use llm_json_core::batch::JobError;
use llm_json_core::report::Report;
use llm_json_core::run::ErrorKind;
use llm_json_core::{Issue, Task};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

#[tokio::test]
async fn retries_and_escalations_go_in_later_rounds_at_half_price() {
    for kind in KINDS {
        // Task 0 is right at once, 1 on a retry, 2 from the large model, and 3 never.
        let model =
            |task, seen| Fate::Says(said(if seen < task as usize % 4 { 1000 } else { task }));
        let (rig, report) = (Rig::new(kind, model), Report::new());
        rig.provider.world().polls_until_end = 2;
        let extractor = extractor().max_retries(1).escalate_to(priced("large"), 1).label("a");
        let extractor =
            extractor.report_to(&report).deadline(Duration::from_secs(1)).requests_per_minute(1);
        let (standing, failed) =
            rig.finish(&extractor.job().in_batches(rig.folder.path()), 8).await;

        assert_eq!(failed, [(3, ErrorKind::Exhausted), (7, ErrorKind::Exhausted)], "{kind:?}");
        assert_eq!((rig.batch_sizes(), standing.rounds), (vec![8, 6, 4], 3));
        assert_eq!(rig.provider.world().batches[2].requests[0].1, "large");
        assert_eq!((standing.tally.cost.amount(), standing.tally.usage.total()), (18.0, 18 * 110));
        let summary = report.summary("a").unwrap();
        assert_eq!((summary.runs, summary.failed, summary.cost.unwrap().amount()), (8, 2, 18.0));
    }
}

#[tokio::test]
async fn each_call_from_cron_does_what_it_can_and_a_finished_job_sends_nothing() {
    for kind in KINDS {
        let rig = Rig::new(
            kind,
            |task, seen| if task == 1 { Fate::Invalid } else { careless(task, seen) },
        );
        rig.provider.world().polls_until_end = 1;
        let mut seen = Vec::new();
        for _ in 0..7 {
            let standing = rig.advance(4).await.unwrap();
            seen.push((standing.waiting, standing.open.len(), standing.tally.resumed));
        }
        let expected =
            [(4, 1, 0), (4, 1, 0), (2, 1, 0), (2, 1, 2), (0, 0, 2), (0, 0, 4), (0, 0, 4)];
        assert_eq!((seen, rig.batch_sizes()), (expected.to_vec(), vec![4, 2]), "{kind:?}");

        // An ordinary job on the same log asks only for the one that ended in an error.
        let job = extractor().job().resume_from(rig.folder.path().join("log.jsonl"));
        let tally = job.run(tasks(4), |_| said(1), drop).unwrap();
        assert_eq!((tally.resumed, tally.failed), (3, 0));
    }
}

#[tokio::test]
async fn a_round_is_split_by_requests_bytes_and_models() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        rig.provider.world().max_requests = 4;
        rig.finish(&rig.batches().max_requests(4), 10).await;
        assert_eq!(rig.batch_sizes(), [4, 4, 2]);

        let rig = Rig::new(kind, faithful);
        rig.provider.world().max_bytes = 3000;
        assert_eq!(rig.finish(&rig.batches().max_bytes(3000), 20).await.1, []);
        assert!((2..=10).contains(&rig.batch_sizes().len()), "{:?}", rig.batch_sizes());

        let rig = Rig::new(kind, faithful);
        let (_, failed) = rig.finish(&rig.batches().max_bytes(100), 1).await;
        assert_eq!((failed, rig.billed()), (vec![(0, ErrorKind::Model)], vec![]));

        let rig = Rig::new(kind, faithful);
        let batches =
            extractor().second_opinions(["other", "small"]).job().in_batches(rig.folder.path());
        rig.finish(&batches, 2).await;
        assert_eq!(rig.billed(), [0, 0, 0, 1, 1, 1]);
    }
}

#[tokio::test]
async fn the_last_few_are_sent_at_once_at_the_full_price() {
    for kind in KINDS {
        let busy_once =
            |task, seen| if (task, seen) == (3, 1) { Fate::Busy } else { careless(task, seen) };
        let rig = Rig::new(kind, busy_once);
        let (standing, failed) = rig.finish(&rig.batches().direct_up_to(2), 6).await;
        let direct = rig.provider.world().billed.iter().filter(|one| one.is_direct).count();
        assert_eq!((rig.batch_sizes(), direct, failed), (vec![6], 2, vec![]));
        assert_eq!(standing.tally.cost.amount(), 6.0 + 2.0 * 2.0);
    }
}

#[tokio::test]
async fn the_budget_is_checked_before_a_round_is_sent_and_holds_across_calls() {
    let rig = Rig::new(Kind::OpenAi, faithful);
    let extractor = extractor().model(priced("small").max_tokens(20));
    let within = |budget| extractor.job().cost_budget(budget).in_batches(rig.folder.path());
    for _ in 0..2 {
        let stopped = within(10.0).wait(&rig.backend, || tasks(30), drop, |_| {}).await;
        let Err(JobError::CostBudget(tally)) = stopped else { panic!("{stopped:?}") };
        assert_eq!((tally.finished, tally.cost.amount(), rig.billed().len()), (9, 9.0, 9));
    }
    assert_eq!(rig.finish(&within(100.0), 30).await.0.tally.cost.amount(), 30.0);
}

#[tokio::test]
async fn a_cancelled_batch_keeps_what_was_done() {
    for kind in KINDS {
        let rig = Rig::new(kind, faithful);
        rig.provider.world().polls_until_end = 1000;
        rig.advance(10).await.unwrap();
        let standing = rig.batches().cancel(&rig.backend, || tasks(10), drop).await.unwrap();
        assert_eq!((standing.tally.finished, standing.waiting, standing.open.len()), (5, 5, 0));
        assert_eq!((rig.batch_sizes(), rig.provider.world().litter().len()), (vec![10], 0));

        rig.provider.world().polls_until_end = 0;
        rig.finish(&rig.batches(), 10).await;
        assert_eq!(rig.billed(), Vec::from_iter(0..10));
    }
}

#[tokio::test]
async fn the_cache_is_read_and_filled() {
    let (first, second) = (Rig::new(Kind::OpenAi, careless), Rig::new(Kind::OpenAi, faithful));
    let job = || extractor().cache_in(first.folder.path().join("cache")).job();
    let (standing, _) = first.finish(&job().in_batches(first.folder.path()), 4).await;
    assert_eq!(standing.tally.cost.amount(), 6.0);
    second.finish(&job().in_batches(second.folder.path()), 5).await;
    assert_eq!(second.billed(), [4]);
}

#[tokio::test]
async fn a_task_that_has_changed_is_never_given_the_old_ones_reply() {
    let rig = Rig::new(Kind::OpenAi, faithful);
    let other = || [Task::new("Say 7.").with_id("doc/0")];
    rig.batches().advance(&rig.backend, other, drop).await.unwrap();
    rig.finish(&rig.batches(), 1).await;
    assert_eq!(rig.billed(), [0, 7]);
}

#[tokio::test]
async fn a_duplicate_id_stops_the_job_before_anything_is_sent() {
    let rig = Rig::new(Kind::OpenAi, faithful);
    let refused = rig.batches().advance(&rig.backend, || tasks(50).chain(tasks(1)), drop).await;
    assert!(
        matches!(&refused, Err(JobError::Setup(fault)) if fault.contains("doc/0")),
        "{refused:?}"
    );
    assert_eq!((rig.batch_sizes().len(), rig.provider.world().litter().len()), (0, 0));
}

#[tokio::test]
async fn checks_may_await_panic_or_never_say_the_same_twice() {
    static CHECKED: AtomicUsize = AtomicUsize::new(0);
    let rig = Rig::new(Kind::Anthropic, faithful);
    let extractor = extractor().check_async(|said, _| {
        Box::pin(async move {
            tokio::task::yield_now().await;
            assert!(said.number != 1, "a bug in the caller's check");
            let issue = || Issue::new("", format!("wrong at {}", CHECKED.fetch_add(1, Relaxed)));
            Ok(Vec::from_iter((said.number == 2).then(issue)))
        })
    });
    let batches = extractor.job().in_batches(rig.folder.path());
    fn assert_send(_: impl Send) {}
    assert_send(batches.wait(&rig.backend, || tasks(3), drop, |_| {}));
    let (_, failed) = rig.finish(&batches, 3).await;
    assert_eq!(failed, [(1, ErrorKind::Panicked), (2, ErrorKind::Model)]);
    assert!(rig.billed().len() <= 4 + extractor.max_calls());
}
