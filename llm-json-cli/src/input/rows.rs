//! The cells of one column of a CSV or JSON Lines file.

use super::quotes::StrictQuotes;
use super::text;
use anyhow::{Context, Result, bail, ensure};
use csv::{ByteRecord, ReaderBuilder};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::io::{BufRead, Read};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is sought in this many bytes at the start of a file.
const HEADER_BYTES: u64 = 64 << 10;

/// The names of the columns to read.
pub struct Columns<'a> {
    pub text: &'a str,
    pub id: Option<&'a str>,
}

pub struct Row {
    /// Its line in JSON Lines. In CSV the header is 1, and blank lines do not count.
    pub number: usize,
    pub id: Option<String>,
    pub text: String,
}

pub fn read(
    mut input: impl BufRead,
    columns: &Columns,
    mut take: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let mut start = Vec::new();
    input.by_ref().take(HEADER_BYTES).read_to_end(&mut start)?;
    let take = |row: Row| {
        ensure!(row.id.as_deref() != Some(""), "its id is empty");
        take(row)
    };
    match start.trim_ascii_start().first() {
        None => bail!("it is empty"),
        Some(b'{') => read_json_lines(start.chain(input), columns, take),
        Some(_) => read_csv(&start, input, columns, take),
    }
}

fn read_json_lines(
    input: impl BufRead,
    columns: &Columns,
    mut take: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    for line in text::lines(input) {
        let (number, line) = line?;
        let mut read = || {
            let object: BTreeMap<String, &RawValue> =
                serde_json::from_str(&line).context("it is not one whole JSON object")?;
            let cell = |key: &str| -> Result<String> {
                let json = object.get(key).with_context(|| format!("it has no key {key:?}"))?.get();
                Ok(match json {
                    "null" => String::new(),
                    _ if json.starts_with('"') => serde_json::from_str(json)?,
                    // As it is written, since a long number would lose digits.
                    _ => json.to_owned(),
                })
            };
            take(Row { number, id: columns.id.map(cell).transpose()?, text: cell(columns.text)? })
        };
        read().with_context(|| format!("line {number}"))?;
    }
    Ok(())
}

fn read_csv(
    start: &[u8],
    rest: impl Read,
    columns: &Columns,
    mut take: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    // Excel reads a first line such as `sep=;`, and programs write it for Excel.
    let (delimiter, start) = match start {
        [b's', b'e', b'p', b'=', delimiter, after @ ..] => (*delimiter, after),
        _ => (delimiter_for(columns.text, start), start),
    };
    let input = StrictQuotes::new(start.chain(rest), delimiter);
    let mut records = (1..).zip(records(input, delimiter)).filter(|(_, record)| !is_blank(record));
    let header = records.next().context("it has no header")?.1?;
    let text_at = position(columns.text, &header)?;
    let id_at = columns.id.map(|name| position(name, &header)).transpose()?;

    for (number, record) in records {
        let record = record?;
        let mut read = || {
            // A cell too many or too few may have moved the others into the wrong columns.
            ensure!(
                record.len() == header.len(),
                "the header has {} cells and this row has {}; put quotes round a cell that has {:?} in it",
                header.len(),
                record.len(),
                char::from(delimiter),
            );
            let id = id_at.map(|at| text::plain(record[at].trim_ascii())).transpose()?;
            take(Row { number, id, text: text::plain(&record[text_at])? })
        };
        read().with_context(|| format!("row {number}"))?;
    }
    Ok(())
}

fn records(input: impl Read, delimiter: u8) -> impl Iterator<Item = csv::Result<ByteRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder.from_reader(input).into_byte_records()
}

fn is_blank(record: &csv::Result<ByteRecord>) -> bool {
    record.as_ref().is_ok_and(|record| record.as_slice().trim_ascii().is_empty())
}

/// The delimiter that gives the header a column of this name.
fn delimiter_for(name: &str, start: &[u8]) -> u8 {
    let has_column = |&delimiter: &u8| {
        let header = records(start, delimiter).find(|record| !is_blank(record));
        matches!(header, Some(Ok(header)) if header.iter().any(|cell| is_named(cell, name)))
    };
    DELIMITERS.into_iter().find(has_column).unwrap_or(b',')
}

fn is_named(cell: &[u8], name: &str) -> bool {
    String::from_utf8_lossy(cell).trim().to_lowercase() == name.trim().to_lowercase()
}

fn position(name: &str, header: &ByteRecord) -> Result<usize> {
    let mut positions = (0..header.len()).filter(|&at| is_named(&header[at], name));
    match (positions.next(), positions.next()) {
        (Some(at), None) => Ok(at),
        (Some(_), Some(_)) => bail!("two columns are named {name:?}; rename one"),
        (None, _) => {
            let names = header.iter().map(text::plain).collect::<Result<Vec<_>>>()?;
            bail!(
                "the first row must name the column {name:?}, and it has {:.200}",
                names.join(", ")
            )
        }
    }
}
