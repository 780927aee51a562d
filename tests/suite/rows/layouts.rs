//! One list of parts, written in each way that documents have it.

use llm_json_core::LlmOutput;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
pub struct Part {
    pub name: String,
    pub qty: u32,
    pub price: f64,
}

pub fn parts(count: usize, rng: &mut fastrand::Rng) -> Vec<Part> {
    let syllable = |n: usize| ["ba", "ko", "mi", "ru", "ze", "lo", "ta", "vi"][n % 8];
    let part = |n: usize| {
        let word: String = [n / 512, n / 64, n / 8, n].map(syllable).concat();
        let name = format!("{} {word}", ["Hex", "Flat", "Brass"][rng.usize(..3)]);
        Part { name, qty: rng.u32(2..20), price: f64::from(101 + 7 * n as u32) / 100.0 }
    };
    (0..count).map(part).collect()
}

pub struct Layout {
    pub name: &'static str,
    pub head: &'static str,
    /// With `NAME`, `QTY`, `PRICE` and `INDEX` to fill in.
    pub row: &'static str,
    /// With `SUM`.
    pub foot: &'static str,
}

const fn layout(
    name: &'static str,
    head: &'static str,
    row: &'static str,
    foot: &'static str,
) -> Layout {
    Layout { name, head, row, foot }
}

