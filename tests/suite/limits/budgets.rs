//! What is spent passes a budget by no more than the calls that were in flight when it was reached,
//! and no call is begun without room for what it is expected to cost.

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use llm_json_core::batch::{Job, JobError};
use llm_json_core::model::{Finish, ModelError, Price, Usage};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Mutex;
use tempfile::TempDir;

const TASKS: usize = 4;
/// No prompt here is estimated at more tokens.
const LONGEST_PROMPT: u64 = 300;
/// How many calls one async run makes at a time.
const WIDTH: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Limit {
    RunTokens,
    RunCost,
    JobCost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Driver {
    Threads,
    Async,
    #[cfg(feature = "wire")]
    Batches,
}

/// Each token costs 1.0, so one figure serves for tokens and money.
#[derive(Debug)]
struct Case {
    limit: Limit,
    budget: u64,
    driver: Driver,
    concurrency: usize,
    pieces: usize,
    opinions: usize,
    max_tokens: Option<u32>,
    input: u64,
    output: RangeInclusive<u64>,
    /// The share of calls that give junk, and the share that fail and are billed.
    faults: f64,
}

impl Case {
    fn random(rng: &mut Rng) -> Self {
        let mut drivers = vec![Driver::Threads, Driver::Async];
        let limit = rng.choice([Limit::RunTokens, Limit::RunCost, Limit::JobCost]).unwrap();
        #[cfg(feature = "wire")]
        drivers.extend((limit != Limit::JobCost).then_some(Driver::Batches));
        let max_tokens = rng.choice([None, None, Some(1200)]).unwrap();
        Self {
            limit,
            budget: rng.u64(500..12_000),
            driver: drivers.swap_remove(rng.usize(..drivers.len())),
            concurrency: rng.usize(1..=4),
            pieces: rng.choice([1, 3, 10]).unwrap(),
            opinions: rng.choice([0, 0, 1, 4]).unwrap(),
            max_tokens,
            // A closure may attach what the estimate of a prompt cannot see.
            input: if max_tokens.is_none() && rng.bool() { 700 } else { 10 },
            output: if rng.bool() { 1000..=1000 } else { 900..=1100 },
            faults: rng.choice([0.0, 0.2]).unwrap(),
        }
    }

    fn job(&self, log: &Path, has_budget: bool) -> Job<Vec<usize>> {
        let rung = |name: &str| {
            let priced = Rung::new(name).price(Price::per_million(1e6, 1e6));
            self.max_tokens.into_iter().fold(priced, Rung::max_tokens)
        };
        let extractor = Extractor::new().model(rung("m")).piece_size(20).max_retries(9);
        let extractor = extractor.second_opinions(vec![rung("o"); self.opinions]);
        let extractor = extractor.clock(&ManualClock::default());
        let job = match self.limit {
            _ if !has_budget => extractor.job(),
            Limit::RunTokens => extractor.token_budget(self.budget).job(),
            Limit::RunCost => extractor.cost_budget(self.budget as f64).job(),
            Limit::JobCost => extractor.job().cost_budget(self.budget as f64),
        };
        job.concurrency(self.concurrency).resume_from(log)
    }

    fn tasks(&self) -> impl Iterator<Item = Task> {
        let source: String = (0..self.pieces).map(|n| format!("The row has {n}.\n\n")).collect();
        (0..TASKS).map(move |n| Task::new(format!("List task-{n}.")).with_source(source.as_str()))
    }

    /// What may be spent. Only a reply that is longer than expected can pass the budget, or the
    /// first, of which nothing is known.
    fn ceiling(&self) -> u64 {
        let runs = if self.limit == Limit::JobCost { self.concurrency as u64 } else { 1 };
        let in_flight = match self.driver {
            Driver::Threads => runs,
            Driver::Async => runs * WIDTH,
            #[cfg(feature = "wire")]
            Driver::Batches => (self.pieces * self.opinions.max(1)) as u64,
        };
        let surprise = self.output.end() - self.output.start();
        (self.budget + in_flight * surprise).max(self.input + self.output.end())
    }

    /// What must have been spent, once the budget has stopped the work.
    fn floor(&self) -> u64 {
        self.budget.saturating_sub(LONGEST_PROMPT + self.input + self.output.end())
    }
}

/// A model that keeps its own account of each task.
struct Biller<'a> {
    case: &'a Case,
    state: Mutex<(Rng, [u64; TASKS])>,
}

