//! Reads a ledger that is too long for one call, in pieces. A script stands in for the model.
//!
//! ```sh
//! cargo run --example ledger
//! ```

use llm_json_core::{ExtractError, Extraction, Extractor, LlmOutput, Request, Task};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Debug, Deserialize, LlmOutput)]
struct Ledger {
    #[llm(sourced)]
    closing_balance: u32,
    #[llm(min_len = 1)]
    entries: Vec<Entry>,
    accounts: Vec<Account>,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Entry {
    #[llm(sourced)]
    payee: String,
    #[llm(sourced)]
    amount: u32,
}

/// An account that is named in several places is one account.
#[derive(Debug, Deserialize, LlmOutput)]
struct Account {
    #[llm(key)]
    name: String,
    bank: Option<String>,
    holder: Option<String>,
}

fn document() -> String {
    let row = |n: usize| {
        format!(
            "| {} | {} |\n",
            ["Quill & Ink", "Harbour Rents", "City Power"][n % 3],
            40 + n % 7 * 5
        )
    };
    let rows: String = (0..200).map(row).collect();
    format!(
        "# Ledger\n\nBalance: 20000\n\nAccount Main is at bank Northgate\n\n\
         | payee | amount |\n| --- | --- |\n{rows}\nAccount Main has holder Okafor\n\nBalance: 9030\n"
    )
}

/// Reads what it is shown, as a model would, and prefers the later of two balances.
fn model(request: &Request) -> String {
    let (mut balance, mut entries, mut accounts) = (Value::Null, Vec::new(), Vec::new());
    for line in request.prompt().lines() {
        match (
            &line.split(" | ").collect::<Vec<&str>>()[..],
            &line.split(' ').collect::<Vec<&str>>()[..],
        ) {
            (_, ["Balance:", amount]) => balance = amount.parse().unwrap_or_default(),
            (_, ["Account", name, .., what, value]) => {
                accounts.push(json!({"name": name, *what: value}))
            }
            ([payee, amount], _) => {
                let amount = amount.trim_end_matches(" |").parse::<u32>();
                entries.extend(amount.map(
                    |amount| json!({"payee": payee.trim_start_matches("| "), "amount": amount}),
                ));
            }
            _ => {}
        }
    }
    match request.piece() {
        Some(_) => json!({"closing_balance": balance, "entries": entries, "accounts": accounts})
            .to_string(),
        None => json!({"part_1": balance}).to_string(),
    }
}

fn read(text: &str) -> Result<Extraction<Ledger>, ExtractError> {
    let extractor = Extractor::<Ledger>::new()
        .piece_size(1_000)
        .on_piece(|_, piece| println!("read piece {} of {}", piece.index + 1, piece.count));
    let task = Task::new("List the ledger's entries and accounts.").with_source(text);
    println!("at most {} calls", extractor.max_calls_for(&task));
    extractor.run(task, model)
}

fn main() -> Result<(), ExtractError> {
    let done = read(&document())?;
    let Ledger { closing_balance, entries, accounts } = &done.value;
    println!(
        "{} calls gave {} entries, and a balance of {closing_balance}",
        done.attempts.len(),
        entries.len()
    );
    for Account { name, bank, holder } in accounts {
        println!("account {name}: bank {bank:?}, holder {holder:?}");
    }
    if let (Entry { payee, amount }, Some(evidence)) =
        (&entries[150], done.evidence("entries[150].amount"))
    {
        println!("entry 150, {amount} to {payee}, is on line {}", evidence.spans()[0].line);
    }
    done.doubts().iter().for_each(|doubt| println!("check {}: {doubt}", doubt.path()));
    Ok(())
}

#[test]
fn every_row_is_read_once_and_the_two_balances_leave_a_doubt() {
    let done = read(&document()).unwrap();
    let Ledger { closing_balance, entries, accounts } = &done.value;
    assert_eq!((*closing_balance, entries.len(), accounts.len()), (9030, 200, 1));
    assert_eq!(entries.iter().map(|entry| entry.amount).sum::<u32>(), 20000 - 9030);
    assert!(accounts[0].bank.is_some() && accounts[0].holder.is_some());
    assert_eq!(done.evidence("entries[150].amount").unwrap().spans()[0].line, 159);
    assert_eq!(
        done.doubts().iter().map(|doubt| doubt.path()).collect::<Vec<_>>(),
        ["closing_balance"]
    );
}
