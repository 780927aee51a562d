//! Calls in Python's style: `[f(a='x'), g(n=2)]`, and Llama's `name.call(query="…")`.

use super::written::{Arguments, Written, malformed, name_end, skip_spaces};

/// Whether a name and its round bracket stand at `at`.
pub(super) fn starts_call(text: &str, at: usize) -> bool {
    text[at..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text[name_end(text, at)..].starts_with('(')
}

/// The call that [`starts_call`] found at `at`.
pub(super) fn call(text: &str, at: usize) -> Written {
    let open = name_end(text, at);
    let name = at..at + text[at..open].trim_end_matches(".call").len();
    match closer(text, open) {
        Some(end) => Written::new(text, name, Ok(Arguments::Python(open..end)), at..end),
        None => Written::new(
            text,
            name,
            Err(malformed("the call's `)`", text, text.len())),
            at..text.len(),
        ),
    }
}

/// The calls in the list whose `[` is at `start`, and where it ends.
pub(super) fn list(text: &str, start: usize) -> (Vec<Written>, usize) {
    let (mut calls, mut at) = (Vec::new(), skip_spaces(text, start + 1));
    while starts_call(text, at) {
        let call = call(text, at);
        at = skip_spaces(text, call.span.end);
        at = skip_spaces(text, at + usize::from(text[at..].starts_with(',')));
        calls.push(call);
    }
    if text[at..].starts_with(']') {
        return (calls, at + 1);
    }
    if calls.last().is_none_or(|last| last.arguments.is_ok()) {
        calls.push(Written::broken(malformed("another call, or `]`", text, at), at..text.len()));
    }
    (calls, text.len())
}

/// Just past the `)` that closes the `(` at `open`.
fn closer(text: &str, open: usize) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), open, 0_usize);
    loop {
        match *bytes.get(at)? {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at + 1),
            b')' => depth -= 1,
            quote @ (b'"' | b'\'') => {
                let mark =
                    if bytes[at..].starts_with(&[quote; 3]) { &[quote; 3][..] } else { &[quote] };
                at += mark.len();
                while !bytes.get(at..)?.starts_with(mark) {
                    at += 1 + usize::from(bytes.get(at) == Some(&b'\\'));
                }
                at += mark.len() - 1;
            }
            _ => {}
        }
        at += 1;
    }
}
