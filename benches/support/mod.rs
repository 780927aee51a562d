//! The replies that the benchmarks read, and how they are timed.

// Each benchmark uses a part of this.
#![allow(dead_code)]

use llm_json_core::LlmOutput;
use llm_json_core::read::{Parsed, Rejection};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::hint::black_box;
use std::time::{Duration, Instant};

pub const SIZES: [(&str, usize); 3] = [("300 B", 300), ("4 KB", 4_000), ("400 KB", 400_000)];

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Batch<T> {
    #[llm(not_blank)]
    source: String,
    #[llm(min_len = 1)]
    items: Vec<T>,
}

/// Record-heavy: many short values, most with rules.
#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Line {
    #[llm(min = 1)]
    id: u32,
    #[llm(not_blank, max_len = 40)]
    product: String,
    #[llm(one_of = ["new", "packed", "shipped"])]
    status: String,
    #[llm(min = 1, max = 100)]
    quantity: u8,
    #[llm(min = 0)]
    price: f64,
    gift: bool,
    #[llm(max_len = 4)]
    tags: Vec<String>,
}

/// String-heavy: paragraphs, with a few escapes.
#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Passage {
    #[llm(not_blank, max_len = 80)]
    title: String,
    #[llm(min_len = 20, max_len = 2000)]
    body: String,
}

pub fn line(index: usize) -> Line {
    Line {
        id: 1000 + index as u32,
        product: format!("Steel bracket {}", index % 97),
        status: ["new", "packed", "shipped"][index % 3].to_owned(),
        quantity: 1 + (index % 50) as u8,
        price: 0.25 + (index % 400) as f64,
        gift: index.is_multiple_of(5),
        tags: vec!["hardware".to_owned(), "bulk".to_owned()],
    }
}

pub fn english(index: usize) -> Passage {
    let body = "The committee met on Tuesday to go over the harbour plan, which several members called \
                \"premature\" given the budget.\nA second reading is set for the spring, once the survey of \
                the eastern pier and its costs has been published.";
    Passage { title: format!("Minutes, part {index}"), body: body.to_owned() }
}

pub fn non_ascii(index: usize) -> Passage {
    let body = "委员会周二开会讨论了港口计划，几位成员认为预算不足。Комитет вернётся к вопросу весной, \
                после обследования причала. 次の会議は春に開かれます 🙂";
    Passage { title: format!("会议记录 {index}"), body: body.to_owned() }
}

/// One value, written cleanly and written with a fence, bare keys and trailing commas.
pub struct Replies {
    pub clean: String,
    pub messy: String,
}

pub fn replies<T: Serialize>(item: fn(usize) -> T, bytes: usize) -> Replies {
    let each = serde_json::to_string(&item(0)).map_or(1, |text| text.len() + 1);
    let items = (0..((bytes + each / 4) / each).max(1)).map(item).collect();
    let clean =
        serde_json::to_string(&Batch { source: "export".to_owned(), items }).unwrap_or_default();
    let mut messy = clean.replace('}', ",}").replace(']', ",]");
    let sample = serde_json::to_value(item(0)).unwrap_or_default();
    let keys =
        sample.as_object().into_iter().flat_map(|members| members.keys().map(String::as_str));
    for key in keys.chain(["source", "items"]) {
        messy = messy.replace(&format!("\"{key}\":"), &format!("{key}:"));
    }
    Replies { clean, messy: format!("```json\n{messy}\n```") }
}

/// `text` in chunks of 16 bytes, or a little more to end on a character.
pub fn chunks(mut text: &str) -> Vec<&str> {
    let next = || {
        let end = (text.len().min(16)..).find(|&end| text.is_char_boundary(end))?;
        let chunk;
        (chunk, text) = text.split_at(end);
        Some(chunk).filter(|chunk| !chunk.is_empty())
    };
    std::iter::from_fn(next).collect()
}

/// Reads with early abort on, as it is by default.
pub fn streamed<T: LlmOutput>(chunks: &[&str]) -> Result<Parsed<T>, Rejection> {
    let mut reader = T::decoder().stream();
    let _ = chunks.iter().try_for_each(|chunk| reader.push(chunk));
    reader.finish(None)
}

pub fn json_schema<T: LlmOutput>() -> Value {
    T::schema().to_json_schema().to_value()
}

/// The median seconds that each job takes. The jobs take turns, so that noise falls on all alike.
pub fn race<const N: usize>(rounds: usize, jobs: [&dyn Fn() -> bool; N]) -> [f64; N] {
    let time = |job: &dyn Fn() -> bool, repeats: u32| {
        let start = Instant::now();
        (0..repeats).for_each(|_| _ = black_box(black_box(job)()));
        start.elapsed() / repeats
    };
    let slice = Duration::from_millis(4);
    let repeats = jobs.map(|job| (slice.div_duration_f64(time(job, 2)) as u32).clamp(1, 20_000));
    let mut samples: [Vec<Duration>; N] = std::array::from_fn(|_| Vec::new());
    for index in (0..rounds).flat_map(|_| 0..N) {
        samples[index].push(time(jobs[index], repeats[index]));
    }
    samples.map(|mut samples| {
        samples.sort();
        samples[rounds / 2].as_secs_f64()
    })
}
