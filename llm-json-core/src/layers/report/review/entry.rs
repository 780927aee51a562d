//! One run as the review page's script reads it.

use super::missing::{missing, surest};
use crate::base::outcome::{Doubt, Other, Reason};
use crate::base::path::is_within;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::clip;
use crate::layers::report::doubt::{put, shown_at};
use crate::layers::report::passages::Passage;
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::read::answer::{Kind, Node};
use crate::source::{self, Sought, Span};
use serde_json::{Value, json};

const MAX_TASK_CHARS: usize = 300;
/// With no source, the task is the document.
const MAX_SOLE_TASK_CHARS: usize = 4000;
/// So much of each source is shown for a failed run, which a person must read for themselves.
const MAX_UNREAD_BYTES: usize = 64 << 10;
/// How many of the places where one value stands are marked, and how many values of a list.
const MAX_PLACES: usize = 5;
const MAX_VALUES: usize = 20;

/// How bad a doubt is: one for each reason, and one more for each other value after the first.
/// An opinion that could not be had says nothing against the value.
pub(super) fn weight(doubt: &Doubt) -> usize {
    let reasons = doubt.reasons().iter().filter(|&&reason| reason != Reason::NoOpinion);
    reasons.count() + doubt.others().len().saturating_sub(1)
}

/// A value that the page asks about.
struct Field<'a> {
    path: String,
    doubt: Option<&'a Doubt>,
    /// Each with the number of the other value that stands there, or 0 for the run's own.
    spans: Vec<(usize, Span)>,
    /// The surest place of each other value.
    places_of_others: Vec<Option<Span>>,
}

/// The run's answer, and its doubted fields or, if it `is_sampled`, all of them, as JSON. For a
/// failed run, `answer` is as much as was read.
pub(super) fn entry(record: &Record, answer: &Node, key: Fingerprint, is_sampled: bool) -> String {
    let mut doubts = Vec::new();
    for doubt in &record.doubts {
        doubts.push(doubt.clone().with_path(shown_at(answer, doubt.path())));
    }
    let doubts = Doubt::merged(doubts);
    // A doubted key that the answer lacks is shown with no value.
    let mut absent = HashSet::default();
    let mut shown = answer.clone();
    for doubt in &doubts {
        if answer.get(doubt.path()).is_none() {
            absent.insert(doubt.path());
            put(&mut shown, doubt.path(), Node::default());
        }
    }
    let mut fields = fields(record, &shown, &doubts, is_sampled);
    add_places_of_others(&mut fields, record);
    let passages = passages(&fields, record);
    let mut passages_json = Vec::new();
    for passage in &passages {
        passages_json.push(json!({"caption": passage.caption(), "text": passage.text()}));
    }
    let mut fields_json = Vec::new();
    for field in &fields {
        fields_json.push(field.to_json(record, &shown, &passages));
    }
    let task_chars = if record.sources.is_empty() { MAX_SOLE_TASK_CHARS } else { MAX_TASK_CHARS };
    script_json(&json!({
        "key": key,
        "document": document_of(record),
        "label": record.label,
        "id": record.id,
        "task": clip(&record.task, task_chars),
        "schema": record.schema,
        "is_sampled": is_sampled,
        "failure": if record.answer.is_none() { record.failure } else { None },
        "answer": tree(&shown, &mut String::new(), &absent),
        "passages": passages_json,
        "fields": fields_json,
    }))
}

/// Names the document, whichever schema, prompt or model it is read with. It is short, since a
/// browser stores little.
fn document_of(record: &Record) -> String {
    let mut hasher = Hasher::default();
    hasher.add_some("id", record.id.as_ref());
    for source in &record.sources {
        hasher.add("source", source.text());
    }
    for attachment in &record.attachments {
        hasher.add_some("attachment", attachment.size());
    }
    if record.sources.is_empty() && record.attachments.is_empty() {
        hasher.add("task", &record.task);
    }
    hasher.finish().to_string()[..16].to_owned()
}

/// `</script>` and `<!--` in a value must not end the element that holds it.
pub(super) fn script_json(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

/// Each value with its path, and each scalar as JSON text, so that the script rounds no number.
fn tree(node: &Node, path: &mut String, absent: &HashSet<&str>) -> Value {
    let mut described = json!({"path": path});
    if absent.contains(path.as_str()) {
        described["is_absent"] = true.into();
    }
    if !node.is_container() {
        described["json"] = node.to_json().into();
        return described;
    }
    let length = path.len();
    let mut children = Vec::new();
    for (index, child) in node.children.iter().enumerate() {
        node.push_step(path, index);
        let mut inner = tree(child, path, absent);
        path.truncate(length);
        if node.kind == Kind::Object {
            inner["key"] = json!(child.key);
        }
        children.push(inner);
    }
    described[if node.is_list() { "items" } else { "members" }] = Value::Array(children);
    described
}

fn fields<'a>(
    record: &Record,
    answer: &Node,
    doubts: &'a [Doubt],
    is_sampled: bool,
) -> Vec<Field<'a>> {
    let mut paths = Vec::new();
    if is_sampled {
        answer.for_each_leaf(&mut |path, _| paths.push(path.to_owned()));
    }
    let mut doubt_at = HashMap::default();
    for (index, doubt) in doubts.iter().enumerate() {
        paths.push(doubt.path().to_owned());
        doubt_at.insert(doubt.path(), index);
    }
    // Only the whole answer can show that something is missing.
    paths.push(String::new());

    let mut seen = HashSet::default();
    let mut fields = Vec::new();
    for path in paths {
        if !seen.insert(path.clone()) {
            continue;
        }
        let doubt = doubt_at.get(path.as_str()).map(|&index| &doubts[index]);
        let mut field = Field { path, doubt, spans: Vec::new(), places_of_others: Vec::new() };
        // Among the values that were read, what is missing would not stand out.
        let mut asks_what_is_missing = field.path.is_empty() && answer.is_container();
        if let Some(doubt) = doubt {
            field.add_spans(0, doubt.spans(), MAX_VALUES * MAX_PLACES);
            asks_what_is_missing = doubt.reasons().contains(&Reason::RowsLeftOut);
        }
        if !asks_what_is_missing {
            for spans in places_within(&field.path, record) {
                field.add_spans(0, spans, MAX_PLACES);
            }
            field.spans.truncate(MAX_VALUES * MAX_PLACES);
        }
        fields.push(field);
    }
    fields
}

