//! `apply`: the results of the last `extract`, with a person's corrections.

use crate::Status;
use crate::input::text;
use crate::output::{self, Line, file};
use crate::terminal::{counted, say};
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use llm_json_core::doubt::Decisions;
use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder that `extract` was given as --work
    work: PathBuf,
    /// The file that the review page saved
    decisions: PathBuf,
    #[command(flatten)]
    output: output::Options,
}

#[derive(Default)]
struct Counts {
    documents: usize,
    values: usize,
    decided: usize,
    refused: usize,
    doubts_left: usize,
}

impl Counts {
    fn refuse(&mut self, id: &str, reason: impl Display) {
        self.refused += 1;
        say(format_args!("{id}: {reason}"));
    }
}

pub fn read_decisions(path: &Path) -> Result<Decisions> {
    Decisions::from_json(&text::read_file(path)?).with_context(|| path.display().to_string())
}

pub fn run(options: &Options) -> Result<Status> {
    let work = Work::open(&options.work)?;
    let needed = work.files().into_iter().chain([options.decisions.clone()]);
    file::check_apart(options.output.out.as_deref(), needed)?;
    let decisions = read_decisions(&options.decisions)?;
    let results = work.last_results()?;
    let mut output = options.output.open(results.extractor.schema())?;

    let mut counts = Counts::default();
    for result in results.iter()? {
        let (mut line, record) = result?;
        if let Some(record) = record.filter(|record| decisions.covers(record)) {
            counts.decided += 1;
            let id = line.id().to_owned();
            match decisions.apply_valid(&record, &results.extractor) {
                Ok(None) => {}
                Ok(Some(reviewed)) => {
                    for refusal in &reviewed.refused {
                        counts.refuse(&id, refusal);
                    }
                    line = Line::Value { id, value: reviewed.value, doubts: reviewed.doubts };
                }
                Err(error) => counts.refuse(&id, error),
            }
        }
        counts.documents += 1;
        counts.values += usize::from(line.has_value());
        counts.doubts_left += line.doubts().len();
        output.write(&line)?;
    }

    let Counts { documents, values, decided, refused, doubts_left } = counts;
    let unmatched = decisions.runs().saturating_sub(decided);
    ensure!(
        decided > 0 || unmatched == 0,
        "{} is about other results than those in {}; run `review`, and decide on that page",
        options.decisions.display(),
        work.folder.display()
    );
    output.finish()?;
    if unmatched > 0 {
        let unmatched = counted(unmatched, "document");
        say(format_args!(
            "The decisions on {unmatched} were not applied, since the last `extract` gave another answer or none."
        ));
    }
    say(format_args!(
        "{values} of {} gave a value, {decided} with decisions. Refused: {}. Still undecided: {}.",
        counted(documents, "document"),
        counted(refused, "correction"),
        counted(doubts_left, "doubt"),
    ));
    Ok(Status::complete_if(values == documents && refused == 0 && unmatched == 0))
}