pub const LAYOUTS: &[Layout] = &[
    layout(
        "Markdown",
        "# Order 2025\n\n| Name | Qty | Price |\n|---|--:|--:|\n",
        "| NAME | QTY | PRICE |\n",
        "| **Total** | 999 | SUM |\n\n## Payments\n\n| Bank | Days | Paid |\n|---|---|---|\n| First Union | 30 | 4000.55 |\n| Barings | 60 | 4001.55 |\n",
    ),
    layout(
        "HTML",
        "<h1>Order</h1>\n<table>\n<tr><th>Name</th><th>Qty</th><th>Price</th></tr>\n",
        "  <tr>\n    <td>NAME</td>\n    <td class=\"n\">QTY</td>\n    <td>PRICE</td>\n  </tr>\n",
        "<tr><td colspan=\"2\">Total</td><td>SUM</td></tr>\n</table>\n<table><tr><td>Barings</td><td>60</td><td>4001.55</td></tr></table>",
    ),
    layout(
        "HTML on one line",
        "<table><thead><tr><th>Name</th><th>Qty</th><th>Price</th></tr></thead><tbody>",
        "<tr><td>NAME</td><td>QTY</td><td>PRICE</td></tr>",
        "</tbody></table><p>Thank you.</p>",
    ),
    layout("CSV", "\u{feff}name,qty,price\r\n", "NAME,QTY,PRICE\r\n", "Total,,SUM\r\n"),
    layout("CSV with a title", "Order 17;;\n\nName;Qty;Price\n", "\"NAME\";QTY;PRICE\n", ";;\n"),
    layout(
        "CSV with line breaks",
        "name,note,qty,price\n",
        "NAME,\"in stock,\nships now\",QTY,PRICE\n",
        "",
    ),
    layout("CSV with blank lines", "name,qty,price\r\r\n", "NAME,QTY,PRICE\r\r\n", ""),
    layout("commas and spaces", "name, qty, price\n", "NAME, QTY, PRICE\n", ""),
    layout("a grid", "+---+\n| a | b | c |\n+===+\n", "| NAME | QTY | PRICE |\n+---+\n", ""),
    layout("HTML bullets", "<ul>\n", "  <li>NAME, <b>QTY</b> at PRICE</li>\n", "</ul>\n"),
    layout(
        "cells of XML",
        "<t>",
        "<row><cell>NAME</cell><cell>QTY</cell><cell>PRICE</cell></row>",
        "</t>",
    ),
    layout("tabs", "", "NAME\tQTY\tPRICE\n", ""),
    layout(
        "aligned",
        "ACME Ltd\nTel 5550123\n\nName            Qty   Price\n--------------  ----  -----\n",
        "NAME    QTY    $PRICE\n",
        "Subtotal        SUM\nVAT 20%         0.77\nDeposit         0.55\n\nBank        Days   Paid\nBarings     60     4001.55\n",
    ),
    layout("text of a PDF", "Name Qty Price\n", "INDEX NAME QTY PRICE\n", "Page 1 of 1\n"),
    layout("two lines each", "ACME Ltd\n\n", "NAME (steel) QTY pcs\n  at PRICE\n", "\nThank you\n"),
    layout(
        "bullets",
        "We need these:\n\n",
        "- NAME, QTY pieces at PRICE each\n",
        "\nNotes:\n- Deliver to gate 77\n- Call first\n",
    ),
    layout(
        "numbered",
        "As noted in\n[2] and elsewhere, we need parts.\n\nParts\n",
        "[INDEX] A long description of the part that is wrapped onto a second line:\nNAME, of which QTY cost PRICE.\n",
        "\nAppendix\n",
    ),
    layout(
        "labels",
        "Date: today\n\n",
        "Name: NAME\nMaker: Acme\nQty: QTY\nPrice: PRICE\n\n",
        "Name: J. Doe\nRole: buyer\n",
    ),
    layout("labels with no gaps", "", "Code: X\nName: NAME\nQty: QTY\nPrice: PRICE\n", ""),
    layout(
        "a name over labels",
        "Our parts\n\n",
        "NAME\nQty: QTY\nPrice: PRICE\n\n",
        "That is all.\n",
    ),
    layout(
        "headings",
        "# Parts\n\n",
        "## NAME\n\n- Qty: QTY\n- Price: PRICE\n\n",
        "## Terms\n\nNone.\n",
    ),
    layout(
        "YAML",
        "parts:\n",
        "  - name: NAME\n    qty: QTY\n    price: PRICE\n",
        "notes:\n  - text: none\n",
    ),
    layout(
        "XML",
        "<order>\n",
        "  <part>\n    <name>NAME</name>\n    <qty>QTY</qty>\n    <price>PRICE</price>\n  </part>\n",
        "</order>\n",
    ),
    layout(
        "JSON",
        "[\n",
        "  {\n    \"name\": \"NAME\",\n    \"qty\": QTY,\n    \"price\": PRICE\n  },\n",
        "]\n",
    ),
    layout(
        "XML on one line",
        "<order>",
        "<part><name>NAME</name><qty>QTY</qty><price>PRICE</price></part>",
        "</order>",
    ),
    layout("JSON on one line", "[", r#"{"name": "NAME", "qty": QTY, "price": PRICE}, "#, "null]"),
    layout("a receipt", "SHOP\n", "NAME\n  QTY x PRICE\n", "TOTAL SUM\nCASH 1000.00\n"),
    layout("definitions", "<dl>\n", "<dt>NAME</dt>\n<dd>QTY at PRICE</dd>\n", "</dl>"),
    layout("paragraphs", "Our parts\n\n", "NAME\nQTY\nPRICE\n-----\n", "Thank you,\nSam\n"),
    layout(
        "sentences",
        "Dear Sam,\n\n",
        "We ordered QTY of NAME at PRICE.\n",
        "The office closes at 5.\n",
    ),
];

impl Layout {
    pub fn write(&self, parts: &[Part]) -> String {
        let mut text = self.head.to_owned();
        for (index, Part { name, qty, price }) in parts.iter().enumerate() {
            let row = self.row.replace("INDEX", &(index + 1).to_string()).replace("NAME", name);
            text += &row.replace("QTY", &qty.to_string()).replace("PRICE", &format!("{price:.2}"));
        }
        let sum: f64 = parts.iter().map(|part| part.price).sum();
        text + &self.foot.replace("SUM", &format!("{sum:.2}"))
    }
}
