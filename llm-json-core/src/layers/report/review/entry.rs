//! One run as the review page's script reads it.

use super::missing::{missing, surest};
use crate::base::outcome::{Doubt, Other, Reason};
use crate::base::path::is_within;
use crate::base::text::clip;
use crate::layers::report::doubt::{put, shown_at};
use crate::layers::report::passages::Passage;
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::read::answer::{Kind, Node};
use crate::source::{self, Sought, Span};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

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
    let shown = |doubt: &Doubt| doubt.clone().with_path(shown_at(answer, doubt.path()));
    let doubts = Doubt::merged(record.doubts.iter().map(shown).collect());
    let mut answer = answer.clone();
    // A doubted key that the answer lacks is shown with no value.
    let absent: HashSet<&str> =
        doubts.iter().map(Doubt::path).filter(|path| answer.get(path).is_none()).collect();
    for doubt in doubts.iter().filter(|doubt| absent.contains(doubt.path())) {
        put(&mut answer, doubt.path(), Node::default());
    }
    let mut fields = fields(record, &answer, &doubts, is_sampled);
    add_places_of_others(&mut fields, record);
    let passages = passages(&fields, record);
    let passage =
        |passage: &Passage<'_>| json!({"caption": passage.caption(), "text": passage.text()});
    let field = |field: &Field<'_>| field.to_json(record, &answer, &passages);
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
        "answer": tree(&answer, &mut String::new(), &absent),
        "passages": passages.iter().map(passage).collect::<Value>(),
        "fields": fields.iter().map(field).collect::<Value>(),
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
    described[if node.is_list() { "items" } else { "members" }] = children.into();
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
    paths.extend(doubts.iter().map(|doubt| doubt.path().to_owned()));
    // Only the whole answer can show that something is missing.
    paths.push(String::new());
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));

    let doubts: HashMap<&str, &Doubt> = doubts.iter().map(|doubt| (doubt.path(), doubt)).collect();
    let field = |path: String| {
        let doubt = doubts.get(&*path).copied();
        let mut spans: Vec<&Span> = doubt.into_iter().flat_map(Doubt::spans).collect();
        // Among the values that were read, what is missing would not stand out.
        let asks_what_is_missing = match doubt {
            Some(doubt) => doubt.reasons().contains(&Reason::RowsLeftOut),
            None => path.is_empty() && answer.is_container(),
        };
        if !asks_what_is_missing {
            spans.extend(places_within(&path, record));
        }
        let spans = spans.into_iter().take(MAX_VALUES * MAX_PLACES);
        let spans = spans.map(|span| (0, span.clone())).collect();
        Field { doubt, spans, path, places_of_others: Vec::new() }
    };
    paths.into_iter().map(field).collect()
}

/// Where the value at `path` stands, or the first values in it.
fn places_within<'a>(path: &'a str, record: &'a Record) -> impl Iterator<Item = &'a Span> {
    let found = record.evidence.range(path.to_owned()..);
    let near = found.take_while(move |(own, _)| own.starts_with(path));
    let within = near.filter(move |(own, _)| is_within(own, path));
    within.take(MAX_VALUES).flat_map(|(_, evidence)| evidence.spans().iter().take(MAX_PLACES))
}

fn add_places_of_others(fields: &mut [Field<'_>], record: &Record) {
    let mut counts = Vec::new();
    let mut sought = Vec::new();
    for other in fields.iter().flat_map(Field::others) {
        let mut scalars = scalars(&other.value);
        scalars.truncate(MAX_VALUES);
        counts.push(scalars.len());
        sought.append(&mut scalars);
    }
    let can_seek = !sought.is_empty() && record.sources.iter().all(|source| source.check().is_ok());
    let found = if can_seek { source::find_all(&record.sources, &sought) } else { Vec::new() };
    let mut found = found.iter().map(|found| found.spans());
    let mut counts = counts.into_iter();
    for field in fields {
        for (number, count) in (1..=field.others().len()).zip(&mut counts) {
            let places: Vec<&[Span]> = found.by_ref().take(count).collect();
            let spans = places.iter().flat_map(|spans| spans.iter().take(MAX_PLACES));
            field.spans.extend(spans.map(|span| (number, span.clone())));
            field.places_of_others.push(surest(places).cloned());
        }
    }
}

fn scalars(value: &Value) -> Vec<Sought> {
    match value {
        Value::String(text) => vec![Sought::text(text)],
        Value::Number(number) => Sought::number(&number.to_string()).into_iter().collect(),
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(members) => members.values().flat_map(scalars).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// A value that stands nowhere is most likely to be settled near the run's other values, or else at
/// the start of the source.
fn passages<'a>(fields: &[Field<'_>], record: &'a Record) -> Vec<Passage<'a>> {
    if record.answer.is_none() {
        let start = |source| Passage::start(source, MAX_UNREAD_BYTES);
        return record.sources.iter().map(start).collect();
    }
    let mut spans: Vec<&Span> =
        fields.iter().flat_map(|field| &field.spans).map(|(_, span)| span).collect();
    if fields.iter().any(|field| field.spans.is_empty()) {
        let others = record.evidence.values().filter_map(|evidence| evidence.spans().first());
        spans.extend(others.take(MAX_VALUES));
    }
    let passages = Passage::around(&record.sources, &spans);
    if passages.is_empty() { record.sources.iter().map(Passage::head).collect() } else { passages }
}

impl Field<'_> {
    fn others(&self) -> &[Other] {
        self.doubt.map_or(&[], Doubt::others)
    }

    fn to_json(&self, record: &Record, answer: &Node, passages: &[Passage<'_>]) -> Value {
        let mark = |(other, span): &(usize, Span)| {
            let mut places = passages.iter().enumerate();
            let (index, place) =
                places.find_map(|(index, own)| Some((index, own.place_of(span)?)))?;
            // The script counts in UTF-16.
            let units = |end: usize| passages[index].text()[..end].encode_utf16().count();
            let from = units(place.start);
            let to = units(place.end);
            Some(json!({"passage": index, "from": from, "to": to, "other": other}))
        };
        let other = |Other { from, value, is_item }: &Other| json!({"from": from, "json": value.to_string(), "is_item": is_item});
        let doubt = |doubt: &Doubt| {
            let missing = answer
                .get(&self.path)
                .map(|list| missing(doubt, &self.places_of_others, list, record));
            json!({
                "reasons": doubt.reasons(),
                "message": doubt.to_string(),
                "weight": weight(doubt),
                "probability": record.probabilities.get(&self.path),
                "others": doubt.others().iter().map(other).collect::<Value>(),
                "missing": missing.unwrap_or_default(),
            })
        };
        json!({
            "path": self.path,
            "doubt": self.doubt.map(doubt),
            "marks": self.spans.iter().filter_map(mark).collect::<Value>(),
        })
    }
}
