//! Writes a pattern again from its meaning, in the little syntax that every engine reads alike:
//! literals, classes, groups, greedy counts, `|`, `^` and `$`.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look, Repetition};

/// A class of more ranges, such as `\p{L}`, would swell the schema.
const MAX_RANGES: usize = 32;
/// All characters but ASCII's punctuation and space.
const RANGED: [(char, char); 5] =
    [('\0', '\u{1F}'), ('0', '9'), ('A', 'Z'), ('a', 'z'), ('\u{7F}', char::MAX)];

/// `None` if the pattern needs more than that syntax.
pub(crate) fn portable(rust_pattern: &str) -> Option<String> {
    written(&regex_syntax::parse(rust_pattern).ok()?)
}

fn written(hir: &Hir) -> Option<String> {
    match hir.kind() {
        HirKind::Empty => Some(String::new()),
        HirKind::Literal(bytes) => str::from_utf8(&bytes.0).ok()?.chars().map(literal).collect(),
        HirKind::Class(Class::Unicode(unicode)) => class(unicode.clone()),
        HirKind::Class(Class::Bytes(bytes)) => class(bytes.to_unicode_class()?),
        HirKind::Look(Look::Start) => Some("^".to_owned()),
        HirKind::Look(Look::End) => Some("$".to_owned()),
        HirKind::Look(_) => None,
        HirKind::Capture(group) => written(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(written).collect(),
        HirKind::Alternation(branches) => {
            let branches: Vec<String> = branches.iter().map(written).collect::<Option<_>>()?;
            Some(format!("({})", branches.join("|")))
        }
        HirKind::Repetition(repeated) => repetition(repeated),
    }
}

fn repetition(repeated: &Repetition) -> Option<String> {
    let count = match (repeated.min, repeated.max) {
        (0, None) => "*".to_owned(),
        (1, None) => "+".to_owned(),
        (0, Some(1)) => "?".to_owned(),
        (min, None) => format!("{{{min},}}"),
        (min, Some(max)) if min == max => format!("{{{min}}}"),
        (min, Some(max)) => format!("{{{min},{max}}}"),
    };
    let part = written(&repeated.sub)?;
    let is_atom = matches!(repeated.sub.kind(), HirKind::Class(_));
    Some(if is_atom { format!("{part}{count}") } else { format!("({part}){count}") })
}

fn literal(c: char) -> Option<String> {
    if "$()*+.?{|}".contains(c) { Some(format!("[{c}]")) } else { escaped(c) }
}

fn escaped(c: char) -> Option<String> {
    match c {
        '\\' | '[' | ']' | '^' => Some(format!("\\{c}")),
        // An engine without the `u` flag sees two halves.
        '\u{10000}'.. => None,
        _ if c.is_alphanumeric() || matches!(c, ' '..='~') => Some(c.to_string()),
        _ => Some(format!("\\u{:04X}", u32::from(c))),
    }
}

fn class(mut class: ClassUnicode) -> Option<String> {
    let is_negated = class.ranges().last()?.end() == char::MAX;
    if is_negated {
        class.negate();
    }
    if class.ranges().is_empty() {
        return Some(r"[\s\S]".to_owned());
    }
    if class.ranges().len() > MAX_RANGES {
        return None;
    }
    let has = |c: char| class.iter().any(|range| (range.start()..=range.end()).contains(&c));
    let mut text = String::from(if is_negated { "[^" } else { "[" });
    // Punctuation is spelled out, so that no range can hide a quote or start with a `-`.
    for c in ' '..='~' {
        if !c.is_alphanumeric() && c != '-' && has(c) {
            text += &escaped(c)?;
        }
    }
    for range in class.iter() {
        for (first, last) in RANGED {
            let from = range.start().max(first);
            let to = range.end().min(last);
            if from < to {
                text += &escaped(from)?;
                text.push('-');
            }
            if from <= to {
                text += &escaped(to)?;
            }
        }
    }
    text.push_str(if has('-') { "-]" } else { "]" });
    Some(text)
}

#[cfg(test)]
mod tests {
    use crate::Pattern;

    #[test]
    fn only_what_is_known_to_be_safe_is_written() {
        let written = |source: &str| Pattern::ecma(source).unwrap().portable();
        for (source, text) in [
            (r"^[a-z0-9\.]{3}$", "^[.0-9a-z]{3}$"),
            (r"^[\w.-]+$", "^[._0-9A-Za-z-]+$"),
            (r"^(?:ab|c)\.\d{2}?$", "^(ab|c)[.][0-9]{2}$"),
            (r"^€?[0-9]{2}$", r"^(\u20AC)?[0-9]{2}$"),
            (r"^é+$", "^(é)+$"),
            (r"^[!-/]{6}$", r##"^[!"#$%&'()*+,./-]{6}$"##),
            (r"^(a*)+$", "^((a)*)+$"),
            (r"\<a", "<a"),
        ] {
            assert_eq!(written(source).as_deref(), Some(text), "{source}");
        }
        for source in [r"\bfoo", r"^\p{L}+$", r"^(?!a)b$", r"^\U0001F600$"] {
            assert_eq!(written(source), None, "{source}");
        }
    }
}
