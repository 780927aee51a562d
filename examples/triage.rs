//! Classifies support tickets.
//!
//! With no arguments the model is scripted, so no key or network is needed. With the `client`
//! feature, a real one classifies your own text:
//!
//! ```sh
//! cargo run --example triage --features client -- --url http://127.0.0.1:8080/v1 --model NAME "TEXT"
//! ```

use clap::Parser;
use llm_json_core::model::ModelError;
use llm_json_core::run::Attempt;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput};
use serde::Deserialize;
use std::process::ExitCode;

/// A support ticket.
#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = ["bug", "feature", "question"], synonyms("defect" = "bug"))]
    category: String,
    /// One sentence, in the customer's language.
    #[llm(not_blank, max_len = 200)]
    summary: String,
    #[llm(min = 1, max = 5)]
    priority: u8,
    /// The customer's account number.
    account: u32,
}

type Outcome = Result<Extraction<Ticket>, ExtractError<ModelError>>;

/// Each ticket, and what the scripted model says to it.
const SCRIPT: [(&str, &[&str]); 3] = [
    (
        "The app crashes whenever I open my invoices. Account 4417.",
        &[r#"{"category": "bug", "summary": "Invoices crash.", "priority": 5, "account": 4417}"#],
    ),
    (
        "Could you add a dark mode to account 2093? No hurry.",
        &[
            r#"{"category": "wish", "summary": "Wants dark mode.", "priority": 0, "account": 2093}"#,
            r#"{"category": "feature", "priority": 2}"#,
        ],
    ),
    (
        "How do I export my data?",
        &[
            r#"{"category": "question", "summary": "Asks of export.", "priority": 2, "account": null}"#,
            // Asked again, the model makes a number up. It is not in the ticket, so it does not pass.
            r#"{"account": 12345}"#,
        ],
    ),
];

/// Classifies support tickets, with a scripted model unless a real one is given.
#[derive(Parser)]
struct Options {
    /// An OpenAI-compatible server; its key, if it needs one, is read from LLM_API_KEY
    #[arg(long, requires_all = ["model", "text"])]
    url: Option<String>,
    /// The model's name there
    #[arg(long, requires = "url")]
    model: Option<String>,
    /// The ticket to classify
    #[arg(requires = "url")]
    text: Option<String>,
}

fn main() -> ExitCode {
    if let Options { url: Some(url), model: Some(model), text: Some(text) } = Options::parse() {
        return classify_live(&url, &model, &text);
    }
    for (text, replies) in SCRIPT {
        show(text, &classify_scripted(text, replies));
    }
    ExitCode::SUCCESS
}

fn classify_scripted(text: &str, replies: &[&str]) -> Outcome {
    let model = ScriptedModel::new(replies.iter().copied());
    Extractor::<Ticket>::new().run(task(text), |request| model.reply(request))
}

#[cfg(feature = "client")]
#[tokio::main(flavor = "current_thread")]
async fn classify_live(url: &str, model: &str, text: &str) -> ExitCode {
    let key = std::env::var("LLM_API_KEY").unwrap_or_default();
    let backend = llm_json_core::backend::Backend::compatible(url, model).key(key);
    let outcome = Extractor::new().run_async(task(text), |request| backend.call(request)).await;
    show(text, &outcome);
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(not(feature = "client"))]
fn classify_live(_url: &str, _model: &str, _text: &str) -> ExitCode {
    eprintln!("a real model needs the client: add `--features client` to the cargo command");
    ExitCode::FAILURE
}

fn task(text: &str) -> String {
    format!("Classify this support ticket: {text}")
}

fn show(text: &str, outcome: &Outcome) {
    println!("=== {text}");
    let attempts = outcome.as_ref().map_or_else(ExtractError::attempts, |done| &done.attempts);
    (1..).zip(attempts).for_each(|(number, attempt)| show_attempt(number, attempt));
    match outcome {
        Ok(done) => println!("\n=> {}: {:?}\n", done.status, done.value),
        Err(error) => println!("\n=> error: {error}\n"),
    }
}

fn show_attempt(number: usize, attempt: &Attempt) {
    println!("\nprompt {number}:");
    attempt.prompt.lines().for_each(|line| println!("  | {line}"));
    println!("reply {number} ({}): {}", attempt.outcome, attempt.reply.text);
    attempt.repairs.iter().for_each(|repair| println!("  repaired: {repair}"));
    attempt.issues.iter().for_each(|issue| println!("  {} issue: {issue}", issue.layer()));
}

#[test]
fn one_is_clean_one_is_mended_and_one_lacks_its_account() {
    use llm_json_core::Status;

    let [clean, mended, lacking] = SCRIPT.map(|(text, replies)| classify_scripted(text, replies));
    assert_eq!(clean.unwrap().status, Status::Clean);
    let mended = mended.unwrap();
    assert_eq!((mended.status, mended.value.category.as_str()), (Status::Retried, "feature"));
    assert_eq!(mended.attempts[0].issues.len(), 2);
    assert_eq!(lacking.unwrap_err().absence().unwrap().paths(), ["account"]);
}
