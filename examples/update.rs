//! Updates stored values on a live model: a profile over the turns of a chat, and one item of sixty.

use clap::Parser;
use llm_json_core::backend::Backend;
use llm_json_core::{Extractor, LlmOutput, Rung, Task};
use serde::{Deserialize, Serialize};
use std::error::Error;

/// Prints the changes that a model makes, and the tokens that it writes for them.
#[derive(Parser)]
struct Options {
    /// An OpenAI-compatible server, such as http://127.0.0.1:8080/v1
    #[arg(long)]
    url: String,
    /// The model's name there
    #[arg(long, default_value = "default")]
    model: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Profile {
    name: String,
    age: u8,
    city: String,
    hobbies: Vec<String>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Stock {
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Item {
    #[llm(key)]
    name: String,
    count: u32,
}

const TURNS: [&str; 5] = [
    "Ann is 42 now.",
    "Ann has moved to Rome.",
    "Ann has a new hobby: sailing.",
    "Ann has given up chess.",
    "Ann is now called Anna, and lives in Lyon.",
];
const COLOURS: [&str; 6] = ["red", "green", "blue", "black", "white", "yellow"];
const THINGS: [&str; 10] = ["cup", "pen", "hat", "bag", "box", "mug", "cap", "pot", "rug", "fan"];

/// Applies `words` to `value`, and gives the tokens that the model wrote.
async fn update<T: LlmOutput + Serialize>(backend: &Backend, value: &mut T, words: &str) -> u64 {
    let extractor = Extractor::<T>::new().model(Rung::default().temperature(0.0).max_tokens(200));
    let task = Task::new(words).with_current(value);
    println!("{words}");
    match extractor.run_async(task, |request| backend.call(request)).await {
        Ok(done) => {
            for change in done.changes() {
                println!("  {change}");
            }
            let tokens = done.usage().output_tokens;
            println!(
                "  calls: {}, doubts: {}, output tokens: {tokens}",
                done.attempts.len(),
                done.doubts().len()
            );
            *value = done.value;
            tokens
        }
        Err(error) => {
            println!("  {error}");
            error.usage().output_tokens
        }
    }
}

/// The tokens of a prompt that holds `text`, as the server counts them.
async fn prompt_tokens(backend: &Backend, text: &str) -> u64 {
    let extractor = Extractor::<u8>::new().model(Rung::default().max_tokens(1)).max_retries(0);
    let result = extractor.run_async(text, |request| backend.call(request)).await;
    result.map_or_else(|error| error.usage(), |done| done.usage()).input_tokens
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let backend = Backend::compatible(&options.url, &options.model);

    let hobbies = vec!["chess".to_owned(), "running".to_owned()];
    let mut profile = Profile { name: "Ann".into(), age: 41, city: "Oslo".into(), hobbies };
    for words in TURNS {
        update(&backend, &mut profile, words).await;
    }

    let names = THINGS.iter().flat_map(|thing| COLOURS.map(|colour| format!("{colour}-{thing}")));
    let items = std::iter::zip(names, 10..).map(|(name, count)| Item { name, count });
    let mut stock = Stock { items: items.collect() };
    let patch = update(&backend, &mut stock, "The count of blue-mug is now 7.").await;
    let json = serde_json::to_string(&stock)?;
    let rewrite =
        prompt_tokens(&backend, &json).await.saturating_sub(prompt_tokens(&backend, ".").await);
    println!("The patch took {patch} output tokens. The value as compact JSON has {rewrite}.");
    Ok(())
}
