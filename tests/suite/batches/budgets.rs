//! What a job in batches spends, where replies and prompts cost more than they look.

use super::provider::{Fate, Kind};
use super::rig::{Rig, careless, faithful};
use super::{Said, extractor, priced, tasks};
use llm_json_core::batch::{Batches, JobError};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Task};

/// Runs until the budget stops the job, and gives what the provider has billed.
async fn spend(rig: &Rig, batches: &Batches<Said>) -> f64 {
    let stopped = batches.wait(&rig.backend, || tasks(60), drop, |_| {}).await;
    let Err(JobError::CostBudget(tally)) = stopped else { panic!("{stopped:?}") };
    let world = rig.provider.world();
    let each = world.tokens.0 as f64 / 100.0 + world.tokens.1 as f64 / 10.0;
    let billed = world.billed.iter().map(|one| if one.is_direct { each } else { each / 2.0 }).sum();
    assert_eq!(tally.cost.amount(), billed);
    billed
}

#[tokio::test]
async fn with_no_limit_on_replies_a_job_learns_their_cost_and_keeps_its_budget() {
    for (input, output) in [(100, 10), (100, 2000), (5000, 10), (5000, 2000)] {
        for (calls, direct) in [(3.5, 0), (20.5, 0), (20.5, 5), (20.5, 100)] {
            let rig = Rig::new(Kind::OpenAi, careless);
            rig.provider.world().tokens = (input, output);
            let each = input as f64 / 200.0 + output as f64 / 20.0;
            let budget = each * calls;
            let job = extractor().job().cost_budget(budget);
            let batches = job.in_batches(rig.folder.path()).direct_up_to(direct);
            for _ in 0..2 {
                let spent = spend(&rig, &batches).await;
                assert!(
                    spent <= budget && spent >= budget - 2.0 * each,
                    "{input} {output} {direct}: {spent} of {budget}"
                );
            }
        }
    }
}

#[tokio::test]
async fn what_one_model_takes_says_nothing_of_another() {
    let rig = Rig::new(Kind::OpenAi, faithful);
    let job = extractor().second_opinions([priced("thinker")]).job().cost_budget(600.0);
    let batches = job.in_batches(rig.folder.path());
    let is_thinkers =
        |rig: &Rig| rig.provider.world().batches.iter().any(|one| one.requests[0].1 == "thinker");
    while !is_thinkers(&rig) {
        batches.advance(&rig.backend, || tasks(60), drop).await.unwrap();
    }
    let thinkers = |rig: &Rig| {
        let world = rig.provider.world();
        world.batches.iter().flat_map(|one| &one.requests).filter(|one| one.1 == "thinker").count()
    };
    assert_eq!(thinkers(&rig), 1);
}

#[tokio::test]
async fn what_is_not_yet_sent_is_held_to_what_the_rest_has_cost() {
    for direct in [0, 100] {
        let rig = Rig::new(Kind::Gemini, faithful);
        // A prompt costs a hundred times our estimate, and the queue takes two.
        rig.provider.world().tokens = (4000, 10);
        rig.provider.world().max_queued_tokens = 8000;
        let job = extractor().model(priced("small").max_tokens(10)).job().concurrency(2);
        let batches = job.cost_budget(200.0).in_batches(rig.folder.path());
        let spent = spend(&rig, &batches.max_requests(2).direct_up_to(direct)).await;
        let in_flight = if direct > 0 { 2.0 * 41.0 } else { 2.0 * 20.5 };
        assert!((150.0..=200.0 + in_flight).contains(&spent), "{spent}");
    }
}

#[tokio::test]
async fn a_runs_own_budget_holds_over_its_pieces() {
    let rig = Rig::new(Kind::OpenAi, |_, _| Fate::Says("[]".to_owned()));
    rig.provider.world().tokens = (100, 1000);
    let extractor = Extractor::<Vec<u32>>::new().piece_size(30).token_budget(10_000);
    let batches = extractor.clock(&ManualClock::default()).job().in_batches(rig.folder.path());
    let source = "Nothing is in this row.\n\n".repeat(120);
    let task = || [Task::new("Say 1.").with_source(&source)];
    let spent = batches.wait(&rig.backend, task, drop, |_| {}).await.unwrap().tally.usage.total();
    assert!((5_000..=11_100).contains(&spent), "{spent}");
}
