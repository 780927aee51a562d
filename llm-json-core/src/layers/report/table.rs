//! A report's rows, with a column for each label, and the same as text.

use super::accuracy::Accuracy;
use super::summary::Summary;
use crate::base::order::Order;
use crate::base::outcome::Layer;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::{clip, one_line};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use unicode_width::UnicodeWidthStr;

/// How many of the commonest paths, codes and repairs are shown.
const COMMONEST: usize = 3;

/// How many fields' accuracy is shown, the worst first.
const WORST_FIELDS: usize = 12;

pub(super) struct Table<'a> {
    summaries: Vec<&'a Summary>,
    /// The first has the labels.
    pub(super) rows: Vec<Row>,
    section: &'static str,
}

pub(super) struct Row {
    pub(super) section: &'static str,
    pub(super) cells: Vec<String>,
    /// For each label, the stretch of 0 to 1 that its cell stands for, if it is a share.
    pub(super) bars: Vec<Option<(f64, f64)>>,
}

pub(super) fn render(summaries: &BTreeMap<String, Summary>) -> String {
    if summaries.is_empty() { "no runs".to_owned() } else { table(summaries).aligned() }
}

pub(super) fn table(summaries: &BTreeMap<String, Summary>) -> Table<'_> {
    let mut table =
        Table { summaries: Vec::new(), rows: Vec::new(), section: "Accuracy, with 95% intervals" };
    let mut labels = vec![String::new()];
    let mut most_retries = 0;
    for (label, summary) in summaries {
        labels.push(one_line(label));
        table.summaries.push(summary);
        most_retries = most_retries.max(summary.retried.len());
    }
    table.rows.push(Row { section: "", cells: labels, bars: Vec::new() });
    table.accuracy();
    table.section = "How runs ended";
    table.count("runs", &|summary| summary.runs);
    table.share("usable at once", &|summary| summary.clean);
    table.share("after local repair", &|summary| summary.repaired);
    for index in 0..most_retries {
        let count = |summary: &Summary| summary.retried.get(index).copied().unwrap_or(0);
        table.share(&format!("after retry {}", index + 1), &count);
    }
    if table.any(|summary| summary.salvaged > 0) {
        table.share("salvaged", &|summary| summary.salvaged);
    }
    table.share("by fallback", &|summary| summary.fallback);
    table.share("not at all", &|summary| summary.failed);
    if table.any(|summary| summary.doubted > 0) {
        table.section = "Doubts";
        table.share("runs in doubt", &|summary| summary.doubted);
        table.commonest("doubt", |summary| named(&summary.doubts));
        table.commonest("doubt in", |summary| named(&summary.doubted_paths));
    }
    table.section = "Cost";
    table.count("calls", &|summary| summary.calls);
    if table.any(|summary| summary.cached > 0) {
        table.count("calls saved by the cache", &|summary| summary.cached);
    }
    table.count("calls saved by local repair", &|summary| summary.calls_saved);
    table.row("tokens per usable value", &|summary| match summary.tokens_per_usable() {
        Some(tokens) if summary.usage.estimated => format!("{tokens:.0} (estimated)"),
        Some(tokens) => format!("{tokens:.0}"),
        None => "-".to_owned(),
    });
    if table.any(|summary| summary.cached_share() > Some(0.0)) {
        table.row(
            "input read from the provider's cache",
            &|summary| match summary.cached_share() {
                Some(share) => format!("{:.1}%", 100.0 * share),
                None => "-".to_owned(),
            },
        );
    }
    if table.any(|summary| summary.unread_cache_writes() > 0) {
        table.count("cache writes paid for and never read", &Summary::unread_cache_writes);
    }
    if table.any(|summary| summary.cost.is_some()) {
        let money =
            |amount: Option<f64>| amount.map_or("-".to_owned(), |amount| format!("{amount:.6}"));
        table.row("cost", &|summary| money(summary.cost.map(f64::from)));
        table.row("cost per usable value", &|summary| money(summary.cost_per_usable()));
    }
    table.section = "Rejected replies, by layer";
    for layer in [Layer::Syntax, Layer::Shape, Layer::Semantic] {
        let count = |summary: &Summary| summary.layers.get(&layer).copied().unwrap_or(0);
        table.count(&format!("rejected in {layer} layer"), &count);
    }
    table.section = "The commonest faults and repairs";
    table.commonest("path", |summary| named(&summary.paths));
    table.commonest("code", |summary| named(&summary.codes));
    table.commonest("repair", |summary| named(&summary.repairs));
    table.commonest("failure", |summary| named(&summary.causes));
    table
}

