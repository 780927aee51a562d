//! A real process is killed at each step of a job, and another takes over.

use super::provider::{KINDS, Kind, Mishap};
use super::rig::{Rig, backend, careless};
use super::{extractor, tasks};
use llm_json_core::batch::JobError;
use std::cell::Cell;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const TASKS: u32 = 3;

#[derive(Clone, Copy, Debug)]
enum Moment {
    /// While the provider holds the request, which then has no effect.
    BeforeExchange,
    /// Once the request is sure to have its effect, and before the reply.
    AfterExchange,
    /// As it takes a task or gives a result.
    InPass,
}

/// Is the process that is killed, if the environment says so.
async fn is_victim() -> bool {
    let Ok(orders) = std::env::var("BATCH_VICTIM") else { return false };
    let [kind, url, steps, folder] = orders.splitn(4, ' ').collect::<Vec<_>>()[..] else {
        panic!()
    };
    let steps = Cell::new(steps.parse::<i64>().unwrap());
    let step = || {
        if steps.replace(steps.get() - 1) == 0 {
            std::process::exit(9);
        }
    };
    let backend = backend(KINDS[kind.parse::<usize>().unwrap()], url);
    let batches = extractor().job().in_batches(folder).max_requests(2);
    batches.wait(&backend, || tasks(TASKS).inspect(|_| step()), |_| step(), |_| {}).await.unwrap();
    true
}

/// Gives whether the process died, rather than coming to its end first.
fn run_victim(test: &str, rig: &Rig, kind: Kind, moment: Moment, nth: i64) -> bool {
    let slot = Arc::new(Mutex::new(None::<Child>));
    let (victim, mut exchanges) = (Arc::clone(&slot), -1);
    rig.provider.world().mishap = Box::new(move |_| {
        exchanges += 1;
        if exchanges != nth || matches!(moment, Moment::InPass) {
            return Mishap::None;
        }
        let mut victim = victim.lock().unwrap();
        victim.as_mut().unwrap().kill().unwrap();
        if matches!(moment, Moment::BeforeExchange) { Mishap::Refused(500) } else { Mishap::None }
    });
    let steps = if matches!(moment, Moment::InPass) { nth } else { -1 };
    let orders =
        format!("{} {} {steps} {}", kind as usize, rig.provider.url, rig.folder.path().display());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test]).env("BATCH_VICTIM", orders).stdout(Stdio::null());
    slot.lock().unwrap().get_or_insert_with(|| command.spawn().unwrap());
    let status = loop {
        std::thread::sleep(Duration::from_millis(2));
        if let Some(status) = slot.lock().unwrap().as_mut().unwrap().try_wait().unwrap() {
            break status;
        }
    };
    assert_ne!(status.code(), Some(101), "it panicked");
    rig.provider.world().mishap = Box::new(|_| Mishap::None);
    !status.success()
}

async fn kill_at_each_step(test: &str, kind: Kind) {
    if is_victim().await {
        return;
    }
    for moment in [Moment::BeforeExchange, Moment::AfterExchange, Moment::InPass] {
        for nth in 0.. {
            let rig = Rig::new(kind, careless);
            if !run_victim(&format!("batches::kills::{test}"), &rig, kind, moment, nth) {
                assert!(nth >= 10, "{moment:?} had only {nth} steps");
                break;
            }
            let batches = rig.batches().max_requests(2);
            let taken_over = batches.advance(&rig.backend, || tasks(TASKS), drop).await;
            if let (Kind::Anthropic, Err(JobError::Unconfirmed { batch, .. })) = (kind, &taken_over)
            {
                let world = rig.provider.world();
                let ours = world.batches.iter().find(|one| one.requests[0].0.starts_with(batch));
                batches.assign(batch, ours.map(|one| one.id.as_str())).unwrap();
            }
            let (standing, failed) = rig.finish(&batches, TASKS).await;
            let outcome =
                (rig.billed(), rig.batch_sizes().len(), standing.tally.cost.amount(), failed);
            assert_eq!(outcome, (vec![0, 0, 1, 2], 3, 4.0, vec![]), "{moment:?} {nth}");
        }
    }
}

#[tokio::test]
async fn on_openai() {
    kill_at_each_step("on_openai", Kind::OpenAi).await;
}

#[tokio::test]
async fn on_anthropic() {
    kill_at_each_step("on_anthropic", Kind::Anthropic).await;
}

#[tokio::test]
async fn on_gemini() {
    kill_at_each_step("on_gemini", Kind::Gemini).await;
}
