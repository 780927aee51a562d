//! Reads an attached invoice into a chart of accounts that is known only at run time. The scripted
//! model misspells an account, which is repaired, and misreads an amount, which it is asked about.

use llm_json_core::testing::ScriptedModel;
use llm_json_core::{
    Attachment, ExtractError, Extraction, Extractor, Issue, LlmOutput, Message, ModelError, Task,
};
use rust_decimal::Decimal;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
struct Invoice {
    #[llm(not_blank)]
    supplier: String,
    #[llm(min_len = 1)]
    lines: Vec<Line>,
    total: Decimal,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    description: String,
    /// The account to book it to.
    account: String,
    #[llm(exclusive_min = 0, multiple_of = 0.01)]
    amount: Decimal,
}

fn lines_add_up(invoice: &Invoice) -> Option<Issue> {
    let sum: Decimal = invoice.lines.iter().map(|line| line.amount).sum();
    (sum != invoice.total).then(|| Issue::new("total", format!("the lines add up to {sum}")))
}

fn read(
    pdf: &[u8],
    model: &ScriptedModel,
) -> Result<Extraction<Invoice>, ExtractError<ModelError>> {
    let accounts = ["Office supplies", "Postage", "Travel"];
    let extractor = Extractor::<Invoice>::new()
        .system("You read invoices for a bookkeeper.")
        .choices("lines[].account", accounts)
        .check(lines_add_up);
    let task = Task::new("Read the attached invoice.")
        .with_id("inv-17")
        .with_history([Message::user("Delivery goes under Postage."), Message::assistant("Noted.")])
        .with_attachment(Attachment::bytes("application/pdf", pdf));
    extractor.run(task, |request| model.reply(request))
}

fn scripted_model() -> ScriptedModel {
    ScriptedModel::new(["6.90", "5.90"].map(|delivery| {
        format!(
            r#"{{"supplier": "Quill & Co", "total": 48.40, "lines": [
  {{"description": "Paper, 10 reams", "account": "office_supplies", "amount": 42.50}},
  {{"description": "Delivery", "account": "Postage", "amount": {delivery}}}]}}"#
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
    println!("\n{}", done.value.supplier);
    for Line { description, account, amount } in &done.value.lines {
        println!("  {description:<18}{account:<18}{amount:>6.2}");
    }
    println!("  {:<36}{:>6.2}", "Total", done.value.total);
    Ok(())
}

#[test]
fn the_account_is_repaired_and_the_sum_is_asked_about() {
    let model = scripted_model();
    let done = read(b"%PDF-1.7", &model).unwrap();
    assert_eq!(done.value.lines[0].account, "Office supplies");
    assert_eq!(done.value.lines[1].amount, Decimal::new(590, 2));
    model.assert_prompt_contains(2, "the lines add up to 49.4");
    assert!(model.requests().iter().all(|request| request.attachments().count() == 1));
}
