//! Any list, written as a table, is read as it is when written as objects.

use super::decoder;
use crate::properties::for_each_seed;
use crate::support::{random, schema};
use fastrand::Rng;
use llm_json_core::doubt::{Doubt, Reason};
use llm_json_core::model::Finish;
use llm_json_core::read::Decoder;
use llm_json_core::streaming::Event;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, Reply};
use serde_json::{Value, json};
use std::cell::Cell;

/// A list of flat objects, at some depth of an answer.
struct Sample {
    extractor: Extractor<Value>,
    /// Each column's name as it is written, and its cells.
    columns: Vec<(String, Vec<Value>)>,
    len: usize,
    around: (&'static str, &'static str),
}

impl Sample {
    fn new(rng: &mut Rng) -> Self {
        let mut row = random::object_schema(rng, 0);
        row["properties"]["id"] = json!({"type": "integer"});
        let len = rng.usize(..9);
        let mut columns = Vec::new();
        for (key, ty) in row["properties"].as_object().unwrap() {
            let is_required = row["required"].as_array().unwrap().contains(&json!(key));
            let cell = |index: usize| match key.as_str() {
                "id" => json!(index),
                _ if !is_required && rng.u8(..4) == 0 => Value::Null,
                _ => random::value(rng, ty),
            };
            let cells = (0..len).map(cell).collect();
            if is_required || key == "id" || rng.u8(..5) > 0 {
                let name = if rng.u8(..5) == 0 { key.to_uppercase() } else { key.clone() };
                columns.push((name, cells));
            }
        }
        rng.shuffle(&mut columns);
        let list = json!({"type": "array", "items": row});
        let holder = |key: &str, held: &Value| json!({"type": "object", "properties": {key: held}, "required": [key]});
        let (whole, around) = match rng.u8(..4) {
            0 => (holder("name", &list), (r#"{"name":"#, "}")),
            1 => (holder("a", &holder("rows", &list)), (r#"{"a":{"rows":"#, "}}")),
            _ => (list, ("", "")),
        };
        Self { extractor: Extractor::from_schema(schema(&whole)), columns, len, around }
    }

    fn written(&self, items: impl Iterator<Item = String>) -> String {
        format!("{}[{}]{}", self.around.0, items.collect::<Vec<_>>().join(","), self.around.1)
    }

    fn objects(&self) -> String {
        let object = |index: usize| {
            let members =
                self.columns.iter().map(|(name, cells)| format!("\"{name}\":{}", cells[index]));
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        };
        self.written((0..self.len).map(object))
    }

    fn row(&self, index: usize) -> String {
        Value::from_iter(self.columns.iter().map(|(_, cells)| cells[index].clone())).to_string()
    }

    /// The table, from the item at `start`.
    fn table(&self, start: usize) -> String {
        let header = Value::from_iter(self.columns.iter().map(|(name, _)| name.clone()));
        let rows = (start..self.len).map(|index| self.row(index));
        self.written([header.to_string()].into_iter().chain(rows))
    }
}

/// The value, or each issue's path and code.
fn outcome(decoder: &Decoder<Value>, text: &str) -> Result<Value, Vec<String>> {
    match decoder.decode(text) {
        Ok(parsed) => Ok(parsed.value),
        Err(rejection) => {
            let issues = rejection.issues().iter();
            Err(issues.map(|issue| format!("{} {:?}", issue.path(), issue.code())).collect())
        }
    }
}

#[test]
fn whole_and_with_a_bad_cell() {
    let (accepted, rejected) = (Cell::new(0), Cell::new(0));
    for_each_seed(|rng| {
        let mut sample = Sample::new(rng);
        if sample.len > 0 && rng.bool() {
            let column = rng.usize(..sample.columns.len());
            let bad = random::pick(rng, &[json!(1e9), json!("12"), json!(null), json!("x y")]);
            sample.columns[column].1[rng.usize(..sample.len)] = bad;
        }
        let expected = outcome(&decoder(&sample.extractor), &sample.objects());
        let tables = decoder(&sample.extractor.clone().tables(true));
        for text in [sample.table(0), sample.objects()] {
            assert_eq!(outcome(&tables, &text), expected, "{text}");
        }
        let count = if expected.is_ok() { &accepted } else { &rejected };
        count.set(count.get() + 1);
    });
    assert!(accepted.get() > 200 && rejected.get() > 50, "{accepted:?} {rejected:?}");
}

/// The events of `text`, as JSON, and the value so far at each whole field and item.
fn shown(decoder: &Decoder<Value>, text: &str) -> (Vec<Value>, Option<Value>) {
    let mut reader = decoder.stream().with_events();
    let mut shown = Vec::new();
    for byte in text.bytes() {
        let _ = reader.push_bytes(&[byte]);
        for event in reader.take_events() {
            if matches!(event, Event::Item(_)) {
                shown.push(reader.snapshot().to_value());
            }
            if !matches!(event, Event::Text { .. }) {
                shown.push(json!(event));
            }
        }
    }
    (shown, reader.finish(Some(Finish::Stop)).ok().map(|parsed| parsed.value))
}

#[test]
fn streamed() {
    let events = Cell::new(0);
    for_each_seed(|rng| {
        let sample = Sample::new(rng);
        let expected = shown(&decoder(&sample.extractor), &sample.objects());
        let table = sample.table(0);
        assert_eq!(shown(&decoder(&sample.extractor.tables(true)), &table), expected, "{table}");
        events.set(events.get() + expected.0.len());
    });
    assert!(events.get() > 5000, "{events:?}");
}

#[test]
fn cut_off_anywhere_and_continued() {
    let (joined, doubted) = (Cell::new(0), Cell::new(0));
    for_each_seed(|rng| {
        let sample = Sample::new(rng);
        let Ok(expected) = outcome(&decoder(&sample.extractor), &sample.objects()) else { return };
        let table = sample.table(0);
        let extractor = sample.extractor.clone().tables(true);
        for _ in 0..4 {
            let cuts: Vec<usize> = table.char_indices().map(|(at, _)| at).collect();
            let start = &table[..random::pick(rng, &cuts)];
            // With a few rows kept, the model goes on from the second.
            let goes_on = sample.len > 4
                && start.contains(&sample.row(3))
                && !start.contains(&sample.row(sample.len - 1));
            let rest = sample.table(usize::from(goes_on));
            let model =
                ScriptedModel::new([Reply::new(start).with_finish(Finish::Length), rest.into()]);
            let done = extractor.run("List them.", |request| model.reply(request));
            let done = done.unwrap_or_else(|error| panic!("{start}\n{table}\n{error}"));
            assert_eq!(done.value, expected, "{start}\n{table}");
            // As with objects, a value may be doubted for ending where it was cut off, or for following null.
            let is_seam = |doubt: &Doubt| doubt.reasons() == [Reason::Seam];
            let stops_at_null = start.trim_end().ends_with("null");
            assert!(
                stops_at_null || done.doubts().iter().all(is_seam),
                "{start}\n{:?}",
                done.doubts()
            );
            doubted.set(doubted.get() + done.doubts().len());
            joined.set(joined.get() + usize::from(goes_on));
        }
    });
    assert!(joined.get() > 100 && doubted.get() < 100, "{joined:?} {doubted:?}");
}
