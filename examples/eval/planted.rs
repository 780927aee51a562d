//! How often a fault is mended, when it is planted in a field that the model reads rightly unaided.
//!
//! That favours a question which is like the first one. So the model's own faults are counted too,
//! which such a question would only bring back. And one right reading may be luck, so the fields that
//! it also reads rightly with the document in its other placement are counted apart.

use crate::documents::{Document, Field, Kind, Placement};
use crate::retries::{Model, Outcome, as_written, output_tokens};
use llm_json_core::run::Attempt;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::error::Error;

#[derive(Default)]
struct Tally {
    faults: u64,
    ours: Score,
    chat: Score,
    resample_tokens: u64,
}

#[derive(Default)]
struct Score {
    /// Accepted, with the right value in the fault's place.
    mended: u64,
    /// Those in which no other field was spoiled.
    all_right: u64,
    wrong_with_no_doubt: u64,
    output_tokens: u64,
}

impl Score {
    fn add(&mut self, outcome: &Outcome, faulty: &Field, document: &Document) {
        self.output_tokens += outcome.output_tokens;
        let Some(value) = &outcome.value else { return };
        let is_right = |field: &Field| field.is_right(&value[&field.name]);
        self.mended += u64::from(is_right(faulty));
        if document.fields.iter().all(is_right) {
            self.all_right += 1;
        } else if !outcome.has_doubt {
            self.wrong_with_no_doubt += 1;
        }
    }

    fn cells(&self, faults: u64) -> String {
        let tokens = self.output_tokens as f64 / faults as f64;
        format!("{} | {} | {} | {tokens:.0}", self.mended, self.all_right, self.wrong_with_no_doubt)
    }
}

impl Tally {
    fn add(&mut self, trial: &Trial, faulty: &Field, document: &Document) {
        self.faults += 1;
        self.ours.add(&trial.ours, faulty, document);
        if let Some(chat) = &trial.chat {
            self.chat.add(chat, faulty, document);
        }
        self.resample_tokens += trial.resample_tokens;
    }
}

/// What came of one faulty reply.
struct Trial {
    ours: Outcome,
    chat: Option<Outcome>,
    resample_tokens: u64,
}

impl Trial {
    async fn of(
        faulty: &str,
        first: &Attempt,
        model: &Model,
        document: &Document,
        placement: Placement,
    ) -> Result<Self, Box<dyn Error>> {
        let ours = model.retry(document, placement, faulty).await?;
        let mut chat = None;
        if model.has_chat {
            chat = Some(model.chat(document, &first.prompt, faulty).await?);
        }
        Ok(Self { ours, chat, resample_tokens: output_tokens(first) })
    }
}

/// The faults that `field` can have, each with the value to plant. `None` leaves the key out.
fn faults(field: &Field, document: &Document) -> Vec<(&'static str, Option<Value>)> {
    let mut faults = match field.kind {
        Kind::Text => vec![
            ("too long", Some(json!(format!("{} ", document.text).repeat(4).get(..80)))),
            ("empty", Some(json!(""))),
        ],
        Kind::Date => {
            vec![("date in another format", Some(json!(format!("on {}", field.written))))]
        }
        Kind::Amount => vec![
            ("out of range", field.right.as_f64().map(|total| json!((total * 1000.0).round()))),
            ("wrong type", Some(json!(format!("RM {} in all", field.written)))),
        ],
        Kind::Gender => vec![("not a choice", Some(json!("adult")))],
    };
    faults.extend([("missing key", None), ("null", Some(Value::Null))]);
    faults
}

/// Plants one fault in each field that is read rightly, of the kind that has been planted least.
pub async fn measure(model: &Model, documents: &[Document]) -> Result<(), Box<dyn Error>> {
    let mut by_kind: BTreeMap<&str, Tally> = BTreeMap::new();
    let mut all = Tally::default();
    let mut steady = Tally::default();
    let mut own = Tally::default();
    // For each field, how often the first attempt had it right, and how often it was asked for.
    let mut at_first: BTreeMap<&str, (u64, u64)> = BTreeMap::new();
    let placements = [Placement::Source, Placement::InTask].into_iter().cycle();
    for (document, placement) in documents.iter().zip(placements) {
        let first = model.first_attempt(document, placement).await?;
        let unaided = as_written(&first);
        let placed_otherwise = as_written(&model.first_attempt(document, placement.other()).await?);
        for field in &document.fields {
            for name in [&field.name, "(all)"] {
                let (right, asked) = at_first.entry(name).or_default();
                *right += u64::from(field.is_right(&unaided[&field.name]));
                *asked += 1;
            }
        }
        for field in document.fields.iter().filter(|field| field.is_right(&unaided[&field.name])) {
            let planted_so_far = |kind: &str| by_kind.get(kind).map_or(0, |tally| tally.faults);
            let faults = faults(field, document).into_iter();
            let (kind, value) =
                faults.min_by_key(|(kind, _)| planted_so_far(kind)).ok_or("no fault to plant")?;
            eprintln!("{} {}: {kind}, in place of {}", document.id, field.name, field.right);

            let faulty = document.reply_with(field, value);
            let trial = Trial::of(&faulty, &first, model, document, placement).await?;
            by_kind.entry(kind).or_default().add(&trial, field, document);
            all.add(&trial, field, document);
            if field.is_right(&placed_otherwise[&field.name]) {
                steady.add(&trial, field, document);
            }
        }
        let is_at_fault = |field: &&Field| first.issues.iter().any(|one| one.path() == field.name);
        if let Some(field) = document.fields.iter().find(is_at_fault) {
            eprintln!("{} {}: its own, in place of {}", document.id, field.name, field.right);
            let trial = Trial::of(&first.reply.text, &first, model, document, placement).await?;
            own.add(&trial, field, document);
        }
    }
    println!("| field | right at the first attempt |\n| --- | --- |");
    for (name, (right, asked)) in at_first {
        println!("| {name} | {right} of {asked} |");
    }
    println!(
        "\n| fault | count | retry | mended | all right | wrong, no doubt | tokens | resample: tokens |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    let totals =
        [("all planted", all), ("right in both placements", steady), ("the model's own", own)];
    for (kind, tally) in by_kind.into_iter().chain(totals) {
        let Tally { faults, ours, chat, resample_tokens } = tally;
        let resample = resample_tokens as f64 / faults as f64;
        println!("| {kind} | {faults} | ours | {} | {resample:.0} |", ours.cells(faults));
        if model.has_chat {
            println!("| | | a chat | {} | |", chat.cells(faults));
        }
    }
    Ok(())
}
