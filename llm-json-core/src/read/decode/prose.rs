//! What a stretch of text outside the answer reads as: words, JSON or code.

use crate::base::syntax::{self, is_space};
use crate::base::text::{floor_boundary, is_among, words};

pub(super) const QUOTES: [char; 7] = ['"', '\'', '“', '”', '‘', '’', '„'];
pub(super) const COMMAS: [char; 4] = [',', '，', '、', ';'];
pub(super) const CLOSERS: [char; 4] = [']', '}', '］', '｝'];

/// Whether `text` has a closer that nothing in the residue opened. `open` is what has been opened.
pub(super) fn has_unmatched_closer(text: &str, follows_answer: bool, open: &mut Vec<char>) -> bool {
    let mut has_content = !follows_answer;
    for c in text.chars() {
        match c {
            '[' | '{' | '［' | '｛' | '(' => open.push(c),
            // Intervals pair a round bracket with a square one, as `(0, 1]` does.
            ')' => {
                open.pop_if(|opener| matches!(opener, '(' | '['));
            }
            _ if CLOSERS.contains(&c) => {
                let opener = open.pop();
                if opener.is_none() && has_content {
                    return true;
                }
            }
            _ => has_content |= !is_space(c) && !COMMAS.contains(&c),
        }
    }
    false
}

/// What follows the spaces, commas, closers and comments that `text` starts with, and whether
/// there was a comma.
pub(super) fn past_punctuation(mut text: &str) -> (&str, bool) {
    let mut has_comma = false;
    loop {
        text = text.trim_start_matches(|c| is_space(c) || CLOSERS.contains(&c) || c == ')');
        text = if let Some(rest) = text.strip_prefix([',', '，', '、']) {
            has_comma = true;
            rest
        } else if let Some(rest) = text.strip_prefix("/*") {
            rest.split_once("*/").map_or("", |(_, rest)| rest)
        } else if text.starts_with("//") || text.starts_with('#') {
            text.find('\n').map_or("", |end| &text[end..])
        } else {
            return (text, has_comma);
        };
    }
}

pub(super) fn without_trailing_comment(label: &str) -> &str {
    let label = label.trim_end();
    label
        .strip_suffix("*/")
        .and_then(|rest| rest.rsplit_once("/*"))
        .map_or(label, |(label, _)| label.trim_end())
}

pub(super) fn starts_json(text: &str) -> bool {
    let end = text.find(|c: char| !(c.is_ascii_alphanumeric() || "-.".contains(c)));
    let word = &text[..end.unwrap_or(text.len())];
    text.starts_with(QUOTES) || text.starts_with(['{', '[', '/']) || syntax::is_literal(word)
}

/// Whether `line` starts with one word, quoted or not, and a colon.
pub(super) fn starts_with_member(line: &str) -> bool {
    let Some((key, _)) = line.split_once([':', '：']) else { return false };
    key.starts_with(QUOTES) || !key.trim().contains(' ')
}

pub(super) fn is_sentence(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    text.ends_with(['.', '!', '?', ':', '。', '！', '？', '：'])
        || text.split(' ').count() > 3
        || is_among(first, "so thus then which where as")
}

/// Whether the last clause of `text` announces the answer and nothing else, as `So the answer is:`
/// does. `The distractor is:` and `The wrong answer:` do not.
pub(super) fn is_answer_label(text: &str) -> bool {
    const NOUNS: &str = "answer result output response json verdict label classification 答案";
    const OTHERS: &str = "the my final correct so thus therefore here s is your requested";
    let text = text.trim_end_matches(|c| is_space(c) || ":：*".contains(c));
    let near = &text[floor_boundary(text, text.len().saturating_sub(128))..];
    let clause = near.rsplit(['\n', '.', ',', '!', '。', '，']).next().unwrap_or_default();
    let mut has_noun = false;
    for word in words(clause) {
        if is_among(word, NOUNS) {
            has_noun = true;
        } else if !is_among(word, OTHERS) {
            return false;
        }
    }
    has_noun
}

/// Whether `label` announces a list and no citation, as `Here is the list of ids:` does.
pub(super) fn is_list_label(label: &str) -> bool {
    let head = label.split(" of ").next().unwrap_or_default().to_lowercase();
    let as_answer = head.replace("list", "answer").replace("array", "answer");
    is_answer_label(label) || as_answer != head && is_answer_label(&as_answer)
}

/// Whether `text`, which follows a value, computes something from it, as `* 3`, `[:2]` and `.sort()` do.
pub(super) fn is_operation(text: &str) -> bool {
    if let Some(name) = text.trim_start().strip_prefix('.') {
        return name.starts_with(|c: char| c.is_ascii_lowercase());
    }
    let line = text.lines().next().unwrap_or_default().trim();
    let is_operator = |c: char| "*+-/%|&^<>×÷".contains(c) || ('∀'..='⋿').contains(&c);
    let operand = line.strip_prefix('x').unwrap_or(line.trim_start_matches(is_operator));
    match (&line[..line.len() - operand.len()], operand.trim_start()) {
        ("", _) => line.starts_with("[:") || is_index(text),
        ("//", _) => false,
        // After a dash, words are a remark.
        ("-" | "--" | "->" | "x" | "/*", operand) => syntax::is_literal(operand),
        (_, operand) => {
            operand.starts_with(|c: char| c.is_ascii_digit() || "([{\"'".contains(c))
                || operand.starts_with(char::is_alphabetic) && !operand.contains(' ')
        }
    }
}

/// Whether `text` starts with an index or a slice, such as `[0]` or `[1:]`.
fn is_index(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('[') else { return false };
    let Some((inner, _)) = rest.split_once(']') else { return false };
    inner.chars().all(|c| c.is_alphanumeric() || ":-._".contains(c))
}
