//! Showing other people's text at a bounded length.

pub(crate) use super::suspect::is_filler;
use std::borrow::Cow;
use std::fmt::Write;

/// For each byte, whether it is an ASCII letter, a digit or `_`.
pub(crate) static IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// The first `max_chars` characters of `text`, with `…` if there were more.
pub(crate) fn clip(text: &str, max_chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Appends `text` as a JSON string.
#[inline]
pub(crate) fn push_quoted(json: &mut String, text: &str) {
    // No early exit, so that the loop is vectorized.
    let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    if text.bytes().fold(false, |found, byte| found | needs_escape(byte)) {
        return json.push_str(&quoted(text));
    }
    json.push('"');
    json.push_str(text);
    json.push('"');
}

/// The start of `text` as a JSON string, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    quoted(&clip(text, 60))
}

/// `text` with its line breaks and terminal controls spelled out, so that it stays on its line.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_disruptive(c) {
            let _ = write!(line, "{}", c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// Whether printing `c` would move the cursor or reorder the line.
pub(crate) fn is_disruptive(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The character boundary at or before `index`.
pub(crate) fn floor_boundary(text: &str, index: usize) -> usize {
    let mut index = index.min(text.len());
    while !text.is_char_boundary(index) {
        index -= 1;
    }
    index
}

/// The character boundary at or after `index`, or the end of `text`.
pub(crate) fn ceil_boundary(text: &str, index: usize) -> usize {
    let mut index = index.min(text.len());
    while !text.is_char_boundary(index) {
        index += 1;
    }
    index
}

/// The characters that `text` starts with and that `is_kept` accepts, up to `most` of them.
pub(crate) fn leading(text: &str, most: usize, is_kept: impl Fn(char) -> bool) -> &str {
    let mut end = 0;
    for c in text.chars().take(most) {
        if !is_kept(c) {
            break;
        }
        end += c.len_utf8();
    }
    &text[..end]
}

/// As [`leading`], at its end.
pub(crate) fn trailing(text: &str, most: usize, is_kept: impl Fn(char) -> bool) -> &str {
    let mut start = text.len();
    for c in text.chars().rev().take(most) {
        if !is_kept(c) {
            break;
        }
        start -= c.len_utf8();
    }
    &text[start..]
}

/// Where the run of bytes from `start` that `is_of_run` accepts ends.
pub(crate) fn run_end(bytes: &[u8], start: usize, is_of_run: impl Fn(&u8) -> bool) -> usize {
    let mut end = start;
    while end < bytes.len() && is_of_run(&bytes[end]) {
        end += 1;
    }
    end
}

pub(crate) fn starts_with_digit(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', ..])
}

/// `1 item`, `2 items`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The runs of letters and digits in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

pub(crate) fn lowercase_words(text: &str) -> impl Iterator<Item = String> {
    words(text).map(str::to_lowercase)
}

/// Whether `text` is one of `words`, in any ASCII letter case.
pub(crate) fn is_any_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether `word` is one of the words of `table`, which has spaces between them, in any ASCII letter case.
pub(crate) fn is_among(word: &str, table: &str) -> bool {
    table.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether any word of `text` [is among](is_among) those of `table`.
pub(crate) fn has_word_among(text: &str, table: &str) -> bool {
    words(text).any(|word| is_among(word, table))
}

/// Whether `c` is of a script that puts no spaces between words.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{2e80}'..='\u{9fff}')
}

pub(crate) fn starts_with_ellipsis(text: &str) -> bool {
    text.starts_with('…') || text.starts_with("..") && !text.starts_with("../")
}

/// `text` without Markdown emphasis or a full stop: `done` for `**done**.`.
pub(crate) fn undecorated(text: &str) -> &str {
    fn unstopped(text: &str) -> &str {
        text.strip_suffix(['.', '。']).filter(|rest| !rest.ends_with('.')).unwrap_or(text)
    }
    let text = unstopped(text);
    let within = |mark: &str| text.strip_prefix(mark)?.strip_suffix(mark);
    ["***", "**", "__", "*", "_", "`"].into_iter().find_map(within).map_or(text, unstopped)
}

/// `a == b` without the call to `memcmp`, which costs more than comparing a short key does.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    fn ends_match<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            2..4 => ends_match::<2>(a, b),
            4..8 => ends_match::<4>(a, b),
            8..=16 => ends_match::<8>(a, b),
            _ => a == b,
        }
}
