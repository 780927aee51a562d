//! A report as text, with a column for each label.

use super::Summary;
use crate::basics::text::{clip, one_line};
use crate::outcome::Layer;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use unicode_width::UnicodeWidthStr;

/// How many of the commonest paths, codes and repairs are shown.
const COMMONEST: usize = 3;

struct Table<'a> {
    summaries: Vec<&'a Summary>,
    rows: Vec<Vec<String>>,
}

pub(super) fn render(summaries: &BTreeMap<String, Summary>) -> String {
    if summaries.is_empty() {
        return "no runs".to_owned();
    }
    let heading = [""].into_iter().chain(summaries.keys().map(String::as_str)).map(one_line);
    let mut table =
        Table { summaries: summaries.values().collect(), rows: vec![heading.collect()] };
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
    table.row("calls", |summary| summary.calls);
    table.row("calls saved by local repair", |summary| summary.calls_saved);
    table.row("tokens per usable value", |summary| match summary.tokens_per_usable() {
        Some(tokens) if summary.usage.estimated => format!("{tokens:.0} (estimated)"),
        Some(tokens) => format!("{tokens:.0}"),
        None => "-".to_owned(),
    });
    for layer in [Layer::Syntax, Layer::Shape, Layer::Semantic] {
        let count = |summary: &Summary| summary.layers.get(&layer).copied().unwrap_or(0);
        table.row(&format!("rejected in {layer} layer"), count);
    }
    table.commonest("path", |summary| &summary.paths);
    table.commonest("code", |summary| &summary.codes);
    table.commonest("repair", |summary| &summary.repairs);
    table.commonest("failure", |summary| &summary.causes);
    table.aligned()
}

impl Table<'_> {
    fn row<C: Display>(&mut self, name: &str, cell: impl Fn(&Summary) -> C) {
        let cells = self.summaries.iter().map(|summary| cell(summary).to_string());
        self.rows.push([one_line(&clip(name, 60))].into_iter().chain(cells).collect());
    }

    fn share(&mut self, name: &str, count: impl Fn(&Summary) -> u64) {
        self.row(name, |summary| {
            let percent = 100.0 * count(summary) as f64 / summary.runs.max(1) as f64;
            format!("{} ({percent:.1}%)", count(summary))
        });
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
            keys.sort_by_key(|&(_, count)| Reverse(count));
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
        let width =
            |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..=self.summaries.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - cell.width());
                if column == 0 { format!("{cell}{padding}") } else { format!("  {padding}{cell}") }
            });
            cells.collect::<String>()
        };
        self.rows.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
