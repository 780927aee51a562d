//! Arguments as a program's literals: Python's `(a='x', n=2)`, and Gemma's `{a:<|"|>x<|"|>}`.
//!
//! They are respelled as JSON token by token. The reader of all other replies then judges their
//! structure, comments and backslashes.

use super::marks::{self, Role};
use super::scan::{line_end, skip_spaces, starts_comment};
use super::written::{Arguments, malformed};
use crate::base::number;
use crate::base::outcome::Issue;
use crate::base::text::quoted;

/// Each opener with its closer. `\"` is for a call that itself stands in a string.
const QUOTES: &[(&str, &str)] = &[
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("\"", "\""),
    ("'", "'"),
    ("\\\"", "\\\""),
    ("\\'", "\\'"),
    ("“", "”"),
    ("‘", "’"),
];

/// The arguments whose bracket is at `open`, and where they end. `is_markdown` says that the
/// tool's name was written as `get\_order`.
pub(super) fn read(
    text: &str,
    open: usize,
    is_markdown: bool,
) -> (Result<Arguments, Issue>, usize) {
    let mut speller = Speller { text, is_markdown, json: Arguments::default(), open: Vec::new() };
    match speller.run(open) {
        Ok(end) => (Ok(speller.json), end),
        Err(issue) => (Err(issue), balanced_end(text, open)),
    }
}

/// Where arguments that cannot be read seem to end, so that the calls after them are still found.
fn balanced_end(text: &str, mut at: usize) -> usize {
    let mut depth = 0;
    while let Some(c) = text[at..].chars().next() {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        at = Quoted::at(text, at).map_or(at + c.len_utf8(), |string| string.end);
        if depth == 0 {
            break;
        }
    }
    at
}

struct Quoted<'a> {
    /// None if it is never closed.
    content: Option<&'a str>,
    end: usize,
    /// Whether its backslashes stand for themselves.
    is_raw: bool,
}

impl<'a> Quoted<'a> {
    fn at(text: &'a str, at: usize) -> Option<Self> {
        let has_prefix = matches!(text.as_bytes()[at..], [b'r' | b'R', b'"' | b'\'', ..]);
        let open = at + usize::from(has_prefix);
        let (start, closer, is_token) = match QUOTES.iter().find(|q| text[open..].starts_with(q.0))
        {
            Some(&(opener, closer)) => (open + opener.len(), closer, false),
            None => match marks::at(text, at)? {
                (Role::Quote, end) => (end, &text[at..end], true),
                _ => return None,
            },
        };
        let bytes = text.as_bytes();
        let mut end = start;
        while end < bytes.len() && !bytes[end..].starts_with(closer.as_bytes()) {
            end += 1 + usize::from(bytes[end] == b'\\' && !is_token);
        }
        let content = (end < bytes.len()).then(|| &text[start..end]);
        let end = text.len().min(end + closer.len());
        Some(Self { content, end, is_raw: has_prefix || is_token })
    }
}

struct Bracket {
    closer: char,
    has_keys: bool,
    has_comma: bool,
}

/// What the last token was.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Opener,
    Comma,
    Colon,
    Value,
}

struct Speller<'a> {
    text: &'a str,
    is_markdown: bool,
    json: Arguments,
    open: Vec<Bracket>,
}

