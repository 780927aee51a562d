//! Folders, and files as Windows and spreadsheets save them.

use crate::support::*;
use serde_json::json;

#[test]
fn a_folder_is_read_without_its_hidden_files_or_our_own() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    for name in ["b.txt", "a/z.txt", ".DS_Store", ".git/config", "Thumbs.db", "~$notes.txt"] {
        desk.write(&format!("in/{name}"), bill("Acme", 12));
    }
    desk.write("in/bill.schema", BILL);
    let line = format!(
        "extract --schema in/bill.schema --url {} --model m --work in/w --out in/out.csv",
        server.url
    );
    for inputs in ["in", "in", "in/a in/b.txt in/w"] {
        desk.run(&format!("{line} {inputs}")).ended(0);
        let ids: Vec<String> =
            rows(&desk.read("in/out.csv")).into_iter().map(|row| row[0].clone()).collect();
        assert_eq!(ids, ["id", "in/a/z.txt", "in/b.txt"]);
    }
    desk.write("bare/.keep", "");
    desk.extract(&server, "bare").refused_for("no documents");
}

#[test]
fn earlier_results_in_a_folder_are_no_documents() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("in/a.txt", bill("Acme", 12));
    for out in ["1.csv", "2.csv --format csv-semicolon", "3.jsonl"] {
        desk.extract(&server, &format!("in --out in/{out}")).ended(0);
    }
    let ran = desk.extract(&server, "in").ended(0);
    assert_eq!(ran.each("/id"), json!(["in/a.txt"]));
    assert!(ran.stderr.contains("in/1.csv holds results"), "{ran:?}");
}

#[test]
fn a_file_with_no_text_fails_alone_and_costs_nothing() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("in/1.txt", "");
    desk.write("in/2.txt", bill("Acme", 12));
    desk.write("in/3.txt", "\u{feff} \r\n");
    desk.write("in/4.xlsx", b"PK\x03\x04\0\0");
    desk.write("in/5.txt", b"Seller: Caf\xe9");
    desk.write("in/6.png", "");
    let lines = desk.extract(&server, "in").ended(1).lines();
    assert_eq!(lines[1]["value"]["total"], 12);
    for (at, cause) in
        [(0, "empty"), (2, "empty"), (3, "not plain text"), (4, "--encoding"), (5, "empty")]
    {
        assert!(lines[at]["error"].as_str().unwrap().contains(cause), "{}", lines[at]);
    }
    assert_eq!(server.take_calls().len(), 1);
}

#[test]
fn a_document_is_the_same_however_it_was_saved() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let clean = bill("Café €", 12);
    let saved = [
        (clean.clone().into_bytes(), ""),
        (format!("\u{feff}{clean}").replace('\n', "\r\n").into_bytes(), ""),
        (clean.clone().into_bytes(), "--encoding windows-1252"),
        (utf16(&clean), ""),
        (utf16(&clean), "--encoding windows-1252"),
        (b"Seller: Caf\xe9 \x80\rTotal: 12\r".to_vec(), "--encoding windows-1252"),
    ];
    for (bytes, flags) in saved {
        desk.write("a.txt", bytes);
        let ran = desk.extract(&server, &format!("a.txt --work w {flags}")).ended(0);
        assert_eq!(ran.each("/value/seller"), json!(["Café €"]));
    }
    assert_eq!(server.take_calls().len(), 1);
}

#[test]
fn an_image_is_an_attachment() {
    let (desk, server) =
        (Desk::new(), Server::answering(|_| says(r#"{"seller": "Acme", "total": 12}"#)));
    desk.write("scan.PNG", b"\x89PNG");
    assert_eq!(desk.extract(&server, "scan.PNG").ended(0).each("/value/total"), json!([12]));
    assert!(server.take_calls()[0].body.contains("data:image/png;base64,iVBORw=="));
}

#[test]
fn a_column_is_the_same_however_it_was_saved() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let clean =
        "no,text\n007,\"Seller: Café; \"\"A\"\"\nTotal: 1\"\n8,\"Seller: Bolt\nTotal: 2\"\n";
    let saved = [
        clean.into(),
        format!("\u{feff}{clean}").replace('\n', "\r\n").into_bytes(),
        utf16(&clean.replace(',', "\t")),
        clean.replace(',', ";").into_bytes(),
        format!("sep=^\r\n{}", clean.replace(',', "^")).into_bytes(),
        clean.replace("no,text", "\n,\n No , TEXT ").into_bytes(),
        format!("{clean},\n\n").into_bytes(),
        br#"{"no": "007", "text": "Seller: Caf\u00e9; \"A\"\nTotal: 1"}

            {"no": 8, "text": "Seller: Bolt\nTotal: 2"}"#
            .to_vec(),
    ];
    for bytes in saved {
        desk.write("rows", bytes);
        let ran = desk.extract(&server, "rows --column text --id-column no --work w").ended(0);
        assert_eq!(ran.each("/id"), json!(["007", "8"]));
        assert_eq!(ran.each("/value/seller"), json!(["Café; \"A\"", "Bolt"]));
    }
    assert_eq!(server.take_calls().len(), 2);
}

#[test]
fn a_row_with_no_id_is_named_by_its_place() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("rows.csv", "no,text\n1,\"Seller: Acme\nTotal: 1\"\n2,\n");
    let ran = desk.extract(&server, "rows.csv --column text").ended(1);
    assert_eq!(ran.each("/id"), json!(["rows.csv:2", "rows.csv:3"]));
    assert_eq!(ran.each("/error"), json!([null, "it is empty"]));
}

#[test]
fn a_table_that_could_be_misread_is_refused_before_any_call() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    let tables: [(&[u8], &str); 12] = [
        (b"", "it is empty"),
        (b"no,text\n", "no documents"),
        (b"no,body\n1,a\n", "it has no, body"),
        (b"no,text,Text\n1,a,b\n", "two columns"),
        (b"no,text\n1,a\n2,b, c\n", "row 3: the header has 2 cells and this row has 3"),
        (b"no,text\n1,a\n2\n", "row 3"),
        (b"no,text\n1,\"a\n2,b\n", "line 2: a cell begins with a quote"),
        (b"no,text\n1,\"a\n2,\"b\"\n", "line 2: a cell begins with a quote"),
        (b"no,text\n1,a\n1,b\n", "row 3: an earlier document has the id \"1\""),
        (b"no,text\n,a\n", "row 2: its id is empty"),
        (b"no,text\n1,caf\xe9\n", "--encoding windows-1252"),
        (b"{\"no\": 1, \"text\": \"a\"}\n{\"no\": 2}\n", "line 2: it has no key \"text\""),
    ];
    for (bytes, cause) in tables {
        desk.write("rows", bytes);
        desk.extract(&server, "rows --column text --id-column no").refused_for(cause);
    }
    assert_eq!(server.take_calls().len(), 0);
}
