//! What a model says of its own answer, in words round it or in keys that nobody asked for.

use super::Suspicion;
use super::cues::Cues;
use super::strings::{Sign, is_filler, sign};
use super::tables::{ALL_WELL, ASIDES, Cue, HOLDERS, KEYS, OUT_OF, PARTS, SCALES, Topic, UNITS};
use crate::base::names::words;
use crate::base::table::HashMap;
use crate::base::text::{self, floor_boundary, has_word_among, is_among, is_any_of};
use crate::base::tree::{Cursor, Kind};
use std::sync::LazyLock;

/// Words this near before an answer speak of it. Those further up are the working that led to it.
pub(super) const LEAD_BYTES: usize = 400;
/// Only so many members of an object are looked at for each remark.
const MAX_MEMBERS: usize = 64;

/// An answer, and the words round it.
pub(crate) struct Said<'a> {
    pub(crate) before: &'a str,
    pub(crate) answer: Cursor<'a>,
    pub(crate) after: &'a str,
    /// Any reasoning that follows the answer.
    pub(crate) afterthought: &'a str,
    /// Whether a sentence is about a field that the answer leaves vacant, and so agrees with it.
    pub(crate) names_vacant_field: &'a dyn Fn(&str) -> bool,
}

/// The first sentence that speaks against the answer.
pub(crate) fn in_prose<'a>(said: &Said<'a>) -> Option<(Suspicion, &'a str)> {
    let lengths = list_lengths(said.answer, 2);
    let of_any = |sentence: &str, cues: Cues| {
        let is_lacking = cues.has(Cue::NotFound) || cues.has(Cue::Denial) && cues.has(Cue::Supply);
        let is_unable = cues.has(Cue::Inability) && said.answer.kind() != Kind::Null
            || is_lacking && !is_empty(said.answer);
        if cues.has(Cue::Invention) || is_unable && !(said.names_vacant_field)(sentence) {
            return Some(Suspicion::Disclaimed);
        }
        (!lengths.is_empty() && speaks_of_more(sentence, cues, &lengths))
            .then_some(Suspicion::Incomplete)
    };
    let near = floor_boundary(said.before, said.before.len().saturating_sub(LEAD_BYTES));
    let mut lead = sentences(&said.before[near..]);
    let mut next = sentences(&said.before[..near]).next().or_else(|| lead.next());
    while let Some(sentence) = next {
        next = lead.next();
        let cues = Cues::of_sentence(sentence);
        if next.is_none() && cues.has(Cue::Example) && points_ahead(sentence) {
            return Some((Suspicion::Disclaimed, sentence));
        }
        if let Some(suspicion) = of_any(sentence, cues) {
            return Some((suspicion, sentence));
        }
    }
    let first_line = said.after.trim_start().lines().next().unwrap_or_default();
    if !lengths.is_empty() && trails_off(first_line) {
        return Some((Suspicion::Incomplete, first_line));
    }
    for sentence in sentences(said.after) {
        let cues = Cues::of_sentence(sentence);
        let retracted = cues.has(Cue::Retraction).then_some(Suspicion::Retracted);
        if let Some(suspicion) = of_any(sentence, cues).or(retracted) {
            return Some((suspicion, sentence));
        }
    }
    let retracts = |sentence: &&str| Cues::of_sentence(sentence).has(Cue::Retraction);
    Some((Suspicion::Retracted, sentences(said.afterthought).find(retracts)?))
}

/// What a `comment` within an answer says against it. `follows_value` is whether it stands beside a
/// value that is not empty, which "not found" then contradicts.
pub(crate) fn in_comment(comment: &str, follows_value: bool) -> Option<Suspicion> {
    let words = comment.trim_matches(['/', '*', '#', ' ', '\r', '\n']);
    let cues = Cues::of_sentence(words);
    let is_lacking = cues.has(Cue::NotFound)
        || cues.has(Cue::Inability)
        || words.split([',', ';']).any(|clause| sign(clause.trim(), "") == Some(Sign::Filler));
    (cues.has(Cue::Invention) || follows_value && is_lacking).then_some(Suspicion::Disclaimed)
}

