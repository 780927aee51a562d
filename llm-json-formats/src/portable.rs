//! Writes a pattern again from its meaning, in the little syntax that every engine reads alike.
//! Nothing of the author's spelling survives, so no odd spelling can reach a server.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Look};
use std::fmt::Write;

/// A class of more ranges, such as `\p{L}`, would swell the schema.
const MAX_RANGES: usize = 32;

/// A pattern with only literals, classes, groups, greedy counts, `|`, `^` and `$`.
#[derive(Clone, Debug)]
pub struct Portable {
    /// The pattern.
    pub text: String,
    /// The most copies of any one part that its counts unroll to.
    pub unrolled: u64,
    /// Whether it can be copied into a grammar of raw JSON text: it is anchored at both ends, needs
    /// no backslash, and matches only printable ASCII that JSON does not escape.
    pub suits_grammar: bool,
}

impl Portable {
    pub(crate) fn of(rust_pattern: &str) -> Option<Self> {
        let hir = regex_syntax::parse(rust_pattern).ok()?;
        let mut portable = Self { text: String::new(), unrolled: 1, suits_grammar: true };
        let is_look = |part: &Hir, look: Look| *part.kind() == HirKind::Look(look);
        match hir.kind() {
            HirKind::Concat(parts)
                if parts.len() > 2
                    && is_look(&parts[0], Look::Start)
                    && is_look(&parts[parts.len() - 1], Look::End) =>
            {
                portable.text.push('^');
                parts[1..parts.len() - 1].iter().try_for_each(|part| portable.write(part, 1))?;
                portable.text.push('$');
            }
            _ => {
                portable.write(&hir, 1)?;
                portable.suits_grammar = false;
            }
        }
        portable.suits_grammar &= !portable.text.contains('\\');
        Some(portable)
    }

    /// `copies` is how often the counts around `hir` repeat it.
    fn write(&mut self, hir: &Hir, copies: u64) -> Option<()> {
        self.unrolled = self.unrolled.max(copies);
        match hir.kind() {
            HirKind::Empty => self.suits_grammar = false,
            HirKind::Literal(bytes) => {
                str::from_utf8(&bytes.0).ok()?.chars().try_for_each(|c| self.literal(c))?
            }
            HirKind::Class(Class::Unicode(class)) => self.class(class)?,
            HirKind::Class(Class::Bytes(class)) => self.class(&class.to_unicode_class()?)?,
            HirKind::Look(look @ (Look::Start | Look::End)) => {
                self.text.push(if *look == Look::Start { '^' } else { '$' });
                self.suits_grammar = false;
            }
            HirKind::Look(_) => return None,
            HirKind::Capture(group) => self.write(&group.sub, copies)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.write(part, copies))?,
            HirKind::Alternation(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.text.push(if index == 0 { '(' } else { '|' });
                    self.write(branch, copies)?;
                }
                self.text.push(')');
            }
            HirKind::Repetition(repeated) => {
                // A grammar engine loops on a repeat of nothing.
                self.suits_grammar &= repeated.sub.properties().minimum_len() != Some(0);
                let is_atom = matches!(repeated.sub.kind(), HirKind::Class(_));
                self.text.extend((!is_atom).then_some('('));
                self.write(
                    &repeated.sub,
                    copies.saturating_mul(repeated.max.unwrap_or(repeated.min).max(1).into()),
                )?;
                self.text.extend((!is_atom).then_some(')'));
                match (repeated.min, repeated.max) {
                    (0, None) => write!(self.text, "*"),
                    (1, None) => write!(self.text, "+"),
                    (0, Some(1)) => write!(self.text, "?"),
                    (min, None) => write!(self.text, "{{{min},}}"),
                    (min, Some(max)) if min == max => write!(self.text, "{{{min}}}"),
                    (min, Some(max)) => write!(self.text, "{{{min},{max}}}"),
                }
                .ok()?;
            }
        }
        Some(())
    }

    fn literal(&mut self, c: char) -> Option<()> {
        let is_special = "$()*+.?{|}".contains(c);
        self.text.extend(is_special.then_some('['));
        self.char(c)?;
        self.text.extend(is_special.then_some(']'));
        Some(())
    }

    fn char(&mut self, c: char) -> Option<()> {
        self.suits_grammar &= matches!(c, ' '..='~') && c != '"';
        match c {
            '\\' | '[' | ']' | '^' => write!(self.text, "\\{c}").ok(),
            // An engine without the `u` flag sees two halves.
            '\u{10000}'.. => None,
            _ if c.is_alphanumeric() || matches!(c, ' '..='~') => write!(self.text, "{c}").ok(),
            _ => write!(self.text, "\\u{:04X}", u32::from(c)).ok(),
        }
    }

    fn class(&mut self, class: &ClassUnicode) -> Option<()> {
        let mut class = class.clone();
        let is_negated = class.ranges().last()?.end() == char::MAX;
        if is_negated {
            class.negate();
            self.suits_grammar = false;
        }
        if class.ranges().is_empty() {
            return write!(self.text, r"[\s\S]").ok();
        }
        (class.ranges().len() <= MAX_RANGES).then_some(())?;
        self.text.push_str(if is_negated { "[^" } else { "[" });
        // Punctuation is spelled out, so that no range can hide a quote or start with a `-`.
        let has = |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
        (' '..='~')
            .filter(|c| !c.is_alphanumeric() && *c != '-')
            .filter(has)
            .try_for_each(|c| self.char(c))?;
        for range in class.iter() {
            for (from, to) in
                [('\0', '\u{1F}'), ('0', '9'), ('A', 'Z'), ('a', 'z'), ('\u{7F}', char::MAX)]
            {
                let (from, to) = (range.start().max(from), range.end().min(to));
                if from < to {
                    self.char(from)?;
                    self.text.push('-');
                }
                if from <= to {
                    self.char(to)?;
                }
            }
        }
        self.text.push_str(if has(&'-') { "-]" } else { "]" });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Pattern;

    #[test]
    fn only_what_is_known_to_be_safe_is_written() {
        let written = |source: &str| {
            Pattern::ecma(source).unwrap().portable().map(|one| (one.text, one.suits_grammar))
        };
        for (source, text, suits_grammar) in [
            (r"^[a-z0-9\.]{3}$", "^[.0-9a-z]{3}$", true),
            (r"^[\w.-]+$", "^[._0-9A-Za-z-]+$", true),
            (r"^(?:ab|c)\.\d{2}?$", "^(ab|c)[.][0-9]{2}$", true),
            (r"^€?[0-9]{2}$", r"^(\u20AC)?[0-9]{2}$", false),
            (r"^é+$", "^(é)+$", false),
            (r"^[!-/]{6}$", r##"^[!"#$%&'()*+,./-]{6}$"##, false),
            (r"^(a*)+$", "^((a)*)+$", false),
            (r"\<a", "<a", false),
        ] {
            assert_eq!(written(source), Some((text.to_owned(), suits_grammar)), "{source}");
        }
        for source in [r"\bfoo", r"^\p{L}+$", r"^(?!a)b$", r"^\U0001F600$"] {
            assert_eq!(written(source), None, "{source}");
        }
    }
}
