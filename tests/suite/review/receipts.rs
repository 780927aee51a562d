//! A day's receipts, read with a schema that is built at run time, and taken from their log.

use super::*;

const SCHEMA: &str = r#"{
    "type": "object",
    "required": ["shop", "date", "lines", "total", "paid_by"],
    "properties": {
        "shop": {"type": "string", "minLength": 2},
        "date": {"type": "string", "format": "date"},
        "lines": {"type": "array", "minItems": 1, "items": {
            "type": "object",
            "required": ["name", "quantity", "unit_price"],
            "properties": {
                "name": {"type": "string"},
                "quantity": {"type": "integer", "minimum": 1},
                "unit_price": {"type": "number"}
            }
        }},
        "total": {"type": "number", "minimum": 0, "description": "What was due, with tax."},
        "paid_by": {"enum": ["cash", "card"]},
        "note": {"type": ["string", "null"]},
        "tip": {"type": "number"}
    }
}"#;

const LINES: &str = "Okafor & Sons\n21 May 2024\n\n\
    Green tea      2    4.50\n\
    Basmati rice   7    3.25\n\
    Sea salt       3    1.20\n\
    Olive oil      5    8.75\n\
    Rye bread      6    2.10\n";

pub fn extractor() -> Extractor<Value> {
    Extractor::from_schema(SCHEMA.parse().unwrap()).model("a").second_opinions(["b"])
}

pub fn line(name: &str, quantity: u32, unit_price: f64) -> Value {
    json!({"name": name, "quantity": quantity, "unit_price": unit_price})
}

/// What each receipt says, with one value changed.
pub fn with(key: &str, value: Value) -> Value {
    let mut receipt = right();
    receipt[key] = value;
    receipt
}

pub fn right() -> Value {
    let lines = [
        line("Green tea", 2, 4.5),
        line("Basmati rice", 7, 3.25),
        line("Sea salt", 3, 1.2),
        line("Olive oil", 5, 8.75),
        line("Rye bread", 6, 2.1),
    ];
    json!({"shop": "Okafor & Sons", "date": "2024-05-21", "lines": lines, "total": 91.7, "paid_by": "cash"})
}

/// The runs, each named for what went wrong in it.
pub fn day() -> Vec<Record> {
    let lines = right()["lines"].as_array().unwrap().clone();
    let short = with("lines", json!([lines[0], lines[2], lines[4]]));
    let mut extra = right();
    extra["lines"].as_array_mut().unwrap().insert(1, line("Caviar", 2, 4.5));
    extra["lines"][4]["unit_price"] = json!(8.15);
    let whole = format!("{LINES}\nTOTAL 91.70\nCASH 100.00\n");
    let runs = [
        ("good", &*whole, right(), right()),
        ("cash", &whole, with("total", json!(100)), right()),
        ("card", &whole, with("paid_by", json!("card")), right()),
        ("date", &whole, with("date", json!("2024-05-12")), right()),
        ("note", &whole, with("note", json!("Thank you")), with("note", Value::Null)),
        (
            "short",
            &whole,
            short.clone(),
            with("lines", json!([lines[0], lines[1], lines[2], lines[4]])),
        ),
        ("extra", &whole, extra, right()),
        ("torn", LINES, with("total", Value::Null), right()),
        ("garbled", &whole, json!({"shop": [[]], "lines": 7}), right()),
    ];
    let buffer = Buffer::default();
    let extractor = extractor().log_to(&AttemptLog::new(buffer.clone()));
    for (id, source, answer, opinion) in runs {
        let task = Task::new("Read this receipt.").with_id(id).with_source(source);
        let _ = extractor.run(task, |request| {
            if request.model() == Some("a") { &answer } else { &opinion }.to_string()
        });
    }
    AttemptLog::parse(&buffer.text()).map(Result::unwrap).collect()
}

pub fn named(id: &str) -> Record {
    day().into_iter().find(|record| record.id.as_deref() == Some(id)).unwrap()
}
