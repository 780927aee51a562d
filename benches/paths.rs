//! Each way that a clean reply reaches the reader, as a multiple of `serde_json::from_str`.
//!
//! With `PROFILE=row,column`, counted from 0, it only runs that cell 1,000 times, for a profiler.

mod support;

use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect;
use llm_json_core::tools::Toolbox;
use llm_json_core::{Extractor, LlmOutput, Reply};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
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

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
#[serde(untagged)]
enum Payment {
    Card { number: String, expires: String },
    Transfer { account: String, reference: u32 },
    Cash { change: f64 },
}

#[derive(Deserialize, LlmOutput)]
enum Action<T> {
    Store(Batch<T>),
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

fn stock(index: usize) -> BTreeMap<String, u32> {
    (index..index + 8).map(|shelf| (format!("shelf_{shelf}"), shelf as u32 % 50)).collect()
}

fn payment(index: usize) -> Payment {
    match index % 3 {
        0 => Payment::Card { number: format!("4000 {index:04}"), expires: "09/29".to_owned() },
        1 => Payment::Transfer { account: format!("DE{index:08}"), reference: index as u32 },
        _ => Payment::Cash { change: index as f64 / 4.0 },
    }
}

fn clause(index: usize) -> String {
    format!("The tenant of flat {index} shall keep the stairs clear, and the yard swept.\n")
        .repeat(12)
}

fn main() {
    println!("| reply | serde_json | `from_reply` | OpenAI's dialect | tool call | `run_stream` |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut line = 0;
    for (size, bytes) in support::SIZES {
        measure(&mut line, &format!("records, {size}"), row, bytes);
    }
    for (size, bytes) in support::SIZES.into_iter().skip(1) {
        measure(&mut line, &format!("maps, {size}"), stock, bytes);
        measure(&mut line, &format!("untagged enums, {size}"), payment, bytes);
        measure(&mut line, &format!("long strings, {size}"), clause, bytes);
    }
}

/// Prints the next `line` of the table, for a list of `item`s that has so many `bytes`.
fn measure<T>(line: &mut usize, name: &str, item: fn(usize) -> T, bytes: usize)
where
    T: LlmOutput + Serialize + PartialEq,
{
    let tools = Toolbox::<Action<T>>::new().expect("an enum of tools");
    let extractor = Extractor::<Batch<T>>::new();
    let text = support::replies(item, bytes).clean;
    let constrained = Reply::new(&text).with_constraint(Constraint::Schema(Dialect::OpenAi));
    let chunks = support::chunks(&text);
    let plain = || serde_json::from_str::<Batch<T>>(&text).ok();
    let paths: [&dyn Fn() -> Option<Batch<T>>; 5] = [
        &plain,
        &|| Some(Batch::from_reply(&text).ok()?.value),
        &|| Some(Batch::from_reply(&constrained).ok()?.value),
        &|| tools.read("Store", &text).ok().map(|call| call.value).map(|Action::Store(all)| all),
        &|| Some(extractor.run_stream("", |_| chunks.iter().copied(), |_, _| {}).ok()?.value),
    ];
    if let Ok(cell) = std::env::var("PROFILE") {
        for (column, path) in paths.iter().enumerate() {
            if cell == format!("{line},{column}") {
                assert!((0..1000).all(|_| path().is_some()));
            }
        }
    } else {
        assert!(paths.iter().all(|path| path().is_some() && path() == plain()));
        let jobs = paths.map(|path| move || path().is_some());
        let [base, times @ ..] = support::race(61, jobs.each_ref().map(|job| job as _));
        let cells = times.map(|time| format!("{:.2}", time / base));
        println!("| {name} | {:.1} µs | {} |", base * 1e6, cells.join(" | "));
    }
    *line += 1;
}
