//! Replays several models' recorded replies to tasks with known answers.

use crate::input::text;
use crate::terminal::say;
use anyhow::{Context, Result, bail, ensure};
use llm_json_core::model::ModelError;
use llm_json_core::run::Record;
use llm_json_core::{Extractor, Request, Schema, Task};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

#[derive(Deserialize)]
struct Line {
    id: String,
    task: String,
    schema: Value,
    gold: Value,
    /// In the file's order, since the first model is the one that answers.
    replies: Map<String, Value>,
    source: Option<String>,
    document: Option<String>,
}

pub fn replay(path: &Path, wanted_models: &[String]) -> Result<Vec<Record>> {
    let lines = read_lines(path)?;
    let models = models(&lines, wanted_models)?;
    say(format_args!("Answers are from {:?}, and opinions from {:?}.", models[0], &models[1..]));
    lines.iter().map(|line| run(line, &models).with_context(|| format!("{:?}", line.id))).collect()
}

fn read_lines(path: &Path) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let mut sources = HashMap::new();
    for line in text::lines(text::decoded(File::open(path)?, None)) {
        let (number, json) = line?;
        let mut line: Line =
            serde_json::from_str(&json).with_context(|| format!("line {number}"))?;
        ensure!(
            line.replies.values().all(Value::is_string),
            "line {number}: a reply is not a string"
        );
        line.source.take_if(|source| source.is_empty());
        sources.extend(line.document.clone().zip(line.source.clone()));
        lines.push(line);
    }
    for line in lines.iter_mut().filter(|line| line.source.is_none()) {
        let Some(document) = &line.document else { continue };
        let source = sources
            .get(document)
            .with_context(|| format!("no line has the source of {document:?}"))?;
        line.source = Some(source.clone());
    }
    Ok(lines)
}

fn models(lines: &[Line], wanted: &[String]) -> Result<Vec<String>> {
    let mut recorded = Vec::new();
    for model in lines.iter().flat_map(|line| line.replies.keys()) {
        if !recorded.contains(model) {
            recorded.push(model.clone());
        }
    }
    ensure!(!recorded.is_empty(), "it has no recorded replies");
    if let Some(model) = wanted.iter().find(|model| !recorded.contains(model)) {
        bail!("it has no reply from {model:?}, only from {recorded:?}");
    }
    Ok(if wanted.is_empty() { recorded } else { wanted.to_vec() })
}

/// A reply that was not recorded is a call that fails, and so is a retry.
fn run(line: &Line, models: &[String]) -> Result<Record> {
    let (sender, finished) = std::sync::mpsc::channel();
    let extractor = Extractor::from_schema(Schema::from_json_schema(&line.schema)?)
        .model(models[0].as_str())
        .second_opinions(models[1..].iter().map(String::as_str))
        .on_finish(move |record| _ = sender.send(record.clone()));
    let mut task = Task::new(&line.task).with_id(&line.id).with_expected(&line.gold);
    if let Some(source) = &line.source {
        task = task.with_source(source);
    }
    let mut replies = line.replies.clone();
    let _ = extractor.run(task, |request: &Request| {
        match request.model().and_then(|model| replies.remove(model)) {
            Some(Value::String(reply)) => Ok(reply),
            _ => Err(ModelError::permanent("no reply was recorded")),
        }
    });
    Ok(finished.try_recv()?)
}
