//! Peak heap while a reply is read, the value included, as a multiple of the reply's size.

mod support;

use llm_json_core::LlmOutput;
use peak_alloc::PeakAlloc;
use serde::Serialize;
use support::{Batch, Replies};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

fn main() {
    println!("| reply | serde_json | clean | messy | streamed |\n| --- | --- | --- | --- | --- |");
    rows("records", support::line);
    rows("strings", support::english);
    rows("non-ASCII", support::non_ascii);
}

fn peak(text: &str, read: impl FnOnce() -> bool) -> String {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    assert!(read());
    format!("{:.1}", (HEAP.peak_usage() - before) as f64 / text.len() as f64)
}

fn rows<T: LlmOutput + Serialize>(kind: &str, item: fn(usize) -> T) {
    // The schema is compiled once, and is no part of any one reply's cost.
    Batch::<T>::schema();
    for (size, bytes) in support::SIZES {
        let Replies { clean, messy } = &support::replies(item, bytes);
        let chunks = support::chunks(clean);
        let cells = [
            peak(clean, || serde_json::from_str::<Batch<T>>(clean).is_ok()),
            peak(clean, || Batch::<T>::from_reply(clean).is_ok()),
            peak(messy, || Batch::<T>::from_reply(messy).is_ok()),
            peak(clean, || support::streamed::<Batch<T>>(&chunks).is_ok()),
        ];
        println!("| {kind}, {size} | {} |", cells.join(" | "));
    }
}
