//! Reads an attached invoice into a chart of accounts that is known only at run time, and shows where
//! each value stands in the scan's text. The scripted model misspells an account, which is repaired,
//! and misreads an amount, which it is asked about.

use chrono::NaiveDate;
use llm_json_core::model::{Attachment, ModelError};
use llm_json_core::source::Source;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{ExtractError, Extraction, Extractor, Issue, LlmOutput, Task};
use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Invoice {
    #[llm(sourced)]
    supplier: String,
    #[llm(sourced)]
    date: NaiveDate,
    #[llm(min_len = 1)]
    lines: Vec<Line>,
    #[llm(sourced)]
    total: Decimal,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    description: String,
    /// The account to book it to.
    account: String,
    #[llm(sourced, exclusive_min = 0)]
    amount: Decimal,
}

const SCANNED: &str = "\
QUILL & CO.            3 April 2025
Paper, 300 reams         1.242,50 €
Delivery                     5,90 €
Total                    1.248,40 €";

fn lines_add_up(invoice: &Invoice) -> Option<Issue> {
    let sum: Decimal = invoice.lines.iter().map(|line| line.amount).sum();
    (sum != invoice.total).then(|| Issue::new("total", format!("the lines add up to {sum}")))
}

fn read(
    pdf: &[u8],
    model: &ScriptedModel,
) -> Result<Extraction<Invoice>, ExtractError<ModelError>> {
    let extractor = Extractor::<Invoice>::new()
        .system("You read invoices for a bookkeeper.")
        .choices("lines[].account", ["Office supplies", "Postage", "Travel"])
        .check(lines_add_up);
    let task = Task::new("Read the attached invoice.")
        .with_attachment(Attachment::bytes("application/pdf", pdf))
        .with_source(Source::new(SCANNED).out_of_prompt());
    extractor.run(task, |request| model.reply(request))
}

fn scripted_model() -> ScriptedModel {
    ScriptedModel::new(["6.90", "5.90"].map(|delivery| {
        format!(
            r#"{{"supplier": "Quill & Co", "date": "2025-04-03", "total": 1248.40, "lines": [
  {{"description": "Paper, 300 reams", "account": "office_supplies", "amount": 1242.50}},
  {{"description": "Shipping", "account": "Postage", "amount": {delivery}}}]}}"#
        )
    }))
}

fn main() -> Result<(), ExtractError<ModelError>> {
    let done = read(b"%PDF-1.7", &scripted_model())?;
    for (number, attempt) in (1..).zip(&done.attempts) {
        println!("attempt {number}: {}", attempt.outcome);
        attempt.repairs.iter().for_each(|repair| println!("  repaired: {repair}"));
        attempt.issues.iter().for_each(|issue| println!("  asked about: {issue}"));
    }
    let show = |path: &str, value: String| {
        for span in done.evidence(path).into_iter().flat_map(|evidence| evidence.spans()) {
            println!("{value:<44}line {}: {}", span.line, &SCANNED[span.range.clone()]);
        }
    };
    println!();
    show("supplier", done.value.supplier.clone());
    show("date", done.value.date.to_string());
    for (index, Line { description, account, amount }) in done.value.lines.iter().enumerate() {
        show(
            &format!("lines[{index}].amount"),
            format!("{description:<18}{account:<16}{amount:>8.2}"),
        );
    }
    show("total", format!("{:<34}{:>8.2}", "Total", done.value.total));
    done.doubts().iter().for_each(|doubt| println!("\nto look at: {}: {doubt}", doubt.path()));
    Ok(())
}

#[test]
fn the_account_is_repaired_and_the_misread_amount_is_asked_about() {
    let model = scripted_model();
    let done = read(b"%PDF-1.7", &model).unwrap();
    assert_eq!(done.value.lines[0].account, "Office supplies");
    assert_eq!(done.attempts[0].issues[0].path(), "lines[1].amount");
    assert_eq!(done.value.lines[1].amount, Decimal::new(590, 2));
    assert_eq!(&SCANNED[done.evidence("total").unwrap().spans()[0].range.clone()], "1.248,40");
    let doubted: Vec<&str> = done.doubts().iter().map(|doubt| doubt.path()).collect();
    assert_eq!(doubted, ["lines[1].description"]);
    assert!(model.requests().iter().all(|request| request.attachments().count() == 1));
}
