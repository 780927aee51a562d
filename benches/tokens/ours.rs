//! This crate's side of `run.py`. It reads a job from standard input, writes the body of each request
//! and reads its response, and last writes the value. Each is one line of JSON.

use llm_json_core::model::Constraint;
use llm_json_core::wire::Api;
use llm_json_core::{Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::error::Error;
use std::io;

const MODEL: &str = "gpt-4o-mini";

#[derive(Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Category {
    Bug,
    Billing,
    Feature,
    Other,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Ticket {
    /// One line
    title: String,
    category: Category,
    #[llm(min = 1, max = 5)]
    priority: i64,
    customer: String,
    needs_human: bool,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Line {
    sku: String,
    description: String,
    #[llm(min = 1, max = 999)]
    quantity: i64,
    unit_price: f64,
    amount: f64,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Invoice {
    number: String,
    seller: String,
    buyer: String,
    /// YYYY-MM-DD
    date: String,
    lines: Vec<Line>,
    total: f64,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Person {
    id: i64,
    name: String,
    city: String,
    #[llm(min = 0, max = 120)]
    age: i64,
    role: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Staff {
    people: Vec<Person>,
}

#[derive(Deserialize)]
struct Job {
    kind: String,
    instruction: String,
    document: String,
    /// Whether the schema goes to OpenAI's structured output.
    native: bool,
    /// Whether the document is a source, or else the task under a system prompt.
    source: bool,
    tables: bool,
}

fn read_line() -> io::Result<String> {
    io::stdin().lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}

fn run<T: LlmOutput + Serialize>(job: &Job) -> Result<(), Box<dyn Error>> {
    let mut api = Api::openai(MODEL);
    if !job.native {
        api = api.constraint(Constraint::PromptOnly);
    }
    let extractor = Extractor::<T>::new().tables(job.tables);
    let (extractor, task) = if job.source {
        (extractor, Task::new(&job.instruction).with_source(&job.document))
    } else {
        (extractor.system(&job.instruction), Task::new(&job.document))
    };
    let model = |request: &Request| -> Result<_, Box<dyn Error>> {
        println!("{}", json!({ "body": api.body(request)? }));
        Ok(api.reply(request, 200, read_line()?)?)
    };
    let done = extractor.run(task, model).map_err(|error| error.to_string())?;
    println!("{}", json!({ "value": done.value }));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let job: Job = serde_json::from_str(&read_line()?)?;
    match job.kind.as_str() {
        "Ticket" => run::<Ticket>(&job),
        "Invoice" => run::<Invoice>(&job),
        _ => run::<Staff>(&job),
    }
}
