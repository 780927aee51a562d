//! What is said of the findings: to the model once, and then to the caller.

use super::{EmptyField, ListFindings, Mixed, Unclaimed};
use crate::base::outcome::{Cause, Code, Doubt, Issue, Reason, Span};
use crate::base::path::push_key;
use crate::base::table::HashSet;
use crate::base::text::{clip, counted, one_line, quoted};
use crate::read::answer::Node;
use crate::read::decode::MAX_LISTED;

/// How many records an issue quotes, and how much of each.
const MAX_QUOTED: usize = 3;
const QUOTED_CHARS: usize = 70;

/// The records that a model has been asked about.
#[derive(Default)]
pub(crate) struct RowQueries {
    unclaimed: HashSet<(String, usize)>,
    mixed: HashSet<(String, usize)>,
    empty_fields: HashSet<((String, usize), String)>,
}

#[derive(Default)]
pub(crate) struct RowObjections {
    /// Of lists that must be complete.
    pub(crate) faults: Vec<Issue>,
    pub(crate) queries: Vec<Issue>,
    /// What stands if the answer passes as it is.
    pub(crate) doubts: Vec<Doubt>,
    /// The list to ask about first, with only the records to ask about.
    pub(crate) to_ask: Option<ListFindings>,
}

fn key(span: &Span) -> (String, usize) {
    (span.source.clone(), span.range.start)
}

impl RowQueries {
    /// Judges the `lists` of `root`. A question shows about `max_bytes` of records at most.
    pub(crate) fn raise(
        &mut self,
        lists: Vec<ListFindings>,
        root: &Node,
        max_bytes: usize,
    ) -> RowObjections {
        let mut objections = RowObjections::default();
        for list in &lists {
            for mixed in &list.mixed {
                for stray in &mixed.strays {
                    objections.doubts.push(mixed.doubt(stray, root));
                }
                if list.must_be_complete {
                    objections.faults.push(mixed.issue(Code::Incomplete, root));
                } else if self.mixed.insert(key(&mixed.record)) {
                    objections.queries.push(mixed.issue(Code::Query, root));
                }
            }
            for empty in &list.empty_fields {
                objections.doubts.push(empty.doubt(root));
                if self.empty_fields.insert((key(&empty.record), empty.field.clone())) {
                    objections.queries.push(empty.issue(root));
                }
            }
            for records in by_list(&list.unclaimed) {
                objections.doubts.push(doubt(records, root));
            }
        }
        objections.faults.truncate(MAX_LISTED);
        objections.queries.truncate(MAX_LISTED);
        // Until a mixed item is mended, it is not known which record it stands for.
        if !objections.faults.is_empty() || !objections.queries.is_empty() {
            return objections;
        }
        let has_fault = |list: &ListFindings| list.must_be_complete && !list.unclaimed.is_empty();
        let asks_about_faults = lists.iter().any(has_fault);
        for mut list in lists.into_iter().filter(|list| has_fault(list) == asks_about_faults) {
            let mut bytes = 0;
            list.unclaimed.retain(|one| {
                let is_new = one.record.is_in_prompt() && !self.unclaimed.contains(&key(&one.span));
                let is_asked = (asks_about_faults || is_new) && bytes < max_bytes;
                bytes += if is_asked { one.span.range.len() } else { 0 };
                is_asked
            });
            if list.unclaimed.is_empty() {
                continue;
            }
            for one in &list.unclaimed {
                self.unclaimed.insert(key(&one.span));
            }
            for records in by_list(&list.unclaimed) {
                if asks_about_faults {
                    objections.faults.push(issue(Code::Incomplete, records, root));
                } else {
                    objections.queries.push(issue(Code::Query, records, root));
                }
            }
            objections.to_ask = Some(list);
            break;
        }
        objections
    }

    /// Lets `records` be asked about again, since the model did not come to them.
    pub(crate) fn forget(&mut self, records: &[Unclaimed]) {
        for record in records {
            self.unclaimed.remove(&key(&record.span));
        }
    }
}

fn by_list(records: &[Unclaimed]) -> impl Iterator<Item = &[Unclaimed]> {
    records.chunk_by(|a, b| a.list == b.list)
}

fn doubt(records: &[Unclaimed], root: &Node) -> Doubt {
    let rows = counted(records.len(), "row");
    let line = records[0].span.line;
    let message = format!("it has no item for {rows} of the source, from line {line}");
    let spans = records.iter().map(|one| one.span.clone()).collect();
    Doubt::new(root.spell(&records[0].list), Reason::RowsLeftOut, message).with_spans(spans)
}

fn issue(code: Code, records: &[Unclaimed], root: &Node) -> Issue {
    let mut found = format!("none for {}", counted(records.len(), "row"));
    let mut quotes = Vec::new();
    for Unclaimed { record, .. } in records {
        if quotes.len() < MAX_QUOTED && record.is_in_prompt() {
            quotes.push(quoted(&clip(&one_line(record.text().trim()), QUOTED_CHARS)));
        }
    }
    if !quotes.is_empty() {
        let lead = if quotes.len() < records.len() { ", beginning with" } else { ":" };
        found += &format!("{lead} {}", quotes.join(", "));
    }
    let way_out = (code == Code::Query).then(|| "add those that belong in the list".to_owned());
    Issue::mismatch(code, "an item for each row of the source", found)
        .hint(way_out)
        .caused_by(Cause::RowsLeftOut)
        .with_path(root.spell(&records[0].list))
}

impl Mixed {
    fn doubt(&self, stray: &[usize], root: &Node) -> Doubt {
        let message = "it stands in another row of the source than the rest of its item";
        let doubt = Doubt::new(root.spell(stray), Reason::MixedRows, message);
        doubt.with_spans(vec![self.record.clone()])
    }

    fn issue(&self, code: Code, root: &Node) -> Issue {
        let strays: Vec<String> = self.strays.iter().map(|one| root.at(one).shown()).collect();
        let found = format!("{} from another row than the rest", strays.join(" and "));
        Issue::mismatch(code, "values that all come from one row of the source", found)
            .caused_by(Cause::MixedRows)
            .with_path(root.spell(&self.item))
    }
}

impl EmptyField {
    fn path(&self, root: &Node) -> String {
        let mut path = root.spell(&self.item);
        push_key(&mut path, &self.field);
        path
    }

    fn doubt(&self, root: &Node) -> Doubt {
        let message = "it is empty, and its row of the source has a value in its column";
        Doubt::new(self.path(root), Reason::Queried, message).with_spans(vec![self.record.clone()])
    }

    fn issue(&self, root: &Node) -> Issue {
        Issue::mismatch(
            Code::Query,
            "the value that its row of the source has in that column",
            "none",
        )
        .hint(Some("keep null only if that cell does not state it".to_owned()))
        .caused_by(Cause::MixedRows)
        .with_path(self.path(root))
    }
}