/// Where the value at `path` stands, or each of the first values in it.
fn places_within<'a>(path: &str, record: &'a Record) -> Vec<&'a [Span]> {
    let mut places = Vec::new();
    for (own, evidence) in record.evidence.range(path.to_owned()..) {
        if !own.starts_with(path) || places.len() == MAX_VALUES {
            break;
        }
        if is_within(own, path) {
            places.push(evidence.spans());
        }
    }
    places
}

fn add_places_of_others(fields: &mut [Field<'_>], record: &Record) {
    let mut sought = Vec::new();
    // For each other value, its field, its number there, and its scalars among those sought.
    let mut others = Vec::new();
    for (field_index, field) in fields.iter().enumerate() {
        for (index, other) in field.others().iter().enumerate() {
            let start = sought.len();
            add_scalars(&other.value, &mut sought);
            sought.truncate(start + MAX_VALUES);
            others.push((field_index, index + 1, start..sought.len()));
        }
    }
    let can_seek = !sought.is_empty() && record.sources.iter().all(|source| source.check().is_ok());
    let found = if can_seek { source::find_all(&record.sources, &sought) } else { Vec::new() };
    for (field_index, number, scalars) in others {
        let field = &mut fields[field_index];
        let mut places = Vec::new();
        for evidence in found.get(scalars).unwrap_or_default() {
            field.add_spans(number, evidence.spans(), MAX_PLACES);
            places.push(evidence.spans());
        }
        field.places_of_others.push(surest(&places).cloned());
    }
}

fn add_scalars(value: &Value, scalars: &mut Vec<Sought>) {
    match value {
        Value::String(text) => scalars.push(Sought::text(text)),
        Value::Number(number) => {
            if let Some(number) = Sought::number(&number.to_string()) {
                scalars.push(number);
            }
        }
        Value::Array(items) => {
            for item in items {
                add_scalars(item, scalars);
            }
        }
        Value::Object(members) => {
            for member in members.values() {
                add_scalars(member, scalars);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// A value that stands nowhere is most likely to be settled near the run's other values, or else at
/// the start of the source.
fn passages<'a>(fields: &[Field<'_>], record: &'a Record) -> Vec<Passage<'a>> {
    if record.answer.is_none() {
        return Passage::starts(&record.sources, MAX_UNREAD_BYTES);
    }
    let mut spans = Vec::new();
    for field in fields {
        for (_, span) in &field.spans {
            spans.push(span);
        }
    }
    if fields.iter().any(|field| field.spans.is_empty()) {
        let most = spans.len() + MAX_VALUES;
        for evidence in record.evidence.values() {
            if spans.len() == most {
                break;
            }
            if let Some(first) = evidence.spans().first() {
                spans.push(first);
            }
        }
    }
    let passages = Passage::around(&record.sources, &spans);
    if passages.is_empty() { Passage::heads(&record.sources) } else { passages }
}

/// Where `span` lies in the first passage that has it.
fn mark(span: &Span, other: usize, passages: &[Passage<'_>]) -> Option<Value> {
    for (index, passage) in passages.iter().enumerate() {
        if let Some(place) = passage.place_of(span) {
            // The script counts in UTF-16.
            let from = passage.text()[..place.start].encode_utf16().count();
            let to = passage.text()[..place.end].encode_utf16().count();
            return Some(json!({"passage": index, "from": from, "to": to, "other": other}));
        }
    }
    None
}

impl Field<'_> {
    fn others(&self) -> &[Other] {
        self.doubt.map_or(&[], Doubt::others)
    }

    fn add_spans(&mut self, other: usize, spans: &[Span], at_most: usize) {
        for span in spans.iter().take(at_most) {
            self.spans.push((other, span.clone()));
        }
    }

    fn to_json(&self, record: &Record, answer: &Node, passages: &[Passage<'_>]) -> Value {
        let mut marks = Vec::new();
        for (other, span) in &self.spans {
            if let Some(mark) = mark(span, *other, passages) {
                marks.push(mark);
            }
        }
        json!({"path": self.path, "doubt": self.doubt_json(record, answer), "marks": marks})
    }

    fn doubt_json(&self, record: &Record, answer: &Node) -> Value {
        let Some(doubt) = self.doubt else { return Value::Null };
        let mut others = Vec::new();
        for Other { from, value, is_item } in doubt.others() {
            others.push(json!({"from": from, "json": value.to_string(), "is_item": is_item}));
        }
        let missing = match answer.get(&self.path) {
            Some(list) => missing(doubt, &self.places_of_others, list, record),
            None => Vec::new(),
        };
        json!({
            "reasons": doubt.reasons(),
            "message": doubt.to_string(),
            "weight": weight(doubt),
            "probability": record.probabilities.get(&self.path),
            "others": others,
            "missing": missing,
        })
    }
}
