//! A report's rows, with a column for each label, and the same as text.

use super::summary::Summary;
use crate::base::order::Order;
use crate::base::outcome::Layer;
use crate::base::text::{clip, one_line};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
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
    let cells =
        [""].into_iter().chain(summaries.keys().map(String::as_str)).map(one_line).collect();
    let heading = Row { section: "", cells, bars: Vec::new() };
    let mut table = Table {
        summaries: summaries.values().collect(),
        rows: vec![heading],
        section: "Accuracy, with 95% intervals",
    };
    table.accuracy();
    table.section = "How runs ended";
    table.row("runs", |summary| summary.runs);
    table.share("usable at once", |summary| summary.clean);
    table.share("after local repair", |summary| summary.repaired);
    for index in 0..summaries.values().map(|summary| summary.retried.len()).max().unwrap_or(0) {
        let count = |summary: &Summary| summary.retried.get(index).copied().unwrap_or(0);
        table.share(&format!("after retry {}", index + 1), count);
    }
    if summaries.values().any(|summary| summary.salvaged > 0) {
        table.share("salvaged", |summary| summary.salvaged);
    }
    table.share("by fallback", |summary| summary.fallback);
    table.share("not at all", |summary| summary.failed);
    if summaries.values().any(|summary| summary.doubted > 0) {
        table.section = "Doubts";
        table.share("runs in doubt", |summary| summary.doubted);
        table.commonest("doubt", |summary| &summary.doubts);
        table.commonest("doubt in", |summary| &summary.doubted_paths);
    }
    table.section = "Cost";
    table.row("calls", |summary| summary.calls);
    if summaries.values().any(|summary| summary.cached > 0) {
        table.row("calls saved by the cache", |summary| summary.cached);
    }
    table.row("calls saved by local repair", |summary| summary.calls_saved);
    table.row("tokens per usable value", |summary| match summary.tokens_per_usable() {
        Some(tokens) if summary.usage.estimated => format!("{tokens:.0} (estimated)"),
        Some(tokens) => format!("{tokens:.0}"),
        None => "-".to_owned(),
    });
    if summaries.values().any(|summary| summary.cached_share().is_some_and(|share| share > 0.0)) {
        table.row("input read from the provider's cache", |summary| {
            summary.cached_share().map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
        });
    }
    if summaries.values().any(|summary| summary.unread_cache_writes() > 0) {
        table.row("cache writes paid for and never read", Summary::unread_cache_writes);
    }
    if summaries.values().any(|summary| summary.cost.is_some()) {
        let money =
            |amount: Option<f64>| amount.map_or("-".to_owned(), |amount| format!("{amount:.6}"));
        table.row("cost", |summary| money(summary.cost.map(f64::from)));
        table.row("cost per usable value", |summary| money(summary.cost_per_usable()));
    }
    table.section = "Rejected replies, by layer";
    for layer in [Layer::Syntax, Layer::Shape, Layer::Semantic] {
        let count = |summary: &Summary| summary.layers.get(&layer).copied().unwrap_or(0);
        table.row(&format!("rejected in {layer} layer"), count);
    }
    table.section = "The commonest faults and repairs";
    table.commonest("path", |summary| &summary.paths);
    table.commonest("code", |summary| &summary.codes);
    table.commonest("repair", |summary| &summary.repairs);
    table.commonest("failure", |summary| &summary.causes);
    table
}

impl Table<'_> {
    fn row<C: Display>(&mut self, name: &str, cell: impl Fn(&Summary) -> C) {
        let cells = self.summaries.iter().map(|summary| cell(summary).to_string());
        let cells = [one_line(&clip(name, 60))].into_iter().chain(cells).collect();
        self.rows.push(Row { section: self.section, cells, bars: Vec::new() });
    }

    fn add_bars(&mut self, bar: impl Fn(&Summary) -> Option<(f64, f64)>) {
        let bars = self.summaries.iter().map(|summary| bar(summary));
        if let Some(row) = self.rows.last_mut() {
            row.bars.extend(bars);
        }
    }

    fn accuracy(&mut self) {
        if self.summaries.iter().all(|summary| summary.accuracy.graded == 0) {
            return;
        }
        self.row("right", |summary| summary.accuracy);
        self.add_bars(|summary| summary.accuracy.interval());
        let mut fields: Vec<_> =
            self.summaries.iter().flat_map(|summary| &summary.field_accuracy).collect();
        fields.order_by(|a, b| a.1.rate().unwrap_or(1.0).total_cmp(&b.1.rate().unwrap_or(1.0)));
        let mut shown = HashSet::new();
        fields.retain(|(path, _)| shown.insert(*path));
        for (path, _) in fields.into_iter().take(WORST_FIELDS) {
            let accuracy =
                |summary: &Summary| summary.field_accuracy.get(path).copied().unwrap_or_default();
            self.row(&format!("right in {path}"), accuracy);
            self.add_bars(|summary| accuracy(summary).interval());
        }
    }

    fn share(&mut self, name: &str, count: impl Fn(&Summary) -> u64) {
        self.row(name, |summary| {
            let percent = 100.0 * count(summary) as f64 / summary.runs.max(1) as f64;
            format!("{} ({percent:.1}%)", count(summary))
        });
        self.add_bars(|summary| Some((0.0, count(summary) as f64 / summary.runs.max(1) as f64)));
    }

    /// A row for each key that is among the commonest of any label.
    fn commonest<K: Ord + Display>(
        &mut self,
        kind: &str,
        counts: fn(&Summary) -> &BTreeMap<K, u64>,
    ) {
        let mut shown: Vec<&K> = Vec::new();
        for summary in self.summaries.clone() {
            let mut keys: Vec<(&K, &u64)> = counts(summary).iter().collect();
            keys.order_by_key(|&(_, count)| Reverse(count));
            for (key, _) in keys.into_iter().take(COMMONEST) {
                if !shown.contains(&key) {
                    shown.push(key);
                    self.row(&format!("{kind} {key}"), |summary| {
                        counts(summary).get(key).copied().unwrap_or(0)
                    });
                }
            }
        }
    }

    fn aligned(&self) -> String {
        let width = |column: usize| {
            self.rows.iter().map(|row| row.cells[column].width()).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..=self.summaries.len()).map(width).collect();
        let line = |row: &Row| {
            let cells = row.cells.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - cell.width());
                if column == 0 { format!("{cell}{padding}") } else { format!("  {padding}{cell}") }
            });
            cells.collect::<String>()
        };
        self.rows.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
