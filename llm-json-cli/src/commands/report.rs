//! `report`: how the runs in a log ended.

use crate::Status;
use crate::output::file;
use crate::terminal::{print, say};
use crate::work::Work;
use anyhow::{Context, Result, ensure};
use llm_json_core::report::Report;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A folder that `extract` was given as --work, or the attempt log of any program
    log: PathBuf,
    /// Also write a page that shows a few runs, attempt by attempt
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<Status> {
    let log =
        if options.log.is_dir() { Work::open(&options.log)?.log() } else { options.log.clone() };
    file::check_apart(options.out.as_deref(), [log.clone()])?;
    let report = Report::new();
    let unread = report.add_log(&log).with_context(|| log.display().to_string())?;
    ensure!(!report.summaries().is_empty(), "{} holds no runs", log.display());
    for error in unread {
        say(format_args!("skipped {error}"));
    }
    if let Some(page) = &options.out {
        file::write(page, &report.to_html())?;
    }
    print(report)?;
    Ok(Status::Complete)
}
