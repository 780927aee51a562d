//! Texts that are one value and nothing else.

use super::escape::{self, Escapes};
use super::source::{Quote, is_space};
use super::{Candidate, Ending, Input, Parser, bare};
use crate::basics::names::Vocabulary;
use crate::outcome::{Mark, RepairKind};
use crate::tree::{Kind, Node, NodeId, Slice};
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
    (whole && parser.too_deep.is_none()).then_some((parser, root))
}

/// `range` less the whitespace, fences, tags and end-of-turn tokens at its ends.
fn unwrapped(text: &str, range: Range<usize>) -> Range<usize> {
    let is_tag = |name: &str| name.len() < 32 && !name.contains([' ', '"']);
    let mut body = &text[range];
    // Real wrappings are a few layers deep.
    for _ in 0..8 {
        body = body.trim_matches(is_space);
        if let Some(rest) = body.strip_prefix("```") {
            let language =
                rest.split_once('\n').filter(|(language, _)| is_tag(language.trim_end()));
            body = language.map_or(rest, |(_, rest)| rest);
        } else if let Some(rest) = body.strip_suffix("```") {
            body = rest;
        } else if let Some((rest, tag)) =
            body.strip_suffix('>').and_then(|body| body.rsplit_once('<'))
            && is_tag(tag)
        {
            body = rest;
        } else if let Some((tag, rest)) =
            body.strip_prefix('<').and_then(|body| body.split_once('>'))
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

/// The scalar that is the whole reply, reasoning and wrappings aside, if there is one.
pub(crate) fn lone_scalar(text: &str, parser: &mut Parser) -> Option<Candidate> {
    // Beside brackets, only a string can be the answer, and its quote would stand outside them.
    if let [only] = &parser.candidates[..]
        && !text[..only.span.start]
            .bytes()
            .chain(text[only.span.end..].bytes())
            .any(|byte| byte == b'"')
    {
        return None;
    }
    let first_mark = parser.marks.len();
    let everything = unwrapped(text, 0..text.len());
    let answer = unwrapped(text, parser.prose.answer_start.min(text.len())..text.len());
    // Tags inside a reply that is one JSON string are its content, not reasoning.
    let is_one_string = text.trim_start_matches(is_space).starts_with('"');
    let node = is_one_string
        .then(|| string(text, everything, parser))
        .flatten()
        .or_else(|| string(text, answer.clone(), parser))
        .or_else(|| word(text, answer, parser))?;
    let (root, marks) = (parser.tree.push(node), first_mark..parser.marks.len());
    Some(Candidate {
        root,
        span: node.span.range(),
        marks,
        ending: Ending::Closed,
        rebracketed: false,
        before_stray_closer: false,
    })
}

fn string(text: &str, span: Range<usize>, parser: &mut Parser) -> Option<Node> {
    let mut chars = text[span.clone()].chars();
    let quote = Quote::opened_by(chars.next()?)?;
    chars.next_back().filter(|&last| quote.may_close_with(last))?;
    let raw = chars.as_str();
    while let Some(c) = chars.next() {
        if c == '\\' {
            chars.next()?;
        } else if quote.may_close_with(c) {
            return None;
        }
    }
    // Quotes of another kind around JSON are only decoration.
    if quote != Quote::Double && !parser.candidates.is_empty() {
        return None;
    }
    let owned_from = parser.tree.owned.len();
    let escapes = Escapes { quote, is_key: false, literal: parser.literal_escapes };
    let escaped = escape::decode(raw, escapes, &mut parser.tree.owned).ok()?;
    let quotes = (quote != Quote::Double).then_some(RepairKind::Quotes);
    let control = raw.contains(|c| c < ' ').then_some(RepairKind::ControlCharacter);
    let repairs = [escaped, quotes, control].into_iter().flatten();
    parser.marks.extend(repairs.map(|kind| Mark::new(kind, span.clone())));
    Some(Node::new(Kind::String, parser.tree.owned_since(owned_from), Slice::new(span)))
}

fn word(text: &str, span: Range<usize>, parser: &mut Parser) -> Option<Node> {
    let word = &text[span.clone()];
    if word.is_empty() || !parser.candidates.is_empty() || word.contains(['\n', '"', '{', '[']) {
        return None;
    }
    let (kind, repair) = match bare::literal(word) {
        Some((kind, is_json)) => (kind, (!is_json).then_some(RepairKind::Literal)),
        None => (Kind::Bare, Some(RepairKind::BareValue)),
    };
    parser.marks.extend(repair.map(|kind| Mark::new(kind, span.clone())));
    let span = Slice::new(span);
    Some(Node::new(kind, span, span))
}