impl Speller<'_> {
    fn run(&mut self, mut at: usize) -> Result<usize, Issue> {
        let text = self.text;
        let mut last = Last::Colon;
        loop {
            at = skip_spaces(text, at);
            let Some(c) = text[at..].chars().next() else {
                return Err(malformed("the call's closing bracket", text, at));
            };
            let wants_key = matches!(last, Last::Opener | Last::Comma)
                && self.open.last().is_some_and(|bracket| bracket.has_keys);
            let mut end = at + c.len_utf8();
            match c {
                _ if starts_comment(&text[at..]) => {
                    end = line_end(text, at);
                    self.json.push(&format!(" {}\n", &text[at..end]), at..end);
                }
                ',' => {
                    if let Some(bracket) = self.open.last_mut() {
                        bracket.has_comma = true;
                    }
                    self.json.push(",", at..end);
                    last = Last::Comma;
                }
                '=' | ':' => {
                    self.json.push(":", at..end);
                    last = Last::Colon;
                }
                ')' | ']' | '}' => {
                    self.close(c, at, last)?;
                    if self.open.is_empty() {
                        return Ok(end);
                    }
                    last = Last::Value;
                }
                _ if last == Last::Value => return Err(malformed("`,`", text, at)),
                '(' | '[' | '{' if !wants_key => {
                    self.open(c, at);
                    last = Last::Opener;
                }
                _ => {
                    end = self.scalar(at, wants_key)?;
                    last = Last::Value;
                }
            }
            at = end;
        }
    }

    fn open(&mut self, opener: char, at: usize) {
        let closer = match opener {
            '(' => ')',
            '[' => ']',
            _ => '}',
        };
        let has_keys = opener == '{' || self.open.is_empty();
        self.open.push(Bracket { closer, has_keys, has_comma: false });
        self.json.push(if has_keys { "{" } else { "[" }, at..at + 1);
    }

    fn close(&mut self, closer: char, at: usize, last: Last) -> Result<(), Issue> {
        let Some(bracket) = self.open.pop().filter(|bracket| bracket.closer == closer) else {
            return Err(malformed("the bracket that was opened last to be closed", self.text, at));
        };
        // `(5)` is no tuple.
        if closer == ')' && !bracket.has_keys && !bracket.has_comma && last != Last::Opener {
            return Err(malformed("a value with no round brackets", self.text, at));
        }
        self.json.push(if bracket.has_keys { "}" } else { "]" }, at..at + 1);
        Ok(())
    }

    /// Takes the key or the value at `at`, and gives where it ends.
    fn scalar(&mut self, at: usize, is_key: bool) -> Result<usize, Issue> {
        let text = self.text;
        let string = Quoted::at(text, at);
        let ends_word = |c: char| c.is_whitespace() || ",:=()[]{}\"'#".contains(c);
        let word = text[at..].split(ends_word).next().unwrap_or_default();
        let end = string.as_ref().map_or(at + word.len(), |string| string.end);
        let next = skip_spaces(text, end);
        if is_key && (end == at || !text[next..].starts_with(['=', ':'])) {
            let at = if next == text.len() { next } else { at };
            return Err(malformed("each argument with its name, as in `name=value`", text, at));
        }
        self.is_markdown |= is_key && text[at..end].contains("\\_");
        let json = match string {
            Some(Quoted { content: None, .. }) => Err("a closing quote"),
            Some(Quoted { content: Some(content), is_raw: true, .. }) => Ok(quoted(content)),
            Some(Quoted { content: Some(content), .. }) => self.string(content),
            None if is_key => Ok(quoted(&word.replace("\\_", "_"))),
            None => literal(word).ok_or("a literal value"),
        };
        self.json.push(&json.map_err(|expected| malformed(expected, text, at))?, at..end);
        Ok(end)
    }

    /// `content` in double quotes, with the escapes that it has.
    fn string(&self, content: &str) -> Result<String, &'static str> {
        const BAD_ESCAPE: &str = "no backslash, or one written `\\\\`";
        let mut json = String::from('"');
        let mut chars = content.chars();
        while let Some(c) = chars.next() {
            match (c, if c == '\\' { chars.next() } else { None }) {
                (_, Some('\'')) => json.push('\''),
                (_, Some('_')) if self.is_markdown => json.push('_'),
                // Markdown's escapes, or those of TeX, a pattern or a shell.
                (_, Some('_' | '\n' | '\r')) => return Err(BAD_ESCAPE),
                (_, Some('*' | '[' | ']')) if self.is_markdown => return Err(BAD_ESCAPE),
                (_, Some(escaped)) => json.extend([c, escaped]),
                ('"', _) => json.push_str("\\\""),
                ('\n', _) => json.push_str("\\u000a"),
                _ => json.push(c),
            }
        }
        Ok(json + "\"")
    }
}

fn literal(word: &str) -> Option<String> {
    match word {
        "True" | "true" | "False" | "false" => Some(word.to_lowercase()),
        "None" | "null" | "undefined" => Some("null".to_owned()),
        _ => number::respell(word),
    }
}
