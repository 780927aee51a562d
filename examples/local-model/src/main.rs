//! Gets a typed value from a small model in this process, with no server.
//!
//! ```sh
//! cargo run --release --manifest-path examples/local-model/Cargo.toml
//! ```

mod model;

use clap::Parser;
use llm_json_core::{Extractor, LlmOutput};
use model::Model;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Person {
    #[llm(not_blank, max_len = 60)]
    name: String,
    #[llm(max = 150)]
    age: u8,
    #[llm(not_blank, max_len = 60)]
    city: String,
}

/// Extracts a person from a sentence, with a token mask that allows only a `Person`.
#[derive(Parser)]
struct Options {
    /// A SmolLM2 Instruct model: its name on Hugging Face, or a folder with its files
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-360M-Instruct")]
    model: String,
    /// A sentence about a person
    #[arg(default_value = "Maria Silva, 34, has just moved to Lisbon.")]
    text: String,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    eprintln!("loading {}", options.model);
    let model = Model::load(&options.model)?;

    let task = format!("Extract the person: {}", options.text);
    let done = Extractor::<Person>::new().run(task, |request| model.answer(request))?;
    let Person { name, age, city } = &done.value;
    println!("name: {name}\nage: {age}\ncity: {city}");
    println!("({}, {} tokens)", done.status, done.usage().total());
    Ok(())
}
