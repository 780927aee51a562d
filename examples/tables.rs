//! Compares tables with objects on a live model: it copies five rows and three columns of each CSV file.

use clap::Parser;
use llm_json_core::backend::Backend;
use llm_json_core::model::Constraint;
use llm_json_core::{Extractor, Rung, Schema};
use serde_json::{Map, Value, json};
use std::error::Error;
use std::path::PathBuf;

const ROWS: usize = 5;
const COLUMNS: usize = 3;

/// Measures how often tables and objects are right, and how many tokens the model writes for each.
#[derive(Parser)]
struct Options {
    /// An OpenAI-compatible server, such as http://127.0.0.1:8080/v1
    #[arg(long)]
    url: String,
    /// The model's name there
    #[arg(long, default_value = "default")]
    model: String,
    /// Hold the model to no schema
    #[arg(long)]
    prompt_only: bool,
    /// Print each reply
    #[arg(long)]
    verbose: bool,
    /// CSV files with a header, and with no comma inside a cell
    files: Vec<PathBuf>,
}

struct Sample {
    text: String,
    schema: Schema,
    items: Vec<Map<String, Value>>,
}

impl Sample {
    fn of(csv: &str) -> Result<Self, Box<dyn Error>> {
        let mut lines = Vec::new();
        for line in csv.lines().take(ROWS + 1) {
            let cells = line.split(',').take(COLUMNS).map(|cell| cell.trim_matches([' ', '"']));
            lines.push(cells.collect::<Vec<_>>());
        }
        let (names, rows) = lines.split_first().ok_or("a file is empty")?;
        let mut properties = Vec::new();
        let mut items = vec![Map::new(); rows.len()];
        for (column, name) in names.iter().enumerate() {
            let cells = rows.iter().map(|row| row.get(column).copied().unwrap_or_default());
            let numbers: Option<Vec<f64>> = cells.clone().map(|cell| cell.parse().ok()).collect();
            let (ty, values): (_, Vec<Value>) = match numbers {
                Some(numbers) => ("number", numbers.into_iter().map(Value::from).collect()),
                None => ("string", cells.map(Value::from).collect()),
            };
            properties.push(format!("{}: {}", json!(name), json!({"type": ty})));
            for (item, value) in items.iter_mut().zip(values) {
                item.insert((*name).to_owned(), value);
            }
        }
        // As text, the schema keeps its columns in order.
        let (properties, required) = (properties.join(", "), json!(names));
        let row = format!(
            r#"{{"type": "object", "properties": {{{properties}}}, "required": {required}}}"#
        );
        let schema = format!(r#"{{"type": "array", "items": {row}}}"#).parse()?;
        let text: Vec<String> = lines.iter().map(|cells| cells.join(" | ")).collect();
        Ok(Self {
            text: format!("List every row of this table.\n{}", text.join("\n")),
            schema,
            items,
        })
    }

    fn right_cells(&self, answer: &Value) -> usize {
        let mut right = 0;
        for (index, item) in self.items.iter().enumerate() {
            for (name, cell) in item {
                let given = &answer[index][name];
                right += usize::from(
                    given == cell || given.is_number() && given.as_f64() == cell.as_f64(),
                );
            }
        }
        right
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let mut backend = Backend::compatible(&options.url, &options.model);
    if options.prompt_only {
        backend = backend.constraint(Constraint::PromptOnly);
    }
    println!("| form | usable | right | right cells | calls | output tokens |");
    for tables in [true, false] {
        let (mut usable, mut right, mut right_cells, mut calls, mut tokens) = (0, 0, 0, 0, 0);
        for file in &options.files {
            let sample = Sample::of(&std::fs::read_to_string(file)?)?;
            let rung = Rung::default().temperature(0.0).max_tokens(400);
            let extractor = Extractor::from_schema(sample.schema.clone())
                .tables(tables)
                .model(rung)
                .max_retries(1);
            let attempts = match extractor
                .run_async(sample.text.as_str(), |request| backend.call(request))
                .await
            {
                Ok(done) => {
                    let cells = sample.right_cells(&done.value);
                    let has_all_rows =
                        done.value.as_array().map(Vec::len) == Some(sample.items.len());
                    usable += 1;
                    right += usize::from(
                        has_all_rows && cells == sample.items.iter().map(Map::len).sum::<usize>(),
                    );
                    right_cells += cells;
                    done.attempts
                }
                Err(error) => error.attempts().to_vec(),
            };
            for attempt in attempts {
                calls += 1;
                tokens += attempt.reply.usage.map_or(0, |usage| usage.output_tokens);
                if options.verbose {
                    eprintln!("{}: {}", file.display(), attempt.reply.text);
                }
            }
        }
        let form = if tables { "tables" } else { "objects" };
        println!("| {form} | {usable} | {right} | {right_cells} | {calls} | {tokens} |");
    }
    Ok(())
}
