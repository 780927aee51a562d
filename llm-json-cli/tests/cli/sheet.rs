//! CSV for a spreadsheet.

use crate::support::*;
use serde_json::{Value, json};

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

/// The sheet of these replies, whose ids are `a`, `b` and so on.
fn sheet(schema: &Value, replies: &[Value], format: &str) -> String {
    let desk = Desk::new();
    let mut line = format!("read --format {format}");
    for (name, reply) in ('a'..).zip(replies) {
        desk.write(&name.to_string(), reply.to_string());
        line += &format!(" {name}");
    }
    Ran::of(&mut desk.command(&line, &["--schema", &schema.to_string()])).stdout
}

fn lines(schema: &Value, replies: &[Value]) -> Vec<String> {
    rows(&sheet(schema, replies, "csv")).iter().map(|row| row.join("|")).collect()
}

#[test]
fn each_item_has_a_row_and_the_columns_are_the_schemas() {
    let text = json!({"type": "string"});
    let schema = object(json!({
        "seller": {"anyOf": [object(json!({"name": text, "city": text})), {"type": "null"}]},
        "lines": list(object(json!({"what": text, "serials": list(text.clone())}))),
        "taxes": list(json!({"type": "number"})),
    }));
    let replies = [
        json!({"seller": null, "lines": []}),
        json!({
            "taxes": [-1.5, 2],
            "lines": [{"what": "pen", "serials": ["x", "y"]}, {"what": "ink", "serials": []}],
            "seller": {"name": "Acme"},
        }),
        json!({"taxes": [true]}),
    ];
    let lines = lines(&schema, &replies);
    let expected = [
        "id|seller.name|seller.city|lines.what|lines.serials|taxes|doubts|error",
        "a|||||||",
        "b|Acme||pen|x|||",
        "b|Acme||pen|y|||",
        "b|Acme||ink||||",
        "b|Acme||||-1.5||",
        "b|Acme||||2||",
    ];
    assert_eq!(lines[..7], expected);
    assert!(lines[7].starts_with("c|||||||taxes[0]: expected"), "{lines:?}");
}

#[test]
fn what_has_no_columns_of_its_own_is_kept_as_json() {
    let schema = json!({
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "prices": {"type": "object", "additionalProperties": {"type": "number"}},
            "either": {"anyOf": [{"type": "integer"}, object(json!({"n": {"type": "integer"}}))]},
            "parent": {"$ref": "#"},
        },
        "additionalProperties": {"type": "boolean"},
    });
    let reply = json!({"id": 1, "prices": {"pen": 2}, "either": {"n": 3}, "parent": {"id": 4}, "paid": true});
    let expected = [
        "id|value.id|prices|either|parent|*|doubts|error",
        r#"a|1|{"pen":2}|{"n":3}|{"id":4}|{"paid":true}||"#,
    ];
    assert_eq!(lines(&schema, &[reply]), expected);
}

#[test]
fn a_spreadsheet_neither_runs_nor_changes_a_cell() {
    let cells = [
        (json!("=1+1"), "'=1+1"),
        (json!(" @SUM(A1)"), "' @SUM(A1)"),
        (json!("+44 20 7946 0000"), "'+44 20 7946 0000"),
        (json!("-2+3"), "'-2+3"),
        (json!("00123"), "'00123"),
        (json!("4006381333931"), "'4006381333931"),
        (json!("12E3"), "'12E3"),
        (json!(12345678901234567_u64), "'12345678901234567"),
        (json!("3/4"), "'3/4"),
        (json!("1-2"), "'1-2"),
        (json!("09/01/2019"), "'09/01/2019"),
        (json!("12:30"), "'12:30"),
        (json!("4 PM"), "'4 PM"),
        (json!("MAR1"), "'MAR1"),
        (json!("3. Okt"), "'3. Okt"),
        (json!("(5)"), "'(5)"),
        (json!("1,000"), "'1,000"),
        (json!("1.250"), "'1.250"),
        (json!("1.5e-3"), "'1.5e-3"),
        (json!("true"), "'true"),
        (json!("2024-06-05"), "2024-06-05"),
        (json!("INV-3/4"), "INV-3/4"),
        (json!("May"), "May"),
        (json!("12 Market Street"), "12 Market Street"),
        (json!(-12.5), "-12.5"),
        (json!("-12.50"), "-12.50"),
        (json!("0.5"), "0.5"),
        (json!("Zażółć, \"A\"\nB"), "Zażółć, \"A\"\nB"),
    ];
    let reply = json!({"=cell": cells.iter().map(|(value, _)| value).collect::<Vec<_>>()});
    let rows = rows(&sheet(&object(json!({"=cell": list(json!({}))})), &[reply], "csv"));
    let written: Vec<&str> = rows.iter().map(|row| row[1].as_str()).collect();
    assert_eq!(written[0], "'=cell");
    assert_eq!(written[1..], cells.map(|(_, cell)| cell));
}

#[test]
fn semicolons_go_with_decimal_commas() {
    let schema = object(json!({"total": {"type": "number"}, "version": {"type": "string"}}));
    let written = sheet(&schema, &[json!({"total": -12.5, "version": "v1.2"})], "csv-semicolon");
    assert_eq!(written, "\u{feff}id;total;version;doubts;error\r\na;-12,5;v1.2;;\r\n");
    // There, `1.2` is the first of February.
    let replies = [json!({"version": "1.2"}), json!({"version": "1,2"})];
    let written = sheet(&schema, &replies, "csv-semicolon");
    assert!(written.ends_with("a;;'1.2;;\r\nb;;1,2;;\r\n"), "{written}");
}

#[test]
fn a_doubt_is_on_the_rows_that_it_is_about() {
    let desk = Desk::new();
    desk.write("source", "Acme sold a pen and some ink.");
    desk.write("=reply", r#"{"seller": "Bolt", "sold items": ["pen", "quill", "ink"]}"#);
    let schema = object(
        json!({"seller": {"type": "string"}, "sold items": list(json!({"type": "string"}))}),
    );
    Ran::of(
        &mut desk
            .command("read =reply --source source --out out.CSV --schema", &[&schema.to_string()]),
    )
    .ended(0);
    let rows = rows(&desk.read("out.CSV"));
    let has = |path| rows[1..].iter().map(|row| row[3].contains(path)).collect::<Vec<_>>();
    assert_eq!((has("seller: "), has("[1]: ")), (vec![true; 3], vec![false, true, false]));
    assert_eq!(rows[1][0], "'=reply");
}
