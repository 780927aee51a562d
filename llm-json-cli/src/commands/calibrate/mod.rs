//! `calibrate`: how often a value with no doubt is wrong.

mod recorded;

use super::apply::read_decisions;
use crate::Status;
use crate::output::file;
use crate::terminal::print;
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use llm_json_core::doubt::Calibrator;
use llm_json_core::report::Report;
use llm_json_core::run::Record;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// A folder that `extract` was given as --work, or a file of recorded replies
    ///
    /// Each line of such a file is {"id", "task", "schema", "gold", "replies": {MODEL: TEXT}, "source"}.
    /// Lines with the same "document" share a source, which only one of them need carry.
    runs: PathBuf,
    /// For a folder, the file that the review page saved, with its spot checks done
    decisions: Option<PathBuf>,
    /// Of the recorded models, the one that answers and then those that give opinions [default: all, in the file's order]
    #[arg(long, value_delimiter = ',', conflicts_with = "decisions")]
    models: Vec<String>,
    /// The share of unchecked values that may be wrong
    #[arg(long, value_name = "SHARE", default_value_t = 0.02)]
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
    /// Write the review page of the measured runs here
    #[arg(long, value_name = "FILE")]
    page: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<Status> {
    let Options { runs, decisions, save, page, .. } = options;
    for out in [save, page] {
        file::check_apart(out.as_deref(), decisions.iter().chain([runs]).cloned())?;
    }
    let records = match decisions {
        Some(decisions) => spot_checks(&Work::open(runs)?, decisions)?,
        None => {
            ensure!(
                !runs.is_dir(),
                "after a work folder, name the file that the review page saved"
            );
            recorded::replay(runs, &options.models).with_context(|| runs.display().to_string())?
        }
    };
    let calibrator = Calibrator::new().target(options.target).ignore_spelling(!options.exact);
    let calibration = calibrator.calibrate(&records)?;
    if let Some(path) = save {
        file::write(path, &calibration.to_json())?;
    }
    if let Some(path) = page {
        let report = Report::new();
        for record in &records {
            report.add(record);
        }
        file::write(path, &report.to_html())?;
    }
    print(if options.all { format!("{calibration:#}") } else { calibration.to_string() })?;
    Ok(Status::Complete)
}

/// The runs that a person has checked whole.
fn spot_checks(work: &Work, path: &Path) -> Result<Vec<Record>> {
    let decisions = read_decisions(path)?;
    let results = work.last_results()?;
    let mut checked = Vec::new();
    for result in results.iter()? {
        let (line, Some(record)) = result? else { continue };
        // To leave out a run with a refused correction would be to leave out a wrong value.
        let reviewed =
            decisions.apply(&record, &results.extractor).with_context(|| line.id().to_owned())?;
        checked.extend(reviewed.and_then(|reviewed| reviewed.labelled));
    }
    ensure!(
        !checked.is_empty(),
        "{} has no finished spot check of these results; do some on the review page",
        path.display()
    );
    Ok(checked)
}
