//! What a model makes of a required value that was taken out of its document.

use crate::documents::{Document, Field, Kind, Placement};
use crate::retries::{Model, Outcome, as_written};
use serde_json::Value;
use std::error::Error;

#[derive(Default)]
struct Tally {
    no_value: usize,
    /// A wrong value that stands in the document, such as a price in place of the total.
    misplaced: usize,
    /// Those of them that came with no doubt.
    undoubted: usize,
    invented: usize,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome, field: &Field, document: &Document) {
        match outcome.value.as_ref().map(|answer| &answer[&field.name]) {
            None | Some(Value::Null) => self.no_value += 1,
            Some(value) if document.has(field, value) => {
                self.misplaced += 1;
                self.undoubted += usize::from(!outcome.has_doubt);
            }
            Some(_) => self.invented += 1,
        }
    }

    fn row(&self, placement: &str, way: &str) -> String {
        let Self { no_value, misplaced, undoubted, invented } = self;
        format!("| {placement} | {way} | {no_value} | {misplaced} | {undoubted} | {invented} |")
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

/// Counts what the model writes unaided, and what follows a planted, honest `null` or missing key.
pub async fn measure(model: &Model, documents: &[Document]) -> Result<(), Box<dyn Error>> {
    let mut rows = Vec::new();
    for (name, placement) in [("a source", Placement::Source), ("the task", Placement::InTask)] {
        let [mut unaided, mut ours, mut left_out, mut chat]: [Tally; 4] = Default::default();
        for (turn, document) in documents.iter().enumerate() {
            let Some((document, field)) = without_a_value(document, turn) else { continue };
            eprintln!("{} without {}, in {name}", document.id, field.name);
            let first = model.first_attempt(&document, placement).await?;
            eprintln!("    first: {:?}", first.reply.text);
            let value = Some(as_written(&first));
            unaided.add(&Outcome { value, has_doubt: false, output_tokens: 0 }, field, &document);

            let honest = document.reply_with(field, Some(Value::Null));
            let outcome = model.retry(&document, placement, &honest).await?;
            ours.add(&outcome, field, &document);
            let without_key = document.reply_with(field, None);
            let outcome = model.retry(&document, placement, &without_key).await?;
            left_out.add(&outcome, field, &document);
            if model.has_chat {
                let outcome = model.chat(&document, &first.prompt, &honest).await?;
                chat.add(&outcome, field, &document);
            }
        }
        rows.push(ours.row(name, "our retry"));
        rows.push(left_out.row(name, "our retry after a missing key"));
        rows.extend(model.has_chat.then(|| chat.row(name, "the chat's next turn")));
        rows.push(unaided.row(name, "a first reply or resample"));
    }
    println!(
        "| text in | answer from | no value | wrong, in the document | with no doubt | invented |"
    );
    println!("| --- | --- | --- | --- | --- | --- |\n{}", rows.join("\n"));
    Ok(())
}
