//! From a folder of receipts, through the review page in a real browser, to the corrected
//! spreadsheet. `.ci/check-review-page` runs this.

#[allow(dead_code)]
#[path = "cli/support.rs"]
mod support;

use serde_json::{Value, json};
use std::process::Command;
use support::*;

const SCHEMA: &str = r#"{
    "type": "object",
    "required": ["shop", "lines", "total"],
    "properties": {
        "shop": {"type": "string"},
        "lines": {"type": "array", "items": {
            "type": "object",
            "required": ["name", "price"],
            "properties": {"name": {"type": "string"}, "price": {"type": "number"}}
        }},
        "total": {"type": "number", "minimum": 0},
        "due": {"type": ["string", "null"], "format": "date"}
    }
}"#;

const LINES: &str = "Green tea      4.50\nBasmati rice   3.25\nSea salt       1.20\n";

/// Each shop's receipt is misread in its own way.
fn misread(call: &Call) -> Answer {
    let line = |name: &str, price: f64| json!({"name": name, "price": price});
    let [tea, rice, salt] =
        [line("Green tea", 4.5), line("Basmati rice", 3.25), line("Sea salt", 1.2)];
    let prompt = call.prompt();
    let shop = ["Clean", "Digit", "Extra", "Short", "Torn"]
        .into_iter()
        .find(|shop| prompt.contains(&format!("{shop}\n\n")));
    let (lines, total) = match shop {
        Some("Clean") => (json!([tea, rice, salt]), json!(8.95)),
        Some("Digit") => (json!([tea, rice, salt]), json!(3.95)),
        Some("Extra") => {
            (json!([line("Caviar", 4.5), tea, rice, line("Sea salt", 7.2)]), json!(8.95))
        }
        Some("Short") => (json!([tea, salt]), json!(8.95)),
        Some(_) => (json!([tea, rice, salt]), Value::Null),
        None => return says("{\"shop\": [[["),
    };
    says(&json!({"shop": shop, "lines": lines, "total": total}).to_string())
}

#[test]
#[ignore = "needs a browser"]
fn a_folder_of_receipts_becomes_a_reviewed_spreadsheet() {
    let (desk, server) = (Desk::new(), Server::answering(misread));
    desk.write("receipt.json", SCHEMA);
    for shop in ["Clean", "Digit", "Extra", "Mute", "Short", "Torn"] {
        let total = if shop == "Torn" { "" } else { "TOTAL 8.95\n" };
        desk.write(&format!("in/{shop}.txt"), format!("{shop}\n\n{LINES}\n{total}"));
    }
    desk.run(&format!("extract --url {} --model m --schema receipt.json --work w in", server.url))
        .ended(1);
    desk.run("review w").ended(0);

    desk.write("w/given.json", "null");
    let person = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/suite/review/person.py");
    let status = Command::new(std::env::var("BROWSER_PYTHON").expect("BROWSER_PYTHON"))
        .args(["-B", person, "folder_of_receipts"])
        .arg(desk.path("w"))
        .status();
    assert!(status.unwrap().success());
    desk.run("apply w w/decisions.json --out reviewed.csv").ended(0);

    let not_found = "lines[2].price: it is not in the source";
    let expected = [
        ["id", "shop", "lines.name", "lines.price", "total", "due", "doubts", "error"],
        ["in/Clean.txt", "Clean", "Green tea", "4.5", "8.95", "2024-06-21", "", ""],
        ["in/Clean.txt", "Clean", "Basmati rice", "3.25", "8.95", "2024-06-21", "", ""],
        ["in/Clean.txt", "Clean", "Sea salt", "1.2", "8.95", "2024-06-21", "", ""],
        ["in/Digit.txt", "Digit", "Green tea", "4.5", "8.95", "", "", ""],
        ["in/Digit.txt", "Digit", "Basmati rice", "3.25", "8.95", "", "", ""],
        ["in/Digit.txt", "Digit", "Sea salt", "1.2", "8.95", "", "", ""],
        ["in/Extra.txt", "Extra", "Green tea", "4.5", "8.95", "", "", ""],
        ["in/Extra.txt", "Extra", "Basmati rice", "3.25", "8.95", "", "", ""],
        ["in/Extra.txt", "Extra", "Sea salt", "7.2", "8.95", "", not_found, ""],
        ["in/Mute.txt", "Mute", "Sundries", "8.95", "8.95", "", "", ""],
        ["in/Short.txt", "Short", "Green tea", "4.5", "8.95", "", "", ""],
        ["in/Short.txt", "Short", "Basmati rice", "3.25", "8.95", "", "", ""],
        ["in/Short.txt", "Short", "Sea salt", "1.2", "8.95", "", "", ""],
        ["in/Torn.txt", "Torn", "Green tea", "4.5", "8.95", "", "", ""],
        ["in/Torn.txt", "Torn", "Basmati rice", "3.25", "8.95", "", "", ""],
        ["in/Torn.txt", "Torn", "Sea salt", "1.2", "8.95", "", "", ""],
    ];
    assert_eq!(rows(&desk.read("reviewed.csv")), expected);
}