impl Biller<'_> {
    fn bill(&self, prompt: &str, max_tokens: Option<u32>, is_faulty: bool) -> (Usage, f64) {
        let (rng, spent) = &mut *self.state.lock().unwrap();
        let task = (0..TASKS).find(|n| prompt.contains(&format!("task-{n}"))).unwrap();
        let output = rng.u64(self.case.output.clone()).min(max_tokens.map_or(u64::MAX, u64::from));
        spent[task] += self.case.input + output;
        (Usage::new(self.case.input, output), if is_faulty { rng.f64() } else { 1.0 })
    }

    fn call(&self, request: &Request, is_faulty: bool) -> Result<Reply, ModelError> {
        let (usage, luck) = self.bill(&request.prompt(), request.max_tokens(), is_faulty);
        if luck < self.case.faults {
            return Err(ModelError::transient("502").with_usage(usage));
        }
        let row = format!("[{}]", request.piece().unwrap_or(0));
        Ok(Reply::new(if luck < 2.0 * self.case.faults { "Hm." } else { &row }).with_usage(usage))
    }

    fn spent(&self) -> [u64; TASKS] {
        self.state.lock().unwrap().1
    }
}

type Results = BTreeMap<usize, Result<(Vec<usize>, bool), ErrorKind>>;

/// Each task's value and whether it is free of doubt, and whether the job's budget stopped it.
async fn work(biller: &Biller<'_>, folder: &Path, has_budget: bool) -> (Results, bool) {
    let case = biller.case;
    let job = case.job(&folder.join("log.jsonl"), has_budget);
    let mut results = Results::new();
    let mut take = |finished: llm_json_core::batch::Finished<Vec<usize>, ModelError>| {
        let result = finished.result.map(|done| (done.value.clone(), done.doubts().is_empty()));
        results.insert(finished.id.parse().unwrap(), result.map_err(|error| error.kind()));
    };
    let mut stop = None;
    match case.driver {
        Driver::Threads => {
            stop = job.run(case.tasks(), |request| biller.call(request, has_budget), take).err();
        }
        Driver::Async => {
            let model = async |request: Request| {
                tokio::task::yield_now().await;
                biller.call(&request, has_budget)
            };
            let mut finished = job.run_async(stream::iter(case.tasks()), model);
            while let Some(one) = finished.next().await {
                stop = one.map(&mut take).err();
            }
        }
        #[cfg(feature = "wire")]
        Driver::Batches => in_batches(biller, job, folder, take),
    }
    assert!(matches!(stop, None | Some(JobError::CostBudget(_))), "{stop:?} in {case:?}");
    (results, stop.is_some())
}

#[cfg(feature = "wire")]
fn in_batches(
    biller: &Biller<'_>,
    job: Job<Vec<usize>>,
    folder: &Path,
    mut take: impl FnMut(llm_json_core::batch::Finished<Vec<usize>, ModelError>),
) {
    use serde_json::{Value, json};

    let answer = |line: &str| {
        let request: Value = line.parse().unwrap();
        let max_tokens = request["body"]["max_completion_tokens"].as_u64().map(|most| most as u32);
        let (usage, luck) = biller.bill(line, max_tokens, true);
        let text = if luck < 2.0 * biller.case.faults { "[0" } else { "[0]" };
        let body = json!({
            "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens},
        });
        let response = json!({"status_code": 200, "body": body});
        format!("{}\n", json!({"custom_id": request["custom_id"], "response": response}))
    };
    let api = llm_json_core::wire::Api::openai("m");
    let batches = job.in_batches(folder.join("batches")).price_factor(1.0);
    loop {
        let standing = batches.take_round(&api, || biller.case.tasks(), &mut take).unwrap();
        if standing.is_done() {
            return;
        }
        for batch in standing.open {
            let lines = std::fs::read_to_string(&batch.path).unwrap();
            let results: String = lines.lines().map(answer).collect();
            batches.give_results(&batch.name, results.as_bytes()).unwrap();
        }
    }
}

