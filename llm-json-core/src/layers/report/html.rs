//! A report as one HTML page. All text of others goes through [`Text`], and the page forbids
//! requests besides, and any script but that of the review.

use super::markup::{Text, write_marked};
use super::passages::Passage;
use super::review::{Queue, Section};
use super::samples::Samples;
use super::summary::Summary;
use super::table;
use crate::base::table::HashMap;
use crate::base::text::{clip, counted};
use crate::model::record::{Attempt, Record};
use std::collections::BTreeMap;
use std::fmt::{self, Write};

const HEAD: &str = concat!(
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>Extraction report</title>\n<style>\n",
    include_str!("page.css"),
    "</style>\n",
);

const MAX_TASK_CHARS: usize = 2000;
const MAX_ISSUES: usize = 20;
/// How many of a run's values are marked in its sources, and in how many places each.
const MAX_VALUES: usize = 200;
const MAX_PLACES: usize = 5;

pub(super) fn page(
    summaries: &BTreeMap<String, Summary>,
    comparisons: &[String],
    samples: &HashMap<String, Samples>,
    queue: &Queue,
) -> String {
    let Section { policy, html } = queue.section().unwrap_or_default();
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'{policy}\">\n{HEAD}{html}"
    );
    // The figures are a programmer's, so they are folded away under a review.
    let (start, end) = if html.is_empty() {
        ("<h1>Extraction report</h1>\n", "")
    } else {
        ("<details id=\"report\"><summary>Technical report</summary>\n", "</details>\n")
    };
    page.push_str(start);
    // Writing to a string cannot fail.
    let _ = write_body(&mut page, summaries, comparisons, samples);
    page.push_str(end);
    page
}

fn write_body(
    page: &mut String,
    summaries: &BTreeMap<String, Summary>,
    comparisons: &[String],
    samples: &HashMap<String, Samples>,
) -> fmt::Result {
    if summaries.is_empty() {
        return writeln!(page, "<p>No runs.</p>");
    }
    write_table(page, summaries)?;
    for sentence in comparisons {
        writeln!(page, "<p>{}</p>", Text(sentence))?;
    }
    for label in summaries.keys() {
        let Some(Samples(records)) = samples.get(label) else { continue };
        writeln!(page, "<h2>Sample runs of {}</h2>", Text(label))?;
        for (index, record) in records.iter().enumerate() {
            write_run(page, record, index < 2)?;
        }
    }
    Ok(())
}

