//! The time and peak heap of a run in pieces, with a model that answers at once.
//!
//! With `PROFILE` set, it only reads the smaller source once, for a profiler.

use llm_json_core::{Extractor, LlmOutput, Request, Task};
use peak_alloc::PeakAlloc;
use serde::Deserialize;
use std::time::Instant;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[derive(Deserialize, LlmOutput)]
#[allow(dead_code)]
struct Row {
    #[llm(sourced)]
    item: String,
    #[llm(sourced)]
    qty: u32,
}

fn model(request: &Request) -> String {
    let prompt = request.prompt();
    let rows = prompt
        .lines()
        .filter_map(|line| line.strip_prefix("| Steel")?.strip_suffix(" |")?.split_once(" | "));
    let rows: Vec<String> =
        rows.map(|(item, qty)| format!(r#"{{"item": "Steel{item}", "qty": {qty}}}"#)).collect();
    format!("[{}]", rows.join(", "))
}

fn main() {
    println!("| source | rows | pieces | time | peak heap |\n| --- | --- | --- | --- | --- |");
    for megabytes in [1, 10] {
        let rows = megabytes * 25_000;
        let text: String = (0..rows)
            .map(|n| format!("| Steel bracket, size {n:>10} | {:>2} |\n", n % 50))
            .collect();
        let text = format!("# Stock\n\n| item | qty |\n| --- | --- |\n{text}");
        let run = || {
            let (before, start) = (HEAP.current_usage(), Instant::now());
            HEAP.reset_peak_usage();
            let done = Extractor::<Vec<Row>>::new()
                .piece_size(4_000)
                .run(Task::new("List the rows.").with_source(&text), model);
            let done = done.expect("every piece passes");
            assert_eq!((done.value.len(), done.doubts().len()), (rows, 0));
            (start.elapsed(), done.attempts.len(), (HEAP.peak_usage() - before) / 1_000_000)
        };
        if std::env::var("PROFILE").is_ok() {
            println!("{:?}", run());
            return;
        }
        let mut runs = [run(), run(), run()];
        runs.sort();
        let (time, pieces, heap) = runs[1];
        println!(
            "| {megabytes} MB | {rows} | {pieces} | {:.2} s | {heap} MB |",
            time.as_secs_f64()
        );
    }
}
