//! Prints a JSON Schema as lowered for a provider's structured output.

use clap::{Parser, ValueEnum};
use llm_json_core::Schema;
use llm_json_core::prompts::{Dialect, SchemaDocument};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

/// Prints a JSON Schema as lowered for a provider's structured output.
#[derive(Parser)]
struct Options {
    #[arg(value_enum, ignore_case = true)]
    provider: Provider,
    /// A JSON Schema, in UTF-8
    schema: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Provider {
    Openai,
    Anthropic,
    Gemini,
    LlamaCpp,
}

fn main() -> ExitCode {
    let options = Options::parse();
    match lower(&options) {
        Ok(document) => println!("{document:#}"),
        Err(error) => {
            eprintln!("{}: {error}", options.schema.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn lower(options: &Options) -> Result<SchemaDocument, Box<dyn Error>> {
    let schema: Schema = std::fs::read_to_string(&options.schema)?.parse()?;
    Ok(schema.lower(match options.provider {
        Provider::Openai => Dialect::OpenAi,
        Provider::Anthropic => Dialect::Anthropic,
        Provider::Gemini => Dialect::Gemini,
        Provider::LlamaCpp => Dialect::LlamaCpp,
    })?)
}
