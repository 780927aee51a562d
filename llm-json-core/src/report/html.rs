//! A report as one HTML page. All text of others goes through [`Text`], and the page forbids
//! scripts and requests besides.

use super::samples::Samples;
use super::summary::Summary;
use super::table;
use crate::basics::text::{clip, counted, floor_boundary, is_disruptive};
use crate::extract::{Attempt, Record};
use crate::outcome::Issue;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

const HEAD: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>Extraction report</title>\n<style>\n",
    include_str!("page.css"),
    "</style>\n<h1>Extraction report</h1>\n",
);

const MAX_TASK_CHARS: usize = 2000;
const MAX_ISSUES: usize = 20;

/// Text that stays text.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ if is_disruptive(c) && !matches!(c, '\n' | '\r' | '\t') => {
                write!(f, "{}", c.escape_default())
            }
            _ => f.write_char(c),
        })
    }
}

pub(super) fn page(
    summaries: &BTreeMap<String, Summary>,
    samples: &BTreeMap<String, Samples>,
) -> String {
    let mut page = HEAD.to_owned();
    // Writing to a string cannot fail.
    let _ = write_body(&mut page, summaries, samples);
    page
}

fn write_body(
    page: &mut String,
    summaries: &BTreeMap<String, Summary>,
    samples: &BTreeMap<String, Samples>,
) -> fmt::Result {
    if summaries.is_empty() {
        return writeln!(page, "<p>No runs.</p>");
    }
    write_table(page, summaries)?;
    for (label, Samples(records)) in samples {
        writeln!(page, "<h2>Sample runs of {}</h2>", Text(label))?;
        records
            .iter()
            .enumerate()
            .try_for_each(|(index, record)| write_run(page, record, index < 2))?;
    }
    Ok(())
}

fn write_table(page: &mut String, summaries: &BTreeMap<String, Summary>) -> fmt::Result {
    let mut section = "";
    writeln!(page, "<table>")?;
    for row in table::table(summaries).rows {
        if std::mem::replace(&mut section, row.section) != row.section {
            writeln!(
                page,
                r#"<tr><th class="section" colspan="{}">{}</th></tr>"#,
                row.cells.len(),
                row.section
            )?;
        }
        write!(page, "<tr>")?;
        for (column, cell) in row.cells.iter().enumerate() {
            let tag = if row.section.is_empty() { "th" } else { "td" };
            write!(page, "<{tag}>{}", Text(cell))?;
            if let Some(Some((from, to))) =
                column.checked_sub(1).and_then(|label| row.bars.get(label))
            {
                let (left, width) = (100.0 * from, 100.0 * (to - from));
                write!(
                    page,
                    r#"<div class="bar"><div style="margin-left:{left:.1}%;width:{width:.1}%"></div></div>"#
                )?;
            }
            write!(page, "</{tag}>")?;
        }
        writeln!(page, "</tr>")?;
    }
    writeln!(page, "</table>")
}

fn write_run(page: &mut String, record: &Record, is_open: bool) -> fmt::Result {
    let wrong: Vec<&str> = record
        .grades
        .iter()
        .filter(|(_, is_right)| !**is_right)
        .map(|(path, _)| path.as_str())
        .collect();
    let (class, ending) = match (record.failure, record.status) {
        (Some(cause), _) => ("bad", cause.as_str()),
        _ if !wrong.is_empty() => ("bad", "wrong"),
        (None, status) => ("good", status.map_or("", |status| status.as_str())),
    };
    let (name, open) =
        (record.id.as_deref().unwrap_or(&record.task), if is_open { " open" } else { "" });
    let (name, attempts) = (clip(name, 80), counted(record.attempts.len(), "attempt"));
    writeln!(
        page,
        r#"<details{open}><summary><b class="{class}">{ending}</b> {} <small>{attempts}</small></summary>"#,
        Text(&name)
    )?;
    writeln!(page, "<h3>Task</h3><pre>{}</pre>", Text(&clip(&record.task, MAX_TASK_CHARS)))?;
    (1..)
        .zip(&record.attempts)
        .try_for_each(|(number, attempt)| write_attempt(page, number, attempt))?;
    if let ([_, fields @ ..], Some(_)) = (&wrong[..], &record.answer) {
        writeln!(
            page,
            r#"<p class="bad">Not the expected value. {}</p>"#,
            Text(&fields.join(", "))
        )?;
    }
    writeln!(page, "</details>")
}

fn write_attempt(page: &mut String, number: usize, attempt: &Attempt) -> fmt::Result {
    let model = attempt.reply.model.as_deref().or(attempt.model.as_deref()).unwrap_or_default();
    let (outcome, tokens) = (attempt.outcome, attempt.usage.total());
    writeln!(
        page,
        "<h3>Attempt {number}: {outcome} <small>{} {tokens} tokens</small></h3>",
        Text(model)
    )?;
    if attempt.merged.is_some() {
        writeln!(
            page,
            "<pre>{}</pre><small>Merged into the earlier answer:</small>",
            Text(&attempt.reply.text)
        )?;
    }
    let issues = &attempt.issues[..attempt.issues.len().min(MAX_ISSUES)];
    write_marked(page, attempt.text_read(), issues)?;
    for call in &attempt.reply.tool_calls {
        writeln!(page, "<pre>{} {}</pre>", Text(&call.name), Text(&call.arguments))?;
    }
    writeln!(page, "<ul>")?;
    let faults =
        issues.iter().map(ToString::to_string).chain(attempt.error.iter().map(ToString::to_string));
    faults
        .into_iter()
        .try_for_each(|fault| writeln!(page, r#"<li class="bad">{}</li>"#, Text(&fault)))?;
    attempt.warnings.iter().try_for_each(|warning| {
        writeln!(page, "<li>warning: {}</li>", Text(&warning.to_string()))
    })?;
    attempt.repairs.iter().take(MAX_ISSUES).try_for_each(|repair| {
        writeln!(page, "<li>repaired: {}</li>", Text(&repair.to_string()))
    })?;
    writeln!(page, "</ul>")
}

/// Writes `reply` with the place of each issue marked. A span from a log may point anywhere.
fn write_marked(page: &mut String, reply: &str, issues: &[Issue]) -> fmt::Result {
    if reply.is_empty() {
        return Ok(());
    }
    let spans: Vec<_> = issues.iter().filter_map(|issue| Some((issue.span()?, issue))).collect();
    let edges = spans.iter().flat_map(|(span, _)| [span.start, span.end]).chain([0, reply.len()]);
    let mut edges: Vec<usize> = edges.map(|edge| floor_boundary(reply, edge)).collect();
    edges.sort_unstable();
    edges.dedup();
    write!(page, "<pre>")?;
    for (index, &from) in edges.iter().enumerate() {
        // Where something is missing, an empty mark shows the place.
        if spans.iter().any(|(span, _)| span.is_empty() && span.start == from) {
            write!(page, "<mark></mark>")?;
        }
        let piece = Text(&reply[from..edges.get(index + 1).copied().unwrap_or(from)]);
        match spans
            .iter()
            .filter(|(span, _)| span.contains(&from))
            .min_by_key(|(span, _)| span.len())
        {
            Some((_, issue)) => {
                write!(page, r#"<mark title="{}">{piece}</mark>"#, Text(issue.message()))?
            }
            None => write!(page, "{piece}")?,
        }
    }
    writeln!(page, "</pre>")
}
