//! One table, saved in the ways that people save it, gives the same evidence.

use llm_json_core::source::Source;
use serde_json::json;

const ROWS: [[&str; 5]; 4] = [
    ["id", "qty", "price", "item", "due"],
    ["17", "500", "1250.75", "Nuts & bolts", "2025-04-13"],
    ["28", "6", "-3.25", "Café table", "2025-05-24"],
    ["39", "125", "0.5", "Pin", "2025-06-15"],
];
/// What a careless reading of some form would find.
const FALSE: [f64; 9] = [17.5, 17500.0, 28.6, 39.125, 39125.0, 3.25, 75.0, 250.75, 120.0];

fn table(cell: &dyn Fn(&str) -> String, [start, separator, end]: [&str; 3]) -> String {
    ROWS.map(|row| format!("{start}{}{end}\n", row.map(cell).join(separator))).concat()
}

fn forms() -> Vec<String> {
    let plain = |cell: &str| cell.to_owned();
    let with_comma = |cell: &str| cell.replace('.', ",");
    let grouped = |cell: &str| cell.replace("1250.", "1,250.");
    let escaped =
        |cell: &str| cell.replace('&', "&amp;").replace('é', "&eacute;").replace(' ', "&nbsp;");
    let mut forms = Vec::new();
    for separator in [",", ";", "\t", ", ", " | ", "    "] {
        forms.push(table(&plain, ["", separator, ""]));
        forms.push(table(&plain, ["", separator, separator]));
        for cell in [&plain as &dyn Fn(&str) -> String, &with_comma, &grouped] {
            forms.push(table(&|text| format!("\"{}\"", cell(text)), ["", separator, ""]));
        }
        if !separator.contains(',') {
            forms.push(table(&with_comma, ["", separator, ""]));
        }
    }
    forms.push(table(&|cell| format!("**{cell}**"), ["| ", " | ", " |"]));
    forms.push(table(&escaped, ["<tr><td>", "</td><td>", "</td></tr>"]));
    forms.push(table(
        &|cell| escaped(&with_comma(cell)),
        ["<TR><TD width=120><b>", "</b><TD><b>", "</b>"],
    ));
    forms.push(table(&plain, ["<row><cell>", "</cell><cell>", "</cell></row>"]));
    forms
}

#[test]
fn each_value_is_found_in_its_row_with_no_doubt_and_no_false_one_is() {
    let decoder = crate::support::decoder(json!({"items": {"type": "object"}}));
    let item = |[id, qty, price, item, due]: [&str; 5]| {
        format!(
            r#"{{"id": {id}, "qty": {qty}, "price": {price}, "item": "{item}", "due": "{due}"}}"#
        )
    };
    let reply = format!("[{}]", ROWS.map(item)[1..].join(","));
    for form in forms() {
        for (top, lines_above) in
            [("", 0), ("\u{feff}", 0), ("Stock, by item\n", 1), ("Stock,,,,\n\n", 2)]
        {
            for line_end in ["\n", "\r\n", "\r"] {
                let text = format!("{top}{form}").replace('\n', line_end);
                let source = Source::new(&text);
                let read = decoder.decode_with_sources(&reply, [&source]).unwrap();
                assert_eq!(read.doubts(), [], "{text}");
                for (row, key) in (0..3).flat_map(|row| ROWS[0].map(|key| (row, key))) {
                    let span = &read.evidence(&format!("[{row}].{key}")).unwrap().spans()[0];
                    assert_eq!(span.line, lines_above + row + 2, "{key} in {text}");
                }
                for number in FALSE {
                    assert!(!source.find_number(number).is_found(), "{number} in {text}");
                }
            }
        }
    }
}
