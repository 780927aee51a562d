//! Classifies a ticket with a real model, on any OpenAI-compatible server.
//!
//! ```sh
//! cargo run --example client --features client -- --url http://127.0.0.1:8080/v1 --model NAME "TEXT"
//! ```

use clap::Parser;
use llm_json_core::backend::Backend;
use llm_json_core::{Extractor, LlmOutput};

#[derive(Debug, serde::Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = ["bug", "feature", "question"])]
    category: String,
    /// One sentence, in the customer's language.
    #[llm(not_blank, max_len = 200, sourced = false)]
    summary: String,
}

/// Classifies a support ticket.
#[derive(Parser)]
struct Options {
    /// The server; its key, if it needs one, is read from LLM_API_KEY
    #[arg(long)]
    url: String,
    /// The model's name there
    #[arg(long)]
    model: String,
    /// The ticket
    text: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let Options { url, model, text } = Options::parse();
    let key = std::env::var("LLM_API_KEY").unwrap_or_default();
    let backend = Backend::compatible(url, model).key(key);
    let extractor = Extractor::<Ticket>::new().system("Classify the support ticket.");

    let done = extractor.run_async(text, |request| backend.call(request)).await?;
    let Ticket { category, summary } = &done.value;
    println!("{category}: {summary}\n{}, for {} tokens", done.status, done.usage().total());
    Ok(())
}
