//! The progress bar, which only a terminal gets, and the summary after it.

use crate::output::Line;
use crate::terminal::{self, counted};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use llm_json_core::batch::{Standing, Tally};
use llm_json_core::model::ModelError;
use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::time::Duration;

/// The results have every error, so only the first few are also shown.
const ERRORS_SHOWN: usize = 5;

pub struct Progress {
    bar: ProgressBar,
    documents: usize,
    has_price: bool,
    /// Whether the results go to the bar's screen.
    shares_screen: bool,
    counts: RefCell<Counts>,
}

#[derive(Default)]
struct Counts {
    values: usize,
    doubted: usize,
    errors: usize,
    tally: Tally,
    has_warned: bool,
    rounds: u64,
}

impl Progress {
    pub fn start(documents: usize, has_price: bool, has_out_file: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len}, {eta} left{wide_msg}");
        let bar = ProgressBar::new(documents as u64)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(250));
        let shares_screen = !has_out_file && io::stdout().is_terminal();
        Self { bar, documents, has_price, shares_screen, counts: RefCell::default() }
    }

    pub fn say(&self, message: impl Display) {
        self.bar.suspend(|| terminal::say(message));
    }

    /// Keeps the bar out of the way of results that `write` prints.
    pub fn aside<R>(&self, write: impl FnOnce() -> R) -> R {
        if self.shares_screen { self.bar.suspend(write) } else { write() }
    }

    pub fn count(&self, line: &Line) {
        let mut counts = self.counts.borrow_mut();
        counts.values += usize::from(line.has_value());
        counts.doubted += usize::from(!line.doubts().is_empty());
        if let Line::Error { id, error } = line {
            counts.errors += 1;
            if counts.errors <= ERRORS_SHOWN {
                self.say(format_args!("{id}: {error}"));
            }
        }
        self.bar.inc(1);
    }

    pub fn spent(&self, tally: Tally) {
        self.counts.borrow_mut().tally = tally;
        self.bar.set_message(format!(", {}", self.spending(tally)));
    }

    /// Says once why nothing seems to happen.
    pub fn call_failed(&self, error: &ModelError) {
        let mut counts = self.counts.borrow_mut();
        if error.is_transient() && !counts.has_warned {
            counts.has_warned = true;
            self.say(format_args!("A call failed, and will be tried again: {error}"));
        }
    }

    pub fn batches(&self, standing: &Standing) {
        self.spent(standing.tally);
        let mut counts = self.counts.borrow_mut();
        if standing.rounds > counts.rounds && !standing.is_done() {
            counts.rounds = standing.rounds;
            self.say(format_args!(
                "Round {} of the batches is with the provider. You may press Ctrl-C, and come back later.",
                standing.rounds
            ));
        }
    }

    pub fn is_all_values(&self) -> bool {
        self.counts.borrow().values == self.documents
    }

    pub fn has_doubts(&self) -> bool {
        self.counts.borrow().doubted > 0
    }

    fn spending(&self, tally: Tally) -> String {
        let about = if tally.usage.estimated { "about " } else { "" };
        let cost = if self.has_price { format!(" for {:.4}", tally.cost) } else { String::new() };
        format!("{about}{} tokens{cost}", tally.usage.total())
    }

    pub fn summarize(&self, has_log: bool) {
        self.bar.finish_and_clear();
        let Counts { values, doubted, tally, .. } = *self.counts.borrow();
        let documents = counted(self.documents, "document");
        terminal::say(format_args!("{values} of {documents} gave a value, {doubted} with doubts."));
        if tally.resumed > 0 {
            terminal::say(format_args!("Taken from the log: {}.", tally.resumed));
        }
        let scope = if has_log { " in all runs with this schema" } else { "" };
        terminal::say(format_args!("Spent{scope}: {}.", self.spending(tally)));
    }
}
