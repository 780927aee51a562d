//! Classifies three support tickets with a scripted model, and shows each prompt and reply. The first
//! reply is clean, the second is mended by a retry, and the third ticket lacks its account number.

use llm_json_core::model::ModelError;
use llm_json_core::run::Attempt;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput};
use serde::Deserialize;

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

fn main() {
    for (text, replies) in SCRIPT {
        show(text, &classify(text, replies));
    }
}

fn classify(text: &str, replies: &[&str]) -> Outcome {
    let model = ScriptedModel::new(replies.iter().copied());
    let task = format!("Classify this support ticket: {text}");
    Extractor::<Ticket>::new().run(task, |request| model.reply(request))
}

fn show(text: &str, outcome: &Outcome) {
    println!("=== {text}");
    let attempts = outcome.as_ref().map_or_else(ExtractError::attempts, |done| &done.attempts);
    for (number, attempt) in (1..).zip(attempts) {
        show_attempt(number, attempt);
    }
    match outcome {
        Ok(done) => println!("\n=> {}: {:?}\n", done.status, done.value),
        Err(error) => println!("\n=> error: {error}\n"),
    }
}

fn show_attempt(number: usize, attempt: &Attempt) {
    println!("\nprompt {number}:");
    for line in attempt.prompt.lines() {
        println!("  | {line}");
    }
    println!("reply {number} ({}): {}", attempt.outcome, attempt.reply.text);
    for repair in &attempt.repairs {
        println!("  repaired: {repair}");
    }
    for issue in &attempt.issues {
        println!("  {} issue: {issue}", issue.layer());
    }
}

#[test]
fn one_is_clean_one_is_mended_and_one_lacks_its_account() {
    use llm_json_core::Status;

    let [clean, mended, lacking] = SCRIPT.map(|(text, replies)| classify(text, replies));
    assert_eq!(clean.unwrap().status, Status::Clean);
    let mended = mended.unwrap();
    assert_eq!((mended.status, mended.value.category.as_str()), (Status::Retried, "feature"));
    assert_eq!(mended.attempts[0].issues.len(), 2);
    assert_eq!(lacking.unwrap_err().absence().unwrap().paths(), ["account"]);
}
