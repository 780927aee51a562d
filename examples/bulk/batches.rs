//! The whole loop in batches, with a function in place of OpenAI. With the `client` feature and a
//! key, the loop below is `batches.wait(&Backend::openai("gpt-5"), documents, …).await`.

use crate::{documents, extractor};
use llm_json_core::batch::Standing;
use llm_json_core::wire::Api;
use serde_json::{Value, json};
use std::error::Error;
use std::path::Path;

/// In the first round, one request in fifty gets a bad reply, and one in two hundred no line.
fn provider(requests: &str, is_first_round: bool) -> serde_json::Result<String> {
    let mut results = String::new();
    for (place, line) in requests.lines().enumerate() {
        let stars = match place % 200 {
            1 if is_first_round => continue,
            0 | 50 | 100 | 150 if is_first_round => 9,
            _ => 4,
        };
        let body = json!({
            "choices": [{"message": {"content": json!({"stars": stars}).to_string()}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 30, "completion_tokens": 3},
        });
        let id = line.parse::<Value>()?["custom_id"].take();
        results += &format!(
            "{}\n",
            json!({"custom_id": id, "response": {"status_code": 200, "body": body}})
        );
    }
    Ok(results)
}

pub fn round_by_round(folder: &Path) -> Result<Standing, Box<dyn Error>> {
    loop {
        // Nothing is kept between rounds but the folder, so each could be another process.
        let batches = extractor().job().cost_budget(1.0).in_batches(folder);
        let standing = batches.take_round(&Api::openai("small"), documents, drop)?;
        println!(
            "{} done, {} waiting, ${:.3}",
            standing.tally.finished, standing.waiting, standing.tally.cost
        );
        if standing.is_done() {
            return Ok(standing);
        }
        for batch in standing.open {
            println!("round {}: a batch of {} requests", standing.rounds, batch.requests);
            let results = provider(&std::fs::read_to_string(&batch.path)?, standing.rounds == 1)?;
            batches.give_results(&batch.name, results.as_bytes())?;
        }
    }
}

#[test]
fn the_second_round_mends_the_first() {
    let Standing { rounds, tally, .. } =
        round_by_round(tempfile::tempdir().unwrap().path()).unwrap();
    assert_eq!((rounds, tally.finished, tally.failed), (2, crate::DOCUMENTS, 0));
}
