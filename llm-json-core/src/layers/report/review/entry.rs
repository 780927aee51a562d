//! One run as the review page's script reads it.

use crate::base::outcome::{Doubt, Other, Reason};
use crate::base::text::clip;
use crate::layers::report::passages::Passage;
use crate::model::fingerprint::Fingerprint;
use crate::model::record::Record;
use crate::read::answer::Node;
use crate::source::{self, Sought, Span};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};

const MAX_TASK_CHARS: usize = 300;
/// How many of the places where one value stands are marked, and how many values of a list.
const MAX_PLACES: usize = 5;
const MAX_VALUES: usize = 20;

/// How bad a doubt is: one for each reason, and one more for each other value after the first.
/// An opinion that could not be had says nothing against the value.
pub(super) fn weight(doubt: &Doubt) -> usize {
    let reasons = doubt.reasons().iter().filter(|&&reason| reason != Reason::NoOpinion);
    reasons.count() + doubt.others().len().saturating_sub(1)
}

struct Field<'a> {
    path: String,
    /// `None` for a key that only an opinion has.
    value: Option<&'a Node>,
    doubt: Option<&'a Doubt>,
    /// Each with the number of the opinion whose value stands there, or 0 for the run's own.
    spans: Vec<(usize, Span)>,
}

/// The run's doubted fields or, if it `is_sampled`, all of them, as JSON.
pub(super) fn entry(record: &Record, answer: &Node, key: Fingerprint, is_sampled: bool) -> String {
    let mut fields = fields(record, answer, is_sampled);
    add_places_of_opinions(&mut fields, record);
    let passages = passages(&fields, record);
    let shown =
        |passage: &Passage<'_>| json!({"caption": passage.caption(), "text": passage.text()});
    let entry = json!({
        "key": key,
        "label": record.label,
        "id": record.id,
        "task": clip(&record.task, MAX_TASK_CHARS),
        "is_sampled": is_sampled,
        "passages": passages.iter().map(shown).collect::<Value>(),
        "fields": fields.iter().map(|field| field.to_json(record, &passages)).collect::<Value>(),
    });
    // `</script>` and `<!--` in a value must not end the element that holds this.
    entry.to_string().replace('<', "\\u003c")
}

fn fields<'a>(record: &'a Record, answer: &'a Node, is_sampled: bool) -> Vec<Field<'a>> {
    let mut paths = Vec::new();
    if is_sampled {
        answer.for_each_leaf(&mut |path, _| paths.push(path.to_owned()));
    }
    paths.extend(record.doubts.iter().map(|doubt| doubt.path().to_owned()));
    // Only the whole answer can show that something is missing.
    if is_sampled {
        paths.push(String::new());
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));

    let doubts: HashMap<&str, &Doubt> =
        record.doubts.iter().map(|doubt| (doubt.path(), doubt)).collect();
    let field = |path: String| {
        let doubt = doubts.get(&*path).copied();
        let mut spans: Vec<&Span> =
            doubt.into_iter().flat_map(Doubt::spans).take(MAX_VALUES * MAX_PLACES).collect();
        // Among a list's own values, the rows that it lacks would not stand out.
        if !doubt.is_some_and(|doubt| doubt.reasons().contains(&Reason::RowsLeftOut)) {
            spans.extend(places_within(&path, record));
        }
        let spans = spans.into_iter().map(|span| (0, span.clone())).collect();
        Field { value: answer.get(&path), doubt, spans, path }
    };
    paths.into_iter().map(field).collect()
}

/// Where the value at `path` stands, or the first values in it.
fn places_within<'a>(path: &'a str, record: &'a Record) -> impl Iterator<Item = &'a Span> {
    let found = record.evidence.range(path.to_owned()..);
    let rests = found.map_while(move |(own, evidence)| Some((own.strip_prefix(path)?, evidence)));
    let within = rests
        .filter(|(rest, _)| path.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']));
    within.take(MAX_VALUES).flat_map(|(_, evidence)| evidence.spans().iter().take(MAX_PLACES))
}

fn add_places_of_opinions(fields: &mut [Field<'_>], record: &Record) {
    let mut owners = Vec::new();
    let mut sought = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        for (number, other) in (1..).zip(field.others()) {
            for scalar in scalars(&other.value).into_iter().take(MAX_VALUES) {
                owners.push((index, number));
                sought.push(scalar);
            }
        }
    }
    if sought.is_empty() || record.sources.iter().any(|source| source.check().is_err()) {
        return;
    }
    let found = source::find_all(&record.sources, &sought);
    for ((index, number), found) in owners.into_iter().zip(found) {
        let spans = found.spans().iter().take(MAX_PLACES);
        fields[index].spans.extend(spans.map(|span| (number, span.clone())));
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

    fn to_json(&self, record: &Record, passages: &[Passage<'_>]) -> Value {
        let mark = |(opinion, span): &(usize, Span)| {
            let mut places = passages.iter().enumerate();
            let (index, place) =
                places.find_map(|(index, own)| Some((index, own.place_of(span)?)))?;
            // The script counts in UTF-16.
            let units = |end: usize| passages[index].text()[..end].encode_utf16().count();
            let from = units(place.start);
            let to = units(place.end);
            Some(json!({"passage": index, "from": from, "to": to, "opinion": opinion}))
        };
        let other = |Other { from, value, is_item }: &Other| {
            let value = value.to_string();
            json!({"from": from, "value": value, "is_item": is_item})
        };
        json!({
            "path": self.path,
            "value": self.value.map_or_else(|| "null".to_owned(), Node::to_json),
            "doubt": self.doubt.map(Doubt::to_string),
            "weight": self.doubt.map(weight),
            "probability": record.probabilities.get(&self.path),
            "others": self.others().iter().map(other).collect::<Value>(),
            "marks": self.spans.iter().filter_map(mark).collect::<Value>(),
        })
    }
}