#[tokio::test]
async fn budgets_hold_over_pieces_opinions_billed_errors_concurrency_resumes_and_batches() {
    let (mut stopped, mut whole) = (0, 0);
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (case, folder) = (Case::random(&mut rng), TempDir::new().unwrap());
        let biller = Biller { case: &case, state: Mutex::new((rng, [0; TASKS])) };
        for _resume in 0..3 {
            let (results, is_job_stopped) = work(&biller, folder.path(), true).await;
            let spent = biller.spent();
            let mut accounts = vec![(spent.iter().sum(), is_job_stopped)];
            if case.limit != Limit::JobCost {
                let is_stopped = |task| {
                    matches!(results[&task], Err(ErrorKind::TokenBudget | ErrorKind::CostBudget))
                };
                accounts = (0..TASKS).map(|task| (spent[task], is_stopped(task))).collect();
            }
            for (spent, is_stopped) in accounts {
                assert!(spent <= case.ceiling(), "{spent} spent, seed {seed}: {case:?}");
                assert!(!is_stopped || spent >= case.floor(), "{spent}, seed {seed}: {case:?}");
                stopped += usize::from(is_stopped);
            }
            whole += results.values().filter(|result| matches!(result, Ok((_, true)))).count();
        }
        if case.limit != Limit::JobCost {
            continue;
        }
        // The job's budget is no task's fault, so with more money all end well, opinions included.
        let (results, _) = work(&biller, folder.path(), false).await;
        let rows = Ok((Vec::from_iter(0..case.pieces), true));
        assert!(
            results.len() == TASKS && results.values().all(|one| *one == rows),
            "seed {seed}: {results:?}"
        );
        if case.faults == 0.0 {
            let calls = (TASKS * case.pieces * (1 + case.opinions)) as u64;
            let paid_once = calls * (case.input + case.output.end());
            assert!(biller.spent().iter().sum::<u64>() <= paid_once, "seed {seed}: {case:?}");
        }
    }
    assert!(stopped > 300 && whole > 200, "{stopped} stopped and {whole} whole");
}

#[test]
fn billed_errors_count_against_a_task_in_every_rerun() {
    let folder = TempDir::new().unwrap();
    let rung = Rung::new("m").price(Price::per_million(0.0, 1e6));
    let extractor = Extractor::<u32>::new().model(rung).cost_budget(4.5);
    let job = extractor.clock(&ManualClock::default()).job().resume_from(folder.path().join("log"));
    let billed =
        |_: &_| Err::<String, _>(ModelError::transient("502").with_usage(Usage::new(0, 1)));
    for _ in 0..2 {
        assert_eq!(job.run(["Say 1."], billed, drop).unwrap().cost.amount(), 4.0);
    }
}

#[tokio::test]
async fn a_budget_with_room_leaves_calls_side_by_side() {
    let rung = Rung::new("m").price(Price::per_million(1.0, 1.0));
    let extractor = Extractor::<Vec<usize>>::new().model(rung).piece_size(20).token_budget(99_000);
    let in_flight = Mutex::new((0, 0));
    let model = async |_: Request| {
        let count = |change: i32| {
            let (now, most) = &mut *in_flight.lock().unwrap();
            *now += change;
            *most = (*most).max(*now);
        };
        count(1);
        tokio::task::yield_now().await;
        count(-1);
        "[]"
    };
    let task = Task::new("List.").with_source("One more row.\n\n".repeat(30));
    let results = extractor.job().cost_budget(1.0).run_async(stream::iter(vec![task; 2]), model);
    assert_eq!(results.filter(|one| std::future::ready(one.is_ok())).count().await, 2);
    assert_eq!(in_flight.into_inner().unwrap(), (0, 2 * WIDTH as i32));
}

#[test]
fn a_reply_that_the_jobs_budget_cut_short_is_asked_for_again() {
    let folder = TempDir::new().unwrap();
    let rung = Rung::new("m").price(Price::per_million(0.0, 1e6)).max_tokens(100);
    let extractor = Extractor::<Vec<u8>>::new().model(rung).max_retries(0);
    let job = |budget| extractor.job().cost_budget(budget).resume_from(folder.path().join("log"));
    let model = |request: &Request| match request.max_tokens().unwrap() {
        50.. => Reply::new("[1, 2]").with_usage(Usage::new(0, 50)),
        left => {
            Reply::new("[1,").with_finish(Finish::Length).with_usage(Usage::new(0, left.into()))
        }
    };
    let stopped = job(30.0).run(["List."], model, drop);
    assert!(matches!(stopped, Err(JobError::CostBudget(_))), "{stopped:?}");
    let tally = job(200.0).run(["List."], model, drop).unwrap();
    assert_eq!((tally.failed, tally.cost.amount()), (0, 80.0));
}
