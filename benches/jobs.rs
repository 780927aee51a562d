//! A job's peak heap, and its time for each short task, with a model that answers at once.

use futures_util::{StreamExt, stream};
use llm_json_core::report::Report;
use llm_json_core::{Extractor, LlmOutput, Task};
use peak_alloc::PeakAlloc;
use serde::Deserialize;
use std::time::Instant;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const REPLY: &str = r#"{"stars": 4}"#;

#[derive(Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 1, max = 5)]
    stars: u8,
}

fn row(driver: &str, tasks: u64, work: impl FnOnce() -> u64) {
    HEAP.reset_peak_usage();
    let (before, start) = (HEAP.current_usage(), Instant::now());
    assert_eq!(work(), 4 * tasks);
    let micros = start.elapsed().as_secs_f64() * 1e6 / tasks as f64;
    println!(
        "| {driver} | {tasks} | {} KB | {micros:.1} µs |",
        (HEAP.peak_usage() - before) / 1000
    );
}

fn main() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    Review::schema();
    println!("| driver | tasks | peak heap | time a task |\n| --- | --- | --- | --- |");
    for count in [100_000, 1_000_000] {
        let tasks = || (0..count).map(|n| Task::new(format!("Rate review {n}.")));
        let job = || Extractor::<Review>::new().report_to(&Report::new()).job().concurrency(8);
        row("threads", count, || {
            let mut stars = 0;
            let _ = job().run(
                tasks(),
                |_| REPLY,
                |finished| {
                    stars += finished.result.map_or(0, |done| u64::from(done.value.stars));
                },
            );
            stars
        });
        row("async", count, || {
            let job = job();
            let results = job.run_async(stream::iter(tasks()), async |_| REPLY);
            let stars =
                results.filter_map(async |finished| Some(finished.ok()?.result.ok()?.value.stars));
            runtime.block_on(stars.fold(0, async |sum, stars| sum + u64::from(stars)))
        });
    }
    Ok(())
}
