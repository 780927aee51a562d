//! The tokens of one retry, targeted and whole, by the crate's own estimate of four bytes a token.

use llm_json_core::model::Usage;
use llm_json_core::{Extractor, LlmOutput};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Serialize, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    description: String,
    #[llm(min = 1)]
    quantity: u32,
    price: f64,
}

fn line(index: usize, quantity: u32) -> Value {
    let (sku, description) = (format!("SKU-{index:04}"), format!("Steel bracket, size {index}"));
    json!(Line { sku, description, quantity, price: 4.25 })
}

fn retry(items: usize, faults: usize, targeted: bool) -> Usage {
    let is_faulty = |index: &usize| index % (items / faults) == 1;
    let first: Value = (0..items).map(|index| line(index, u32::from(!is_faulty(&index)))).collect();
    let second: Value = if targeted {
        let key = |n: usize| if faults == 1 { "quantity".to_owned() } else { format!("part_{n}") };
        (1..=faults).map(|n| (key(n), json!(1))).collect::<Map<_, _>>().into()
    } else {
        (0..items).map(|index| line(index, 1)).collect()
    };
    let extractor = Extractor::<Vec<Line>>::new().targeted_retries(targeted);
    let replies = [first, second].map(|reply| reply.to_string());
    let done =
        extractor.run("List the order's lines.", |request| replies[request.attempt() - 1].clone());
    let done = done.expect("the retry passes");
    assert_eq!((done.value.len(), done.attempts[1].merged.is_some()), (items, targeted));
    done.attempts[1].usage
}

fn main() {
    println!("| items | faults | whole: in | out | targeted: in | out |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (items, faults) in [10, 60, 500].into_iter().flat_map(|items| [(items, 1), (items, 5)]) {
        let cells = [false, true].map(|targeted| {
            let usage = retry(items, faults, targeted);
            format!("{} | {}", usage.input_tokens, usage.output_tokens)
        });
        println!("| {items} | {faults} | {} |", cells.join(" | "));
    }
}