/// Each count with the name of its key, in the order of the keys.
fn named<K: Display>(counts: &BTreeMap<K, u64>) -> Vec<(String, u64)> {
    let mut named = Vec::new();
    for (key, &count) in counts {
        named.push((key.to_string(), count));
    }
    named
}

impl Table<'_> {
    fn any(&self, holds: fn(&Summary) -> bool) -> bool {
        self.summaries.iter().any(|summary| holds(summary))
    }

    /// A row that has only its name so far.
    fn start_row(&self, name: &str) -> Row {
        Row { section: self.section, cells: vec![one_line(&clip(name, 60))], bars: Vec::new() }
    }

    fn row(&mut self, name: &str, cell: &dyn Fn(&Summary) -> String) {
        let mut row = self.start_row(name);
        for summary in &self.summaries {
            row.cells.push(cell(summary));
        }
        self.rows.push(row);
    }

    fn count(&mut self, name: &str, count: &dyn Fn(&Summary) -> u64) {
        self.row(name, &|summary| count(summary).to_string());
    }

    fn share(&mut self, name: &str, count: &dyn Fn(&Summary) -> u64) {
        let mut row = self.start_row(name);
        for summary in &self.summaries {
            let count = count(summary);
            let runs = summary.runs.max(1) as f64;
            row.cells.push(format!("{count} ({:.1}%)", 100.0 * count as f64 / runs));
            row.bars.push(Some((0.0, count as f64 / runs)));
        }
        self.rows.push(row);
    }

    fn interval(&mut self, name: &str, accuracy: &dyn Fn(&Summary) -> Accuracy) {
        let mut row = self.start_row(name);
        for summary in &self.summaries {
            let accuracy = accuracy(summary);
            row.cells.push(accuracy.to_string());
            row.bars.push(accuracy.interval());
        }
        self.rows.push(row);
    }

    fn accuracy(&mut self) {
        if !self.any(|summary| summary.accuracy.graded > 0) {
            return;
        }
        self.interval("right", &|summary| summary.accuracy);
        let mut fields = Vec::new();
        for &summary in &self.summaries {
            for (path, accuracy) in &summary.field_accuracy {
                fields.push((path.as_str(), accuracy.rate().unwrap_or(1.0)));
            }
        }
        fields.order_by(|(_, a), (_, b)| a.total_cmp(b));
        let mut shown = HashSet::default();
        for &(path, _) in &fields {
            if shown.len() < WORST_FIELDS && shown.insert(path) {
                self.interval(&format!("right in {path}"), &|summary| {
                    summary.field_accuracy.get(path).copied().unwrap_or_default()
                });
            }
        }
    }

    /// A row for each key that is among the commonest of any label.
    fn commonest(&mut self, kind: &str, counts: fn(&Summary) -> Vec<(String, u64)>) {
        let mut columns: Vec<HashMap<String, u64>> = Vec::new();
        let mut shown = Vec::new();
        for summary in &self.summaries {
            let mut column = counts(summary);
            column.order_by_key(|&(_, count)| Reverse(count));
            for (key, _) in column.iter().take(COMMONEST) {
                if !shown.contains(key) {
                    shown.push(key.clone());
                }
            }
            columns.push(column.into_iter().collect());
        }
        for key in &shown {
            let mut row = self.start_row(&format!("{kind} {key}"));
            for column in &columns {
                row.cells.push(column.get(key).unwrap_or(&0).to_string());
            }
            self.rows.push(row);
        }
    }

    fn aligned(&self) -> String {
        let mut widths = vec![0; self.summaries.len() + 1];
        for row in &self.rows {
            for (column, cell) in row.cells.iter().enumerate() {
                widths[column] = widths[column].max(cell.width());
            }
        }
        let mut lines = Vec::new();
        for row in &self.rows {
            let mut line = String::new();
            for (column, cell) in row.cells.iter().enumerate() {
                let padding = " ".repeat(widths[column] - cell.width());
                if column == 0 {
                    line += &format!("{cell}{padding}");
                } else {
                    line += &format!("  {padding}{cell}");
                }
            }
            lines.push(line);
        }
        lines.join("\n")
    }
}
