//! The results, as JSON Lines or CSV, on standard output or in a file.

mod cell;
mod columns;
pub mod file;
mod sheet;

use anyhow::{Result, bail};
use file::Replacement;
use llm_json_core::Schema;
use llm_json_core::doubt::Doubt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sheet::Sheet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub struct Options {
    /// The file for the results [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The form of the results [default: csv if --out ends in .csv, and else jsonl]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One line for each document: {"id", "value", "doubts"} or {"id", "error"}
    Jsonl,
    /// A row for each document, or for each item of its lists
    Csv,
    /// The same, for a spreadsheet that writes 12,50 for twelve and a half
    CsvSemicolon,
}

/// What one document came to.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Line {
    Value { id: String, value: Value, doubts: Vec<Doubt> },
    Error { id: String, error: String },
}

impl Line {
    pub fn id(&self) -> &str {
        let (Self::Value { id, .. } | Self::Error { id, .. }) = self;
        id
    }

    pub fn has_value(&self) -> bool {
        matches!(self, Self::Value { .. })
    }

    pub fn doubts(&self) -> &[Doubt] {
        if let Self::Value { doubts, .. } = self { doubts } else { &[] }
    }
}

/// Whether the file at `path` begins as our own output does.
pub fn holds_results(path: &Path) -> bool {
    const LONGEST_LINE: u64 = 1 << 20;
    let Ok(file) = File::open(path) else { return false };
    let Some(Ok(line)) = BufReader::new(file.take(LONGEST_LINE)).lines().next() else {
        return false;
    };
    let line = line.trim_start_matches('\u{feff}');
    let names: Vec<&str> = line.split([',', ';']).collect();
    matches!(names[..], ["id", .., "doubts", "error"])
        || serde_json::from_str(line).is_ok_and(|line: Line| line.has_value())
}

pub struct Output {
    file: Option<Replacement>,
    /// `None` for JSON Lines.
    sheet: Option<Sheet>,
}

impl Options {
    fn format(&self) -> Result<Format> {
        let extension = self.out.as_ref().and_then(|path| path.extension()?.to_str());
        Ok(match (self.format, extension.map(str::to_ascii_lowercase).as_deref()) {
            (Some(format), _) => format,
            (None, Some("csv")) => Format::Csv,
            (None, Some(other @ ("ods" | "tsv" | "xls" | "xlsx"))) => {
                bail!("--out cannot write .{other}; name a .csv file, which any spreadsheet opens")
            }
            (None, _) => Format::Jsonl,
        })
    }

    pub fn open(&self, schema: &Schema) -> Result<Output> {
        let sheet = match self.format()? {
            Format::Jsonl => None,
            Format::Csv => Some(Sheet::new(schema, b',', '.')?),
            Format::CsvSemicolon => Some(Sheet::new(schema, b';', ',')?),
        };
        Ok(Output { file: self.out.as_deref().map(Replacement::of).transpose()?, sheet })
    }
}

impl Output {
    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| file.path.as_path())
    }

    pub fn write(&mut self, line: &Line) -> Result<()> {
        let bytes = match &mut self.sheet {
            Some(sheet) => sheet.rows(line)?,
            None => (serde_json::to_string(line)? + "\n").into_bytes(),
        };
        match &mut self.file {
            Some(file) => file.write(&bytes),
            None => Ok(io::stdout().write_all(&bytes)?),
        }
    }

    /// Puts the file in its place. Without this, what was there stays.
    pub fn finish(self) -> Result<()> {
        self.file.map_or(Ok(()), Replacement::finish)
    }
}
