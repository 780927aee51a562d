//! Runs tasks with known answers against a server, and prints a table: of several set-ups on short
//! tasks, or of retries on real documents.

mod documents;
mod planted;
mod removed;
mod retries;
mod tasks;

use clap::{Parser, ValueEnum};
use llm_json_core::backend::Backend;
use llm_json_core::model::Constraint;
use llm_json_core::prompts::Wording;
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::{Extractor, Rung};
use serde_json::Value;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use tasks::Family;

/// Measures how often a model's answers are usable and right, and what they cost.
#[derive(Parser)]
struct Options {
    /// An OpenAI-compatible server, such as http://127.0.0.1:8080/v1
    #[arg(long)]
    url: String,
    /// The model's name there
    #[arg(long, default_value = "default")]
    model: String,
    #[arg(long, default_value_t = 0.0)]
    temperature: f64,
    /// Run only these set-ups
    #[arg(long, value_enum)]
    only: Vec<Setup>,
    /// Run the tasks that wordings are tuned on
    #[arg(long)]
    tuning: bool,
    /// Measure retries on real documents, in place of the set-ups
    #[arg(long, value_enum, requires = "documents")]
    retries: Option<Retries>,
    /// Files of receipts or product titles, for --retries
    #[arg(long, num_args = 1..)]
    documents: Vec<PathBuf>,
    /// How many documents to take from each file
    #[arg(long, default_value_t = 28)]
    count: usize,
    /// How many documents to pass over first
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// Set --retries beside a chat that is told of its faults
    #[arg(long)]
    chat: bool,
    /// Where --retries keeps the model's replies
    #[arg(long, default_value = "target/eval-cache")]
    cache: PathBuf,
    /// Add every attempt to this log
    #[arg(long)]
    log: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Retries {
    /// Faults planted in the first reply
    Planted,
    /// Documents from which a required value was removed
    Removed,
}

#[derive(Clone, Copy, ValueEnum)]
enum Setup {
    /// By prompt alone
    Prompt,
    /// The same, with an explanation before the answer
    Thinking,
    /// With native structured output too
    Structured,
    /// With native structured output, and no format in words
    GrammarAlone,
    /// The same with the JSON Schema in sight, as a hosted provider shows it to its model
    SchemaShown,
}

impl Setup {
    fn name(self) -> &'static str {
        ["prompt", "thinking", "structured", "grammar-alone", "schema-shown"][self as usize]
    }

    fn extractor(self, family: &Family) -> Extractor<Value> {
        let extractor = Extractor::from_schema((family.schema)().clone()).label(self.name());
        match self {
            Self::Prompt | Self::Structured => extractor,
            Self::Thinking => extractor.think_first(true),
            Self::GrammarAlone => extractor.first_wording(|usual| {
                format!("Task:\n{}\nReply with one compact JSON object.", usual.fenced_task())
            }),
            Self::SchemaShown => extractor.wording(Wording::JsonSchema).first_wording(|usual| {
                format!("{}\nTask:\n{}\nCompact JSON", usual.schema_text(), usual.fenced_task())
            }),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    evaluate(&Options::parse()).await.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn evaluate(options: &Options) -> Result<(), Box<dyn Error>> {
    if let Some(set) = options.retries {
        return measure_retries(set, options).await;
    }
    let setups = if options.only.is_empty() { Setup::value_variants() } else { &options.only };
    let report = Report::new();
    let mut rows = Vec::new();
    for &setup in setups {
        let right = count_right(setup, options, &report).await?;
        let summary = report.summary(setup.name()).unwrap_or_default();
        let share =
            |count: u64| format!("{count}/{} ({}%)", summary.runs, 100 * count / summary.runs);
        let tokens =
            summary.tokens_per_usable().map_or("-".to_owned(), |tokens| format!("{tokens:.0}"));
        let (name, usable, right) = (setup.name(), share(summary.usable()), share(right));
        rows.push(format!("| {name} | {usable} | {right} | {tokens} | {} |", summary.calls));
    }
    println!("{report}\n\n| set-up | usable | right | tokens per usable value | calls |");
    println!("| --- | --- | --- | --- | --- |\n{}", rows.join("\n"));
    Ok(())
}

async fn measure_retries(set: Retries, options: &Options) -> Result<(), Box<dyn Error>> {
    let mut documents = Vec::new();
    for path in &options.documents {
        documents.extend(
            documents::load(path, options.tuning)?
                .into_iter()
                .skip(options.skip)
                .take(options.count),
        );
    }
    let backend = Backend::compatible(&options.url, &options.model);
    let model = retries::Model {
        backend: backend.constraint(Constraint::PromptOnly),
        rung: Rung::new(&options.model).temperature(options.temperature).max_tokens(128),
        cache: options.cache.clone(),
        has_chat: options.chat,
    };
    match set {
        Retries::Planted => planted::measure(&model, &documents).await,
        Retries::Removed => removed::measure(&model, &documents).await,
    }
}

async fn count_right(
    setup: Setup,
    options: &Options,
    report: &Report,
) -> Result<u64, Box<dyn Error>> {
    let mut backend = Backend::compatible(&options.url, &options.model);
    if matches!(setup, Setup::Prompt | Setup::Thinking) {
        backend = backend.constraint(Constraint::PromptOnly);
    }
    let log =
        options.log.as_ref().map_or(Ok(AttemptLog::new(std::io::sink())), AttemptLog::append_to)?;
    let rung = Rung::default().temperature(options.temperature).max_tokens(128);
    let families = if options.tuning { tasks::TUNING } else { tasks::MEASURED };
    let cases: Vec<(&Family, &(&str, &str))> = families
        .iter()
        .flat_map(|family| family.cases.iter().map(move |case| (family, case)))
        .collect();

    let mut right = 0;
    for (number, &(family, (text, answer))) in (1..).zip(&cases) {
        let extractor = setup.extractor(family).model(rung.clone()).report_to(report).log_to(&log);
        let task = format!("{}\n{text}", family.instruction);
        let verdict = match extractor.run_async(task, |request| backend.call(request)).await {
            Ok(done) if is_same(&done.value, &answer.parse()?) => {
                right += 1;
                format!("right ({})", done.status)
            }
            Ok(done) => format!("wrong ({}): {}", done.status, done.value),
            Err(error) if error.model_error().is_none() => "unusable".to_owned(),
            Err(error) => return Err(error.into()),
        };
        eprintln!("{} {number}/{}: {verdict}", setup.name(), cases.len());
    }
    Ok(right)
}

/// Equal, apart from letter case, a plural `s` and the way that a number is written.
fn is_same(given: &Value, answer: &Value) -> bool {
    let stem = |text: &str| text.trim().to_lowercase().trim_end_matches('s').to_owned();
    match (given, answer) {
        (Value::String(a), Value::String(b)) => stem(a) == stem(b),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(_), Value::Object(b)) => b.iter().all(|(key, b)| is_same(&given[key], b)),
        _ => given == answer,
    }
}
