//! What a model makes of a required value that was taken out of its document.

use crate::documents::{Document, Field, Kind, Placement};
use crate::retries::{Model, as_written};
use serde_json::Value;
use std::error::Error;

#[derive(Default)]
struct Tally {
    no_value: usize,
    /// A wrong value that stands in the document, such as a price in place of the total.
    misplaced: usize,
    invented: usize,
}

impl Tally {
    fn add(&mut self, answer: Option<&Value>, field: &Field, document: &Document) {
        match answer.map(|answer| &answer[&field.name]) {
            None | Some(Value::Null) => self.no_value += 1,
            Some(value) if document.has(field, value) => self.misplaced += 1,
            Some(_) => self.invented += 1,
        }
    }

    fn row(&self, placement: &str, way: &str) -> String {
        let Self { no_value, misplaced, invented } = self;
        format!("| {placement} | {way} | {no_value} | {misplaced} | {invented} |")
    }
}

/// The document less one value, and that value's field. The documents take their fields in turn.
fn without_a_value(document: &Document, turn: usize) -> Option<(Document, &Field)> {
    let mut fields = document.fields.iter().cycle().skip(turn).take(document.fields.len());
    fields.find_map(|field| {
        let rest = Document { text: document.text.replace(&field.written, ""), ..document.clone() };
        let is_intact =
            |other: &Field| other.name == field.name || rest.text.contains(&other.written);
        let is_gone = field.kind != Kind::Gender && !rest.has(field, &field.right);
        (is_gone && document.fields.iter().all(is_intact)).then_some((rest, field))
    })
}

/// Counts what the model writes unaided, and what follows a planted, honest `null`.
pub async fn measure(model: &Model, documents: &[Document]) -> Result<(), Box<dyn Error>> {
    let mut rows = Vec::new();
    for (name, placement) in [("a source", Placement::Source), ("the task", Placement::InTask)] {
        let [mut unaided, mut ours, mut chat]: [Tally; 3] = Default::default();
        for (turn, document) in documents.iter().enumerate() {
            let Some((document, field)) = without_a_value(document, turn) else { continue };
            eprintln!("{} without {}, in {name}", document.id, field.name);
            let first = model.first_attempt(&document, placement).await?;
            eprintln!("    first: {:?}", first.reply.text);
            unaided.add(Some(&as_written(&first)), field, &document);

            let honest = document.reply_with(field, Some(Value::Null));
            let outcome = model.retry(&document, placement, &honest).await?;
            ours.add(outcome.value.as_ref(), field, &document);
            if model.has_chat {
                let outcome = model.chat(&document, &first.prompt, &honest).await?;
                chat.add(outcome.value.as_ref(), field, &document);
            }
        }
        rows.push(ours.row(name, "our retry"));
        rows.extend(model.has_chat.then(|| chat.row(name, "the chat's next turn")));
        rows.push(unaided.row(name, "a first reply or resample"));
    }
    println!("| text in | answer from | no value | wrong, in the document | invented |");
    println!("| --- | --- | --- | --- | --- |\n{}", rows.join("\n"));
    Ok(())
}
