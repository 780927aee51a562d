//! Replays several models' recorded replies to tasks with known answers, and prints how well doubts
//! find the first model's wrong fields.
//!
//! Each line of the file is `{"id", "task", "schema", "gold", "replies": {model: text}, "source"}`.
//! Lines with the same `document` share a source, which only one of them need carry.

use anyhow::{Context, bail};
use clap::Parser;
use llm_json_core::doubt::Calibrator;
use llm_json_core::model::ModelError;
use llm_json_core::report::Report;
use llm_json_core::run::Record;
use llm_json_core::{Extractor, Request, Task};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

/// Prints the calibration of recorded replies.
#[derive(Parser)]
struct Options {
    /// JSON Lines of {"id", "task", "schema", "gold", "replies", "source", "document"?}, in UTF-8
    file: PathBuf,
    /// The model whose answer is the value, and then those that give opinions [default: all, in the file's order]
    #[arg(long, value_delimiter = ',')]
    models: Vec<String>,
    /// The share of unchecked fields that may be wrong
    #[arg(long, default_value_t = 0.02)]
    target: f64,
    /// Count a difference in letter case, spacing or punctuation as an error
    #[arg(long)]
    exact: bool,
    /// Print each signal for each field
    #[arg(long)]
    all: bool,
    /// Save the calibration here
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write the review page here
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Line {
    id: String,
    task: String,
    /// As text, so that its properties keep their order.
    schema: Box<RawValue>,
    gold: Value,
    #[serde(deserialize_with = "in_order")]
    replies: Vec<(String, String)>,
    source: Option<String>,
    document: Option<String>,
}

/// A map's entries as they are written, since the first model is the one that answers.
fn in_order<'de, D: Deserializer<'de>>(map: D) -> Result<Vec<(String, String)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, String)>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object with each model's reply")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    map.deserialize_map(Entries)
}

fn read_lines(text: &str) -> anyhow::Result<Vec<Line>> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let read =
        |(number, line)| serde_json::from_str(line).with_context(|| format!("line {number}"));
    let mut lines: Vec<Line> =
        lines.filter(|(_, line)| !line.trim().is_empty()).map(read).collect::<Result<_, _>>()?;
    let mut sources = HashMap::new();
    for line in &mut lines {
        line.source.take_if(|source| source.is_empty());
        sources.extend(line.document.clone().zip(line.source.clone()));
    }
    for line in lines.iter_mut().filter(|line| line.source.is_none()) {
        let Some(document) = &line.document else { continue };
        let source = sources.get(document).cloned();
        line.source =
            Some(source.with_context(|| format!("no line has the source of {document:?}"))?);
    }
    Ok(lines)
}

fn models(lines: &[Line], wanted: &[String]) -> anyhow::Result<Vec<String>> {
    let mut recorded = Vec::new();
    for (model, _) in lines.iter().flat_map(|line| &line.replies) {
        if !recorded.contains(model) {
            recorded.push(model.clone());
        }
    }
    match wanted.iter().find(|model| !recorded.contains(model)) {
        _ if recorded.is_empty() => bail!("it has no recorded replies"),
        Some(model) => bail!("it has no reply from {model:?}, only from {recorded:?}"),
        None => Ok(if wanted.is_empty() { recorded } else { wanted.to_vec() }),
    }
}

/// A reply that was not recorded is a call that fails, and so is a retry.
fn replay(line: &Line, models: &[String]) -> anyhow::Result<Record> {
    let (sender, finished) = std::sync::mpsc::channel();
    let extractor = Extractor::from_schema(line.schema.get().parse()?)
        .model(models[0].as_str())
        .second_opinions(models[1..].iter().map(String::as_str))
        .on_finish(move |record| _ = sender.send(record.clone()));
    let mut task = Task::new(&line.task).with_id(&line.id).with_expected(&line.gold);
    if let Some(source) = &line.source {
        task = task.with_source(source);
    }
    let mut replies: HashMap<&str, &str> =
        line.replies.iter().map(|(model, reply)| (model.as_str(), reply.as_str())).collect();
    let _ = extractor.run(task, |request: &Request| {
        let reply = request.model().and_then(|model| replies.remove(model));
        reply.map(str::to_owned).ok_or_else(|| ModelError::permanent("no reply was recorded"))
    });
    Ok(finished.try_recv()?)
}

fn calibrate(options: &Options, text: &str) -> anyhow::Result<String> {
    let lines = read_lines(text)?;
    let models = models(&lines, &options.models)?;
    let replay = |line: &Line| replay(line, &models).with_context(|| format!("{:?}", line.id));
    let records = lines.iter().map(replay).collect::<Result<Vec<_>, _>>()?;
    let calibrator = Calibrator::new().target(options.target).ignore_spelling(!options.exact);
    let calibration = calibrator.calibrate(&records)?;

    let write = |path: &PathBuf, text: String| {
        std::fs::write(path, text).with_context(|| format!("writing {}", path.display()))
    };
    if let Some(path) = &options.save {
        write(path, calibration.to_json())?;
    }
    if let Some(path) = &options.page {
        let report = Report::new();
        records.iter().for_each(|record| report.add(record));
        write(path, report.to_html())?;
    }
    let tables = if options.all { format!("{calibration:#}") } else { calibration.to_string() };
    Ok(format!("answers from {:?}, opinions from {:?}\n{tables}", models[0], &models[1..]))
}

fn main() -> ExitCode {
    let options = Options::parse();
    let text = std::fs::read_to_string(&options.file).map_err(anyhow::Error::from);
    match text.and_then(|text| calibrate(&options, &text)) {
        Ok(tables) => print!("{tables}"),
        Err(error) => {
            eprintln!("{}: {error:#}", options.file.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

#[test]
fn the_first_model_answers_and_a_document_shares_its_source() {
    let line = |gold: u8, replies: &str, source: &str| {
        let rest = format!(r#""gold": {gold}, "replies": {replies}, "source": "{source}""#);
        format!(
            r#"{{"id": "", "task": "?", "schema": {{"type": "integer"}}, "document": "d", {rest}}}"#
        )
    };
    let lines = [
        line(4, r#"{"z": "4", "a": "4"}"#, ""),
        line(7, r#"{"z": "4", "a": "7"}"#, "4 or 7"),
        line(7, r#"{"z": "9", "a": "9"}"#, ""),
        line(7, r#"{"z": "7"}"#, ""),
    ];
    let text = format!("\u{feff}{}\r\n", lines.join("\r\n\r\n"));
    let printed = calibrate(&Options::parse_from(["", "file"]), &text).unwrap();
    let printed = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for row in ["none 4 100.0% 50.0%", "not_in_source 4 75.0% 33.3%", "all_doubts 4 25.0% 0.0%"] {
        assert!(printed.contains(row), "{row} is not in {printed}");
    }
    let unknown = calibrate(&Options::parse_from(["", "file", "--models", "b"]), &text);
    assert_eq!(
        unknown.unwrap_err().to_string(),
        r#"it has no reply from "b", only from ["z", "a"]"#
    );
}
