//! Compares two prompts on tasks with known answers, and writes the report as an HTML page. Given
//! an attempt log, it renders that instead.

use clap::Parser;
use llm_json_core::model::Price;
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::{Extractor, LlmOutput, Rung, Task};
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Writes a report as an HTML page.
#[derive(Parser)]
struct Options {
    /// An attempt log to render, in place of the scripted comparison
    log: Option<PathBuf>,
    /// Where to write the page [default: llm-report.html in the temporary folder]
    #[arg(long)]
    out: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Ticket {
    #[llm(one_of = ["bug", "billing", "question"])]
    category: String,
    #[llm(min = 1, max = 5)]
    priority: u8,
}

const TICKETS: [(&str, &str, u8); 4] = [
    ("The app closes when I tap <Save>.", "bug", 4),
    ("I was charged twice in May.", "billing", 3),
    ("Can I export to CSV?", "question", 1),
    ("Nobody can log in.", "bug", 5),
];

/// Under the terse prompt the model is tidy but often wrong. Under the other it is sloppy but right.
fn scripted_reply(label: &str, number: usize, attempt: usize, right: &Ticket) -> String {
    let Ticket { category, priority } = right;
    match (label, number % 10, attempt) {
        ("terse", ..) => format!(r#"{{"category": "bug", "priority": {}}}"#, priority.min(&4)),
        (_, 0, 1) => format!(r#"{{"category": "complaint", "priority": {priority}0}}"#),
        (_, 1..=3, _) => {
            format!("Sure!\n```json\n{{category: '{category}', priority: {priority},}}\n```")
        }
        _ => format!(r#"{{"category": "{category}", "priority": {priority}}}"#),
    }
}

fn compare() -> Report {
    let report = Report::new();
    for (label, system) in [("terse", "Classify."), ("detailed", "Triage this. An outage is a 5.")]
    {
        let extractor = Extractor::<Ticket>::new()
            .system(system)
            .model(Rung::new("small").price(Price::per_million(1.0, 4.0)))
            .label(label)
            .report_to(&report);
        for (number, &(text, category, priority)) in TICKETS.iter().cycle().take(80).enumerate() {
            let right = Ticket { category: category.to_owned(), priority };
            let task = Task::new(text).with_id(format!("ticket-{number}")).with_expected(&right);
            let _ = extractor
                .run(task, |request| scripted_reply(label, number, request.attempt(), &right));
        }
    }
    report
}

fn read(log: &Path) -> io::Result<Report> {
    let report = Report::new();
    for record in AttemptLog::read(log)? {
        match record {
            Ok(record) => report.add(&record),
            Err(error) => eprintln!("skipped {error}"),
        }
    }
    if report.summaries().is_empty() {
        Err(io::Error::other("it holds no runs"))
    } else {
        Ok(report)
    }
}

fn write_page(Options { log, out }: Options) -> Result<(), String> {
    let report = match log {
        Some(log) => read(&log).map_err(|error| format!("{}: {error}", log.display()))?,
        None => compare(),
    };
    let out = out.unwrap_or_else(|| std::env::temp_dir().join("llm-report.html"));
    report.save_html(&out).map_err(|error| format!("{}: {error}", out.display()))?;
    println!("{report}\n\nwrote {}", out.display());
    Ok(())
}

fn main() -> ExitCode {
    write_page(Options::parse())
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn the_sloppy_prompt_is_shown_to_be_the_right_one() {
    let report = compare();
    let [terse, detailed] = ["terse", "detailed"].map(|label| report.summary(label).unwrap());
    assert!(terse.clean > detailed.clean);
    assert_eq!((terse.accuracy.rate(), detailed.accuracy.rate()), (Some(0.25), Some(1.0)));
    assert!(terse.accuracy.interval().unwrap().1 < detailed.accuracy.interval().unwrap().0);
}
