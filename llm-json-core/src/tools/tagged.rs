//! The body of `<function=NAME>` as Qwen3-Coder writes it: `<parameter=KEY>value</parameter>`.

use super::written::{Arguments, malformed, skip_spaces};
use crate::outcome::Issue;

const OPENER: &str = "<parameter=";
const CLOSER: &str = "</parameter>";
pub(super) const END: &str = "</function>";

/// The parameters from `at`, and where the function's closing tag ends.
pub(super) fn parameters(text: &str, mut at: usize) -> (Result<Arguments, Issue>, usize) {
    let mut members = Vec::new();
    loop {
        at = skip_spaces(text, at);
        if text[at..].starts_with(END) {
            return (Ok(Arguments::Parameters(members)), at + END.len());
        }
        let key_start = at + OPENER.len();
        let parts = text[at..].strip_prefix(OPENER).and_then(|rest| {
            let (key, rest) = rest.split_once('>')?;
            // A parameter that lacks its closing tag would take in the next one.
            Some((key, rest.split_once(CLOSER).filter(|(value, _)| !value.contains(OPENER))?.0))
        });
        let Some((key, value)) = parts else {
            return (
                Err(malformed("`<parameter=KEY>…</parameter>`, or `</function>`", text, at)),
                text.len(),
            );
        };
        // The template puts each value on lines of its own.
        let inner = value.strip_prefix("\r\n").or(value.strip_prefix('\n')).unwrap_or(value);
        let start = key_start + key.len() + 1 + value.len() - inner.len();
        let len = inner.strip_suffix("\r\n").or(inner.strip_suffix('\n')).unwrap_or(inner).len();
        members.push((key_start..key_start + key.len(), start..start + len));
        at = key_start + key.len() + 1 + value.len() + CLOSER.len();
    }
}
