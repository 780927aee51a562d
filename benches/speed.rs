//! This crate and its peers, as multiples of `serde_json::from_str` on the clean text.

mod support;

use llm_json_core::LlmOutput;
use serde::Serialize;
use serde_json::Value;
use std::fmt::Debug;
use support::{Batch, Replies};

fn main() {
    println!(
        "| reply | serde_json | clean: ours | `jsonschema` | messy: ours | `jsonrepair` | `llm_json` | streamed ÷ whole |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    rows("records", support::line);
    rows("strings", support::english);
    rows("non-ASCII", support::non_ascii);
}

fn rows<T: LlmOutput + Serialize + PartialEq + Debug>(kind: &str, item: fn(usize) -> T) {
    let validator =
        jsonschema::validator_for(&support::json_schema::<Batch<T>>()).expect("a valid schema");
    let plain = |text: &str| serde_json::from_str::<Batch<T>>(text).ok();
    let ours = |text: &str| Batch::<T>::from_reply(text).ok().map(|parsed| parsed.value);
    let validated = |text: &str| {
        let value =
            serde_json::from_str::<Value>(text).ok().filter(|value| validator.is_valid(value))?;
        serde_json::from_value::<Batch<T>>(value).ok()
    };
    let by_jsonrepair =
        |text: &str| plain(&jsonrepair::repair_json(text, &Default::default()).ok()?);
    let by_llm_json = |text: &str| plain(&llm_json::repair_json(text, &Default::default()).ok()?);

    for (size, bytes) in support::SIZES {
        let Replies { clean, messy } = &support::replies(item, bytes);
        let chunks = support::chunks(clean);
        let streamed = || support::streamed::<Batch<T>>(&chunks).ok().map(|parsed| parsed.value);
        let expected = plain(clean);
        assert!(
            expected.is_some()
                && [ours(clean), ours(messy), streamed()].iter().all(|value| *value == expected)
        );

        let [base, times @ .., in_chunks] = support::race(
            31,
            [
                &|| plain(clean).is_some(),
                &|| ours(clean).is_some(),
                &|| validated(clean).is_some(),
                &|| ours(messy).is_some(),
                &|| by_jsonrepair(messy).is_some(),
                &|| by_llm_json(messy).is_some(),
                &|| streamed().is_some(),
            ],
        );
        let values =
            [ours(clean), validated(clean), ours(messy), by_jsonrepair(messy), by_llm_json(messy)];
        let cell = |(time, value): (&f64, _)| {
            format!("{:.2}{}", time / base, if value == expected { "" } else { " (wrong)" })
        };
        let cells: Vec<String> = times.iter().zip(values).map(cell).collect();
        println!(
            "| {kind}, {size} | {:.1} µs | {} | {:.2} |",
            base * 1e6,
            cells.join(" | "),
            in_chunks / times[0]
        );
    }
}
