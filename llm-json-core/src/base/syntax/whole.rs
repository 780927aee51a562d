//! Texts that are one value and nothing else.

use super::escape::{self, Decoded, Escapes};
use super::source::{Quote, Source, Token, is_space};
use super::{Candidate, Caveat, Ending, Input, Parser, Run, State, bare};
use crate::base::names::{Backslashes, Vocabulary};
use crate::base::outcome::{Mark, RepairKind};
use crate::base::tree::{Kind, Node, NodeId, Slice};
use std::ops::Range;

/// Parses a text that must be one array or object, such as the content of a string.
pub(crate) fn lone_value(
    text: &str,
    keys: &Vocabulary,
    mut parser: Parser,
) -> Option<(Parser, NodeId)> {
    parser.feed(Input { text, keys, complete: true, finished: false }, &mut ());
    let [only] = &parser.candidates[..] else { return None };
    let whole = only.ending == Ending::Closed && only.span == unwrapped(text, 0..text.len());
    let root = only.root;
    let is_clear = parser.caveats.iter().all(|&(_, caveat)| caveat == Caveat::EscapesBesideRaw);
    (whole && is_clear && parser.too_deep.is_none()).then_some((parser, root))
}

/// Parses the one array or object whose opener is at `at`. Gives where reading stopped, and the
/// candidate unless the brackets turned out to be prose.
pub(crate) fn value_at(
    input: Input<'_>,
    at: usize,
    parser: &mut Parser,
) -> (usize, Option<Candidate>) {
    parser.tree.clear();
    parser.marks.clear();
    parser.caveats.clear();
    let source = Source::new(input.text, true);
    let mut run =
        Run { parser, source, keys: input.keys, finished: input.finished, observer: &mut () };
    run.parser.pos = at + 1;
    if let Ok((Token::Open(kind), end)) = source.token(at)
        && run.begin_candidate(kind, at, end).is_ok()
    {
        while !matches!(run.parser.state, State::Prose) && run.step() {}
    }
    parser.state = State::Prose;
    (parser.pos.max(at + 1), parser.candidates.pop())
}

/// `range` without the whitespace, fences, tags and end-of-turn tokens at its ends.
pub(crate) fn unwrapped(text: &str, range: Range<usize>) -> Range<usize> {
    let is_tag = |name: &str| name.len() < 32 && !name.contains([' ', '"']);
    let mut body = &text[range];
    // Real wrappings are a few layers deep.
    for _ in 0..8 {
        body = body.trim_matches(is_space);
        if let Some(rest) = body.strip_prefix("```") {
            body = match rest.split_once('\n') {
                Some((language, code)) if is_tag(language.trim_end()) => code,
                _ => rest,
            };
        } else if let Some(rest) = body.strip_suffix("```") {
            body = rest;
        } else if let Some(rest) = body.strip_suffix('>')
            && let Some((rest, tag)) = rest.rsplit_once('<')
            && is_tag(tag)
        {
            body = rest;
        } else if let Some(rest) = body.strip_prefix('<')
            && let Some((tag, rest)) = rest.split_once('>')
            && is_tag(tag)
        {
            body = rest;
        } else {
            break;
        }
    }
    let start = body.as_ptr().addr() - text.as_ptr().addr();
    start..start + body.len()
}

/// The repairs of passing over what stands before and after `span`.
pub(crate) fn surroundings(text: &str, span: Range<usize>) -> impl Iterator<Item = Mark> {
    [0..span.start, span.end..text.len()].into_iter().filter_map(|side| {
        let is_content = |byte: &u8| !matches!(byte, b' ' | b'\n' | b'\r' | b'\t');
        let bytes = &text.as_bytes()[side.clone()];
        let (first, last) =
            (bytes.iter().position(is_content)?, bytes.iter().rposition(is_content)?);
        let language = bytes[first..=last].strip_prefix(b"```");
        let fence = language.is_some_and(|name| name.iter().all(u8::is_ascii_alphanumeric));
        let kind = if fence { RepairKind::CodeFence } else { RepairKind::SurroundingText };
        Some(Mark::new(kind, side.start + first..side.start + last + 1))
    })
}

/// Reads `span` as one string, or as one word or phrase with no quotes, and adds it to the tree.
pub(crate) fn scalar(text: &str, span: Range<usize>, parser: &mut Parser) -> Option<Candidate> {
    let first_mark = parser.marks.len();
    let node = string(text, span.clone(), parser).or_else(|| word(text, span.clone(), parser))?;
    let root = parser.tree.push(node);
    let marks = first_mark..parser.marks.len();
    Some(Candidate { root, span, marks, ending: Ending::Closed })
}

fn string(text: &str, span: Range<usize>, parser: &mut Parser) -> Option<Node> {
    let mut chars = text[span.clone()].chars();
    let quote = Quote::opened_by(chars.next()?)?;
    if !quote.may_close_with(chars.next_back()?) {
        return None;
    }
    let raw = chars.as_str();
    while let Some(c) = chars.next() {
        if c == '\\' {
            chars.next()?;
        } else if quote.may_close_with(c) {
            return None;
        }
    }
    let owned_from = parser.tree.owned.len();
    let backslashes =
        if parser.literal_escapes { Backslashes::Escapes } else { Backslashes::MayBeRaw };
    let escapes = Escapes { quote, is_key: false, backslashes };
    let Decoded { repair: escaped, caveat } =
        escape::decode(raw, escapes, &mut parser.tree.owned).ok()?;
    if let Some(caveat) = caveat {
        let index = parser.caveats.partition_point(|&(at, _)| at < span.start);
        parser.caveats.insert(index, (span.start, caveat));
    }
    if let Some(kind) = escaped {
        parser.marks.push(Mark::new(kind, span.clone()));
    }
    if quote != Quote::Double {
        parser.marks.push(Mark::new(RepairKind::Quotes, span.clone()));
    }
    if raw.as_bytes().iter().any(|&byte| byte < b' ') {
        parser.marks.push(Mark::new(RepairKind::ControlCharacter, span.clone()));
    }
    Some(Node::new(Kind::String, parser.tree.owned_since(owned_from), Slice::new(span)))
}

fn word(text: &str, span: Range<usize>, parser: &mut Parser) -> Option<Node> {
    let word = &text[span.clone()];
    if word.is_empty() || word.contains(['\n', '"', '{', '[']) {
        return None;
    }
    let (kind, is_json) = bare::literal(word).unwrap_or((Kind::Bare, false));
    if !is_json {
        let repair = if kind == Kind::Bare { RepairKind::BareValue } else { RepairKind::Literal };
        parser.marks.push(Mark::new(repair, span.clone()));
    }
    let span = Slice::new(span);
    Some(Node::new(kind, span, span))
}
