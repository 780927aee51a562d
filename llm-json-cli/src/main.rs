//! The command line of `llm-json-core`. `docs/cli.md` is its manual.

mod commands;
mod input;
mod models;
mod output;
mod schema;
mod spool;
mod terminal;
mod work;

use clap::Parser;
use commands::{apply, calibrate, extract, read, report, review};
use std::io;
use std::process::ExitCode;

const STATUSES: &str = "\
Exit status:
  0    every document gave a value
  1    some did not, or a correction was not applied
  2    the call, the schema or a file is wrong
  3    the provider failed
  130  Ctrl-C stopped the run";

/// From documents to checked JSON or a reviewed spreadsheet, with a language model
#[derive(Parser)]
#[command(name = "llm-json", version, after_help = STATUSES)]
enum Command {
    /// Ask a model for the data in each document
    #[command(after_help = STATUSES)]
    Extract(Box<extract::Options>),
    /// Write the page on which a person accepts or corrects the doubted values
    Review(review::Options),
    /// Write the results again, with the corrections that were made on that page
    Apply(apply::Options),
    /// Repair and check replies that you already have, with no model
    Read(read::Options),
    /// Print how the runs in a log ended, and what they cost
    Report(report::Options),
    /// Measure how often a value with no doubt is wrong
    Calibrate(calibrate::Options),
}

/// How a command ended.
#[derive(Clone, Copy)]
enum Status {
    Complete = 0,
    Incomplete = 1,
    WrongCall = 2,
    ProviderFailed = 3,
    Interrupted = 130,
}

impl Status {
    fn complete_if(is_complete: bool) -> Self {
        if is_complete { Self::Complete } else { Self::Incomplete }
    }
}

fn main() -> ExitCode {
    let ended = match Command::parse() {
        Command::Extract(options) => extract::run(&options),
        Command::Review(options) => review::run(&options),
        Command::Apply(options) => apply::run(&options),
        Command::Read(options) => read::run(&options),
        Command::Report(options) => report::run(&options),
        Command::Calibrate(options) => calibrate::run(&options),
    };
    let status = match ended {
        Ok(status) => status,
        // The reader has all that it wants, as `head` does.
        Err(error) if is_closed_pipe(&error) => Status::Complete,
        Err(error) => {
            terminal::say(format_args!("error: {error:#}"));
            Status::WrongCall
        }
    };
    ExitCode::from(status as u8)
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