/// Whether `sentence` is about what follows it. "I will not run the tests." is not.
pub(super) fn points_ahead(sentence: &str) -> bool {
    let last = text::words(sentence).last().unwrap_or_default();
    !sentence.ends_with(['.', '!', '?', '。', '！', '？'])
        || is_among(last, "this these following below example g")
}

/// Those that have a letter or a digit.
pub(super) fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        while !text.is_empty() {
            let (sentence, rest) = text.split_at(sentence_len(text));
            text = rest;
            if sentence.contains(char::is_alphanumeric) {
                return Some(sentence.trim());
            }
        }
        None
    })
}

fn sentence_len(text: &str) -> usize {
    for (at, c) in text.char_indices() {
        match c {
            '.' | '!' | '?' if text[at + 1..].starts_with(char::is_whitespace) => return at + 1,
            '\n' | '。' | '！' | '？' => return at + c.len_utf8(),
            _ => {}
        }
    }
    text.len()
}

/// Whether `line` opens with an ellipsis, be it in a comment or in brackets.
fn trails_off(line: &str) -> bool {
    text::starts_with_ellipsis(line.trim_start_matches(['/', '*', '#', '(', '[', ',', ' ']))
}

/// Whether `sentence` says that there are more items than a list of one of these `lengths` has.
fn speaks_of_more(sentence: &str, cues: Cues, lengths: &[usize]) -> bool {
    let is_left_out = cues.has(Cue::Remainder) && cues.has(Cue::LeftOut);
    if cues.has(Cue::Omission) || cues.has(Cue::MoreItems) || is_left_out || heads_part(sentence) {
        return true;
    }
    // As in `the first 2 of 60`.
    let mut count = None;
    let mut is_joined = false;
    for word in text::words(sentence) {
        match word.parse::<usize>() {
            Ok(all) if is_joined && count.is_some_and(|count| count < all) => return true,
            Ok(number) => (count, is_joined) = (lengths.contains(&number).then_some(number), false),
            Err(_) if is_among(word, OUT_OF) => is_joined = true,
            Err(_) => count = None,
        }
    }
    false
}

/// Whether `sentence` is a heading such as `Part 1 of 3` or `Here is page 1/3`, and not of the last part.
fn heads_part(sentence: &str) -> bool {
    let mut words = Vec::new();
    for word in text::words(sentence) {
        if !is_among(word, OUT_OF) && !is_among(word, "here this is s") {
            words.push(word);
        }
        if words.len() > 3 {
            return false;
        }
    }
    let [part, number, all] = words[..] else { return false };
    let (Ok(number), Ok(all)) = (number.parse::<u32>(), all.parse::<u32>()) else { return false };
    is_among(part, PARTS) && number < all
}

/// The lengths of `value`, if it is a list, or of the lists up to `depth` objects within it.
fn list_lengths(value: Cursor<'_>, depth: usize) -> Vec<usize> {
    if value.kind() == Kind::Array {
        return vec![value.children().len()];
    }
    let mut lengths = Vec::new();
    if depth > 0 {
        for member in value.members().take(MAX_MEMBERS) {
            lengths.append(&mut list_lengths(member, depth - 1));
        }
    }
    lengths
}

fn is_empty(value: Cursor<'_>) -> bool {
    match value.kind() {
        Kind::Array | Kind::Object => {
            value.children().len() <= MAX_MEMBERS && value.children().all(is_empty)
        }
        kind => kind == Kind::Null || value.text().trim().is_empty(),
    }
}

