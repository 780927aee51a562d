//! Runs logged replies against their JSON Schemas, with no model.
//!
//! Each line of the file is `{"schema": …, "reply": "…", "finish": "stop"}`, where `finish` is
//! optional. With `"tools": [{"name": …, "parameters": …}]` in place of the schema, the reply is read
//! for calls, and with a `"source"` its sourced values are sought there. Those two kinds are never
//! streamed. One line of JSON is printed for each, and a summary goes to standard error.

use clap::{Parser, ValueEnum};
use llm_json_core::model::Finish;
use llm_json_core::prompts::SchemaError;
use llm_json_core::read::{Decoder, Mode, Parsed, Rejection, Repair};
use llm_json_core::tools::{AnyCall, Tool, Toolbox};
use llm_json_core::{Reply, Schema, Status};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs logged replies against their JSON Schemas.
#[derive(Parser)]
struct Options {
    /// Which repairs are allowed
    #[arg(long, value_enum, default_value = "safe", ignore_case = true)]
    mode: ModeName,
    /// Feed each reply this many bytes at a time
    #[arg(long, value_name = "BYTES")]
    stream: Option<NonZeroUsize>,
    /// Stop reading at a fault that no repair can mend, and print "bytes_read"
    #[arg(long, requires = "stream")]
    abort: bool,
    /// Take any valid JSON Schema, with keywords and formats that are not known
    #[arg(long)]
    lenient: bool,
    /// JSON Lines of {"schema" or "tools", "reply", "finish"?, "source"?}, in UTF-8
    file: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModeName {
    Strict,
    Safe,
    Salvage,
}

#[derive(Deserialize)]
struct Logged {
    /// As text, so that its properties keep their order.
    schema: Option<Box<RawValue>>,
    /// A list of definitions, or an object from each name to its parameters.
    tools: Option<Box<RawValue>>,
    /// The text that sourced values must stand in.
    source: Option<String>,
    reply: String,
    finish: Option<String>,
}

#[derive(Deserialize)]
struct Definition {
    name: String,
    parameters: Option<Box<RawValue>>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    replay(&options).unwrap_or_else(|error| {
        eprintln!("{}: {error}", options.file.display());
        ExitCode::FAILURE
    })
}

fn replay(options: &Options) -> io::Result<ExitCode> {
    let text = std::fs::read_to_string(&options.file)?;
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    let mut exit_code = ExitCode::SUCCESS;
    let mut out = io::stdout().lock();
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        // A bad line still gets a line of output, so that the two files stay side by side.
        let (label, printed) = replay_line(line, options).unwrap_or_else(|error| {
            let message = format!("line {number}: {error}");
            eprintln!("{}: {message}", options.file.display());
            exit_code = ExitCode::FAILURE;
            ("unreadable".to_owned(), json!({"ok": false, "error": message}))
        });
        writeln!(out, "{printed}")?;
        *counts.entry(label).or_default() += 1;
    }
    let parts: String = counts.iter().map(|(label, count)| format!(", {count} {label}")).collect();
    eprintln!("{} in all{parts}", counts.values().sum::<usize>());
    Ok(exit_code)
}

/// The outcome's label for the summary, and its line of output.
fn replay_line(line: &str, options: &Options) -> Result<(String, Value), Box<dyn Error>> {
    let logged: Logged = serde_json::from_str(line)
        .map_err(|error| error.to_string().replace(" at line 1 column", " at column"))?;
    let mut reply = Reply::new(logged.reply);
    reply.finish = serde_json::from_value::<Option<Finish>>(json!(
        logged.finish.map(|name| name.trim().to_lowercase())
    ))
    .map_err(|error| format!("\"finish\": {error}"))?;

    let schema = match (logged.schema, logged.tools) {
        (Some(schema), None) => compile(schema.get(), options)?,
        (None, Some(tools)) => {
            return Ok(describe(toolbox(tools.get(), options)?.read_text(reply)));
        }
        _ => return Err(r#"a line needs either "schema" or "tools""#.into()),
    };
    let decoder = Decoder::from_schema(schema).mode(match options.mode {
        ModeName::Strict => Mode::Strict,
        ModeName::Safe => Mode::Safe,
        ModeName::Salvage => Mode::Salvage,
    });
    if let Some(source) = logged.source {
        let grounded = decoder.decode_with_sources(reply, [source]);
        return Ok(grounded.map_or_else(rejected, |read| accepted(read.value, &read.repairs)));
    }
    let Some(size) = options.stream else { return Ok(describe(decoder.decode(reply))) };
    let mut reader = decoder.stream().early_abort(options.abort);
    let mut bytes_read = 0;
    let _ = reply.text.as_bytes().chunks(size.get()).try_for_each(|chunk| {
        bytes_read += chunk.len();
        reader.push_bytes(chunk)
    });
    let (label, mut printed) = describe(reader.finish(reply.finish));
    if options.abort {
        printed["bytes_read"] = json!(bytes_read);
    }
    Ok((label, printed))
}

fn compile(schema: &str, options: &Options) -> Result<Schema, SchemaError> {
    if options.lenient { Schema::lenient(schema) } else { schema.parse() }
}

fn toolbox(tools: &str, options: &Options) -> Result<Toolbox<AnyCall>, Box<dyn Error>> {
    let in_tools = |error| format!("\"tools\": {error}");
    let definitions: Vec<Definition> = if tools.starts_with('{') {
        let by_name: BTreeMap<_, _> = serde_json::from_str(tools).map_err(in_tools)?;
        by_name.into_iter().map(|(name, parameters)| Definition { name, parameters }).collect()
    } else {
        serde_json::from_str(tools).map_err(in_tools)?
    };
    let tool = |Definition { name, parameters }| {
        let schema = parameters.as_deref().map_or(r#"{"type": "object"}"#, RawValue::get);
        compile(schema, options).map(|schema| Tool::new(name, "", schema))
    };
    Ok(Toolbox::from_tools(definitions.into_iter().map(tool).collect::<Result<Vec<_>, _>>()?)?)
}

fn describe(result: Result<Parsed<impl Serialize>, Rejection>) -> (String, Value) {
    result.map_or_else(rejected, |read| accepted(read.value, &read.repairs))
}

fn accepted(value: impl Serialize, repairs: &[Repair]) -> (String, Value) {
    let status = match repairs {
        [] => Status::Clean,
        _ if repairs.iter().any(Repair::is_lossy) => Status::Salvaged,
        _ => Status::Repaired,
    };
    let repairs: Vec<&str> = repairs.iter().map(|repair| repair.kind().as_str()).collect();
    (status.to_string(), json!({"ok": true, "value": value, "repairs": repairs}))
}

fn rejected(rejection: Rejection) -> (String, Value) {
    let issues: Vec<Value> = (rejection.issues().iter())
        .map(|issue| json!({"path": issue.path(), "message": issue.message()}))
        .collect();
    let printed = json!({"ok": false, "layer": rejection.layer(), "issues": issues});
    (format!("rejected ({})", rejection.layer()), printed)
}
