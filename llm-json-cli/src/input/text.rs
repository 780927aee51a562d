//! From bytes to text.

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

/// `bytes` as UTF-8. A byte order mark settles their encoding, and else `encoding` does. With
/// neither they pass unchanged, so that whoever reads them as text finds the invalid ones.
pub fn decoded(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl BufRead {
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    BufReader::new(decoder)
}

/// As [`decoded`], but an input that is valid UTF-8 throughout is read as that. A folder may have
/// files of both kinds, and an older encoding would turn each `é` into `Ã©` with no error.
pub fn of_input(
    mut bytes: Box<dyn Read>,
    mut encoding: Option<&'static Encoding>,
) -> Result<impl BufRead> {
    if encoding.is_some_and(Encoding::is_ascii_compatible) {
        // Standard input cannot be read twice.
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut bytes, &mut copy)?;
        copy.rewind()?;
        let mut lines = BufReader::new(&copy).split(b'\n');
        if lines.all(|line| line.is_ok_and(|line| str::from_utf8(&line).is_ok())) {
            encoding = None;
        }
        copy.rewind()?;
        bytes = Box::new(copy);
    }
    Ok(decoded(bytes, encoding))
}

/// The whole of a file that is not a document, such as a schema.
pub fn read_file(path: &Path) -> Result<String> {
    let read = || -> Result<String> {
        let mut bytes = Vec::new();
        decoded(File::open(path)?, None).read_to_end(&mut bytes)?;
        plain(&bytes).map_err(|_| anyhow!("it is not UTF-8 text; save it as UTF-8"))
    };
    read().with_context(|| path.display().to_string())
}

/// Text with `\n` for its line ends, so that a document is the same whichever system saved it.
pub fn plain(bytes: &[u8]) -> Result<String> {
    ensure!(
        !bytes.contains(&0),
        "it is not plain text; save it as UTF-8 text, or name its encoding with --encoding"
    );
    let text = str::from_utf8(bytes).map_err(|_| {
        anyhow!(
            "it is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding windows-1252"
        )
    })?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Each line that is not blank, with its number.
pub fn lines(reader: impl BufRead) -> impl Iterator<Item = Result<(usize, String)>> {
    let read = |(number, line): (usize, io::Result<Vec<u8>>)| -> Result<_> {
        Ok((number, plain(&line?).with_context(|| format!("line {number}"))?))
    };
    let lines = (1..).zip(reader.split(b'\n')).map(read);
    lines.filter(|line| !line.as_ref().is_ok_and(|(_, text)| text.trim().is_empty()))
}