fn write_table(page: &mut String, summaries: &BTreeMap<String, Summary>) -> fmt::Result {
    let mut section = "";
    writeln!(page, "<table>")?;
    for row in &table::table(summaries).rows {
        if row.section != section {
            section = row.section;
            let columns = row.cells.len();
            writeln!(page, r#"<tr><th class="section" colspan="{columns}">{section}</th></tr>"#)?;
        }
        write!(page, "<tr>")?;
        for (column, cell) in row.cells.iter().enumerate() {
            let tag = if row.section.is_empty() { "th" } else { "td" };
            write!(page, "<{tag}>{}", Text(cell))?;
            if column > 0
                && let Some(Some((from, to))) = row.bars.get(column - 1)
            {
                let left = 100.0 * from;
                let width = 100.0 * (to - from);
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
    let mut wrong = Vec::new();
    for (path, is_right) in &record.grades {
        if !is_right {
            wrong.push(path.as_str());
        }
    }
    let (class, ending) = match (record.failure, record.status) {
        (Some(cause), _) => ("bad", cause.as_str()),
        _ if !wrong.is_empty() => ("bad", "wrong"),
        _ if !record.doubts.is_empty() => ("bad", "in doubt"),
        (None, status) => ("good", status.map_or("", |status| status.as_str())),
    };
    let open = if is_open { " open" } else { "" };
    let name = clip(record.id.as_deref().unwrap_or(&record.task), 80);
    let attempts = counted(record.attempts.len(), "attempt");
    writeln!(
        page,
        r#"<details{open}><summary><b class="{class}">{ending}</b> {} <small>{attempts}</small></summary>"#,
        Text(&name)
    )?;
    writeln!(page, "<h3>Task</h3><pre>{}</pre>", Text(&clip(&record.task, MAX_TASK_CHARS)))?;
    for (index, attempt) in record.attempts.iter().enumerate() {
        write_attempt(page, index + 1, attempt)?;
    }
    if let Some(absence) = &record.absence {
        writeln!(page, r#"<p class="bad">Absent: {}</p>"#, Text(&absence.to_string()))?;
    }
    write_evidence(page, record)?;
    if !wrong.is_empty() && record.answer.is_some() {
        // The first is the empty path, for the whole answer.
        let fields = wrong[1..].join(", ");
        writeln!(page, r#"<p class="bad">Not the expected value. {}</p>"#, Text(&fields))?;
    }
    writeln!(page, "</details>")
}

fn write_attempt(page: &mut String, number: usize, attempt: &Attempt) -> fmt::Result {
    let model = attempt.reply.model.as_deref().or(attempt.model.as_deref()).unwrap_or_default();
    let mut purpose = String::new();
    for (kind, index) in [("opinion", attempt.opinion), ("piece", attempt.piece)] {
        if let Some(index) = index {
            write!(purpose, ", for {kind} {}", index.saturating_add(1))?;
        }
    }
    let tokens = attempt.usage.total();
    let cost = if attempt.cached { "cached".to_owned() } else { format!("{tokens} tokens") };
    write!(page, "<h3>Attempt {number}{purpose}: {}", attempt.outcome)?;
    writeln!(page, " <small>{} {cost}</small></h3>", Text(model))?;
    if attempt.merged.is_some() {
        let reply = Text(&attempt.reply.text);
        writeln!(page, "<pre>{reply}</pre><small>Merged into the earlier answer:</small>")?;
    }
    let issues = &attempt.issues[..attempt.issues.len().min(MAX_ISSUES)];
    let mut marks = Vec::new();
    for issue in issues {
        if let Some(span) = issue.span() {
            marks.push((span, issue.message()));
        }
    }
    write_marked(page, attempt.text_read(), "fault", &marks)?;
    for call in &attempt.reply.tool_calls {
        writeln!(page, "<pre>{} {}</pre>", Text(&call.name), Text(&call.arguments))?;
    }
    writeln!(page, "<ul>")?;
    for issue in issues {
        writeln!(page, r#"<li class="bad">{}</li>"#, Text(&issue.to_string()))?;
    }
    if let Some(error) = &attempt.error {
        writeln!(page, r#"<li class="bad">{}</li>"#, Text(&error.to_string()))?;
    }
    for warning in &attempt.warnings {
        writeln!(page, "<li>warning: {}</li>", Text(&warning.to_string()))?;
    }
    for repair in attempt.repairs.iter().take(MAX_ISSUES) {
        writeln!(page, "<li>repaired: {}</li>", Text(&repair.to_string()))?;
    }
    writeln!(page, "</ul>")
}

/// Each value in its passage, and the doubts.
fn write_evidence(page: &mut String, record: &Record) -> fmt::Result {
    let mut spans = Vec::new();
    let mut marks = Vec::new();
    for (path, evidence) in record.evidence.iter().take(MAX_VALUES) {
        for span in evidence.spans().iter().take(MAX_PLACES) {
            spans.push(span);
            marks.push((span, path.as_str()));
        }
    }
    for passage in &Passage::around(&record.sources, &spans) {
        writeln!(page, "<h3>Evidence <small>{}</small></h3>", Text(&passage.caption()))?;
        let mut own = Vec::new();
        for &(span, path) in &marks {
            if let Some(place) = passage.place_of(span) {
                own.push((place, path));
            }
        }
        write_marked(page, passage.text(), "own", &own)?;
    }
    for doubt in record.doubts.iter().take(MAX_ISSUES) {
        let path = Text(doubt.path());
        let why = doubt.to_string();
        writeln!(page, r#"<p class="bad">In doubt <code>{path}</code>: {}</p>"#, Text(&why))?;
    }
    Ok(())
}
