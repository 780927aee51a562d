//! Each way that a clean reply reaches the reader, as a multiple of `serde_json::from_str`.
//!
//! With `PROFILE=row,column`, counted from 0, it only runs that cell 1,000 times, for a profiler.

mod support;

use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect;
use llm_json_core::tools::Toolbox;
use llm_json_core::{Extractor, LlmOutput, Reply};
use serde::{Deserialize, Serialize};
use support::Batch;

/// Five fields, three with rules.
#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Row {
    id: u32,
    #[llm(max_len = 40)]
    product: String,
    #[llm(one_of = ["new", "packed", "shipped"])]
    status: String,
    #[llm(min = 0)]
    price: f64,
    gift: bool,
}

#[derive(Deserialize, LlmOutput)]
enum Action {
    Store(Batch<Row>),
}

fn row(index: usize) -> Row {
    Row {
        id: 1000 + index as u32,
        product: format!("Steel bracket {}", index % 97),
        status: ["new", "packed", "shipped"][index % 3].to_owned(),
        price: 0.25 + (index % 400) as f64,
        gift: index.is_multiple_of(5),
    }
}

fn main() {
    println!("| reply | serde_json | `from_reply` | OpenAI's dialect | tool call | `run_stream` |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let tools = Toolbox::<Action>::new().expect("an enum of tools");
    let extractor = Extractor::<Batch<Row>>::new();
    let profiled = std::env::var("PROFILE").ok();
    for (line, (size, bytes)) in support::SIZES.into_iter().enumerate() {
        let text = support::replies(row, bytes).clean;
        let constrained = Reply::new(&text).with_constraint(Constraint::Schema(Dialect::OpenAi));
        let chunks = support::chunks(&text);
        let plain = || serde_json::from_str::<Batch<Row>>(&text).ok();
        let paths: [&dyn Fn() -> Option<Batch<Row>>; 5] = [
            &plain,
            &|| Some(Batch::from_reply(&text).ok()?.value),
            &|| Some(Batch::from_reply(&constrained).ok()?.value),
            &|| {
                tools.read("Store", &text).ok().map(|call| call.value).map(|Action::Store(all)| all)
            },
            &|| Some(extractor.run_stream("", |_| chunks.iter().copied(), |_, _| {}).ok()?.value),
        ];
        if let Some(cell) = &profiled {
            if let Some(column) =
                (0..paths.len()).find(|column| *cell == format!("{line},{column}"))
            {
                return assert!((0..1000).all(|_| paths[column]().is_some()));
            }
            continue;
        }
        assert!(paths.iter().all(|path| path().is_some() && path() == plain()));
        let jobs = paths.map(|path| move || path().is_some());
        let [base, times @ ..] = support::race(61, jobs.each_ref().map(|job| job as _));
        let cells = times.map(|time| format!("{:.2}", time / base));
        println!("| {size} | {:.1} µs | {} |", base * 1e6, cells.join(" | "));
    }
}
