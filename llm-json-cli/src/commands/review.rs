//! `review`: writes the review page for the last `extract`.

use crate::Status;
use crate::output::file;
use crate::terminal::{print, say};
use crate::work::Work;
use anyhow::Result;
use llm_json_core::report::Report;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// The folder that `extract` was given as --work
    work: PathBuf,
    /// The file for the page [default: review.html in that folder]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How many documents to draw at random, to be checked whole for `calibrate`
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    spot_checks: usize,
}

pub fn run(options: &Options) -> Result<Status> {
    let work = Work::open(&options.work)?;
    let page = options.out.clone().unwrap_or_else(|| work.folder.join("review.html"));
    file::check_apart(Some(&page), work.files())?;
    let results = work.last_results()?;
    let report = Report::new().spot_checks(options.spot_checks).with_rules_of(&results.extractor);
    for result in results.iter()? {
        if let (_, Some(record)) = result? {
            report.add(&record);
        }
    }
    file::write(&page, &report.to_html())?;
    print(page.display())?;
    say(format_args!(
        "Open that page in a browser, and save your decisions. Then run: llm-json apply {} \
         decisions.json --out reviewed.csv",
        work.folder.display()
    ));
    Ok(Status::Complete)
}