/// What `member`, whose key is not declared, says against the object `host` that it was in.
pub(crate) fn in_key(member: Cursor<'_>, host: Cursor<'_>) -> Option<Suspicion> {
    let text = member.text().trim();
    if is_empty(member) {
        return None;
    }
    if member.kind() == Kind::Object && is_among(member.key(), HOLDERS) {
        for inner in member.members().take(MAX_MEMBERS) {
            if let Some(suspicion) = in_key(inner, host) {
                return Some(suspicion);
            }
        }
        return None;
    }
    let is_yes = is_any_of(text, &["true", "yes", "1"]);
    let is_no = is_any_of(text, &["false", "no", "0"]);
    let is_nothing = is_no || member.kind().is_text() && is_filler(text);
    let is_well = ALL_WELL.split('|').any(|word| word.eq_ignore_ascii_case(text));
    let lengths = || list_lengths(host, 1);
    let is_count = || text.parse().is_ok_and(|count| lengths().contains(&count));
    let has_figure = || host.members().take(MAX_MEMBERS).any(|value| !value.kind().is_text());
    let is_ellipsis = trails_off(member.key()) || trails_off(text);
    match topic(member.key(), host) {
        _ if is_ellipsis && !lengths().is_empty() => Some(Suspicion::Incomplete),
        _ if is_scale(member) && has_figure() => Some(Suspicion::Scaled),
        Some(Topic::Invention) if is_yes => Some(Suspicion::Disclaimed),
        Some(Topic::Failure) if !is_nothing && !is_well => Some(Suspicion::Disclaimed),
        Some(Topic::Success) if !is_yes && !is_well && !is_count() => Some(Suspicion::Disclaimed),
        Some(Topic::MoreItems) if !is_nothing => Some(Suspicion::Incomplete),
        Some(Topic::Completeness) if !is_yes && !is_well => Some(Suspicion::Incomplete),
        Some(Topic::Count) if text.parse::<usize>().is_ok() && !lengths().is_empty() => {
            (!is_count()).then_some(Suspicion::Incomplete)
        }
        Some(Topic::Note) => {
            let names_vacant_field = &|_: &str| false;
            let note = Said {
                before: "",
                answer: host,
                after: text,
                afterthought: "",
                names_vacant_field,
            };
            Some(in_prose(&note)?.0)
        }
        _ => None,
    }
}

/// Whether `member` is one such as `"unit": "USD million"`, `"scale": 1000` or `"in_thousands": true`.
fn is_scale(member: Cursor<'_>) -> bool {
    let has_scale = |text: &str| text::words(text).take(4).any(|word| is_among(word, SCALES));
    let text = member.text().trim();
    // `"5 million"` is a figure of its own.
    let is_figure = text.as_bytes().iter().any(|byte| matches!(byte, b'1'..=b'9'));
    has_scale(text) && !is_figure
        || member.kind() == Kind::True && has_scale(member.key())
        || is_among(member.key(), UNITS)
            && (matches!(text, "k" | "K" | "M" | "B") || text.starts_with("1000"))
}

/// Whether `key` is one under which a model explains itself.
pub(crate) fn is_aside(key: &str) -> bool {
    has_word_among(key, ASIDES)
}

/// What `key` is about, if its other words are neutral or name a list of `host`. So `error_code` and
/// `total_rows` have a topic, and `margin_of_error` has none.
fn topic(key: &str, host: Cursor<'_>) -> Option<Topic> {
    static RANKS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
        let mut ranks = HashMap::default();
        for (rank, (_, row)) in KEYS.iter().enumerate() {
            for name in row.split(' ') {
                for word in words(name) {
                    ranks.insert(word, rank);
                }
            }
        }
        ranks
    });
    let own = words(key);
    let mut first = KEYS.len();
    for word in &own {
        if let Some(&rank) = RANKS.get(word) {
            first = first.min(rank);
        }
    }
    let &(topic, _) = KEYS.get(first)?;
    own.iter().all(|word| RANKS.contains_key(word) || names_list(word, host)).then_some(topic)
}

/// Whether the key of a list of `host` has `word`.
fn names_list(word: &String, host: Cursor<'_>) -> bool {
    for member in host.members().take(MAX_MEMBERS) {
        if member.kind() == Kind::Array && words(member.key()).contains(word) {
            return true;
        }
    }
    false
}
