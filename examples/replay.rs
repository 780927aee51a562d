//! Runs logged replies against their JSON Schemas, with no model.
//!
//! Each line of the file is `{"schema": …, "reply": "…", "finish": "stop"}`, where `finish` is
//! optional. One line of JSON is printed for each, and a summary goes to standard error.

use clap::{Parser, ValueEnum};
use llm_json_core::{Decoder, Finish, Mode, Parsed, Rejection, Reply, Schema};
use serde::Deserialize;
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
    /// JSON Lines of {"schema", "reply", "finish"?}, in UTF-8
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
    schema: Box<RawValue>,
    reply: String,
    finish: Option<String>,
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
    let schema = logged.schema.get();
    let schema: Schema = if options.lenient { Schema::lenient(schema)? } else { schema.parse()? };
    let mut reply = Reply::new(logged.reply);
    reply.finish = serde_json::from_value::<Option<Finish>>(json!(
        logged.finish.map(|name| name.trim().to_lowercase())
    ))
    .map_err(|error| format!("\"finish\": {error}"))?;

    let decoder = Decoder::from_schema(schema).mode(match options.mode {
        ModeName::Strict => Mode::Strict,
        ModeName::Safe => Mode::Safe,
        ModeName::Salvage => Mode::Salvage,
    });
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

fn describe(result: Result<Parsed<Value>, Rejection>) -> (String, Value) {
    match result {
        Ok(parsed) => {
            let repairs: Vec<&str> = parsed.repairs.iter().map(|r| r.kind().as_str()).collect();
            let printed = json!({"ok": true, "value": parsed.value, "repairs": repairs});
            (parsed.status().to_string(), printed)
        }
        Err(rejection) => {
            let issues: Vec<Value> = (rejection.issues().iter())
                .map(|issue| json!({"path": issue.path(), "message": issue.message()}))
                .collect();
            let printed = json!({"ok": false, "layer": rejection.layer(), "issues": issues});
            (format!("rejected ({})", rejection.layer()), printed)
        }
    }
}
