//! When two spellings are the same key or choice, and when they only look alike.

use super::table::{HashMap, HashSet};
use super::text::is_any_of;
use unicode_normalization::UnicodeNormalization;

/// `name` without letter case, Unicode form, outer spaces and separators between words.
///
/// A separator at either end or between digits carries meaning (`-1`, `A-`, `1-2`), so it stays.
pub(crate) fn fold(name: &str) -> String {
    let mut folded = String::with_capacity(name.len());
    let mut composed = String::new();
    let name = if name.is_ascii() {
        name.trim()
    } else {
        for c in name.trim().nfc() {
            if let Some(plain) = plain_form(c) {
                composed.push(plain);
            }
        }
        &composed
    };
    let mut word_end = 0;
    let mut previous = ' ';
    for (at, c) in name.char_indices() {
        if is_separator(c) {
            continue;
        }
        let joins_words = previous.is_alphanumeric()
            && c.is_alphanumeric()
            && !(previous.is_numeric() && c.is_numeric());
        if !joins_words {
            folded.push_str(&name[word_end..at]);
        }
        if c.is_ascii() {
            folded.push(c.to_ascii_lowercase());
        } else {
            folded.extend(c.to_lowercase());
        }
        previous = c;
        word_end = at + c.len_utf8();
    }
    folded + &name[word_end..]
}

/// The plain form of a typographic character, or `None` for an invisible one.
fn plain_form(c: char) -> Option<char> {
    match c {
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' => Some('"'),
        '\u{2010}'..='\u{2014}' | '−' => Some('-'),
        '！'..='～' => char::from_u32(c as u32 - '！' as u32 + '!' as u32),
        '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => None,
        _ => Some(c),
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, '_' | '-') || c.is_whitespace()
}

/// Whether `written` may have been meant as `declared`. This only ever rejects or hints.
pub(crate) fn resembles(written: &str, declared: &str) -> bool {
    if written.len() > 4 * declared.len() + 16 {
        return false;
    }
    let (written, declared) = (fold(written), fold(declared));
    let shorter = written.chars().count().min(declared.chars().count());
    let slips = match shorter {
        0..=1 => 0,
        2..=5 => 1,
        _ => 2,
    };
    let extends = |long: &str, short: &str| {
        long.starts_with(short) || (shorter >= 4 && long.ends_with(short))
    };
    strsim::osa_distance(&written, &declared) <= slips
        || (shorter >= 3 && (extends(&written, &declared) || extends(&declared, &written)))
}

/// Whether two keys have a word in common, as `date_due` and `dueDate` do, or `category` and
/// `categories`. This only ever rejects or hints.
pub(crate) fn share_a_word(a: &[String], b: &[String]) -> bool {
    a.iter().any(|word| b.contains(word))
}

/// The words of a key that say what it is about.
pub(crate) fn words(key: &str) -> Vec<String> {
    const FILLERS: &[&str] = &["is", "has", "of", "at", "by", "to", "in", "on", "the", "a"];
    words_but(key, FILLERS)
}

/// The words of a key but for `fillers`, in lower case and without the endings of plurals.
pub(crate) fn words_but(key: &str, fillers: &[&str]) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in key.chars().take(128) {
        let starts_word =
            c.is_uppercase() && previous.is_lowercase() || c.is_numeric() != previous.is_numeric();
        if starts_word {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    let mut words = Vec::new();
    for word in spaced.split(|c: char| !c.is_alphabetic()) {
        if word.is_empty() || fillers.contains(&word) {
            continue;
        }
        let singular = match word.strip_suffix("ies") {
            Some(stem) => format!("{stem}y"),
            None => word.trim_end_matches(['s', 'e']).to_owned(),
        };
        words.push(if singular.len() < 2 { word.to_owned() } else { singular });
    }
    words
}

/// Whether `word` names a type, as it does where a model copies a schema in place of a value.
pub(crate) fn is_type_name(word: &str) -> bool {
    const TYPES: &[&str] = &[
        "string", "str", "number", "float", "integer", "int", "boolean", "bool", "object", "array",
    ];
    is_any_of(word, TYPES)
}

/// How a spelling matched, from the closest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    /// The declared name.
    Exact,
    /// A `#[serde(alias)]`, which is as good as the name.
    Alias,
    /// An `#[llm(alias)]` or `#[llm(synonyms)]` entry.
    Synonym,
    /// One of the above in another letter case or with other separators.
    Respelled,
}

/// The spellings of a set of keys or choices, each leading to an index.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spellings {
    written: HashMap<String, (usize, Match)>,
    folded: HashMap<String, usize>,
    /// Where two indices fold alike, so that neither is matched loosely.
    shared: HashSet<String>,
    longest: usize,
}

impl Spellings {
    pub(crate) fn insert(&mut self, spelling: &str, index: usize, how: Match) {
        let entry = self.written.entry(spelling.to_owned()).or_insert((index, how));
        if how < entry.1 {
            *entry = (index, how);
        }
        let folded = fold(spelling);
        self.longest = self.longest.max(folded.chars().count());
        if let Some(&owner) = self.folded.get(&folded)
            && owner != index
        {
            self.shared.insert(folded);
        } else {
            self.folded.insert(folded, index);
        }
    }

    pub(crate) fn find(&self, text: &str) -> Option<(usize, Match)> {
        // A map has no names, and many keys to look up.
        if self.written.is_empty() {
            return None;
        }
        if let Some(&found) = self.written.get(text) {
            return Some(found);
        }
        let folded = fold(text);
        let index = *self.folded.get(&folded)?;
        (!self.shared.contains(&folded)).then_some((index, Match::Respelled))
    }

    pub(crate) fn has_exactly(&self, text: &str) -> bool {
        self.written.contains_key(text)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, usize, Match)> {
        self.written.iter().map(|(spelling, &(index, how))| (spelling.as_str(), index, how))
    }

    /// No text with more letters and digits than this can match.
    pub(crate) fn longest(&self) -> usize {
        self.longest
    }
}

/// What the backslashes of a string may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Backslashes {
    /// Escapes, or what the model did not double, as in TeX.
    #[default]
    MayBeRaw,
    /// Escapes alone.
    Escapes,
    /// Its key has fields of both kinds, so only what they read alike is taken.
    Disputed,
}

/// Every key that a schema declares, at any depth.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vocabulary {
    written: HashSet<String>,
    /// Those of verbatim fields, folded.
    verbatim: HashSet<String>,
    /// Those of other fields, folded.
    ordinary: HashSet<String>,
    /// Whether the schema also holds maps or free-form values, where any key belongs.
    pub(crate) open: bool,
}

impl Vocabulary {
    pub(crate) fn insert(&mut self, key: &str, is_verbatim: bool) {
        let folded = if is_verbatim { &mut self.verbatim } else { &mut self.ordinary };
        folded.insert(fold(key));
        self.written.insert(key.to_owned());
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        for key in &other.written {
            let own = other.backslashes(key).unwrap_or_default();
            self.insert(key, own != Backslashes::MayBeRaw);
            self.insert(key, own == Backslashes::Escapes);
        }
        self.open |= other.open;
    }

    pub(crate) fn knows(&self, key: &str) -> bool {
        self.knows_exactly(key) || self.backslashes(key).is_some()
    }

    pub(crate) fn has_verbatim(&self) -> bool {
        !self.verbatim.is_empty()
    }

    /// How the strings under `key` are read, if it is declared.
    pub(crate) fn backslashes(&self, key: &str) -> Option<Backslashes> {
        let folded = fold(key);
        match (self.verbatim.contains(&folded), self.ordinary.contains(&folded)) {
            (true, true) => Some(Backslashes::Disputed),
            (true, false) => Some(Backslashes::Escapes),
            (false, true) => Some(Backslashes::MayBeRaw),
            (false, false) => None,
        }
    }

    pub(crate) fn knows_exactly(&self, key: &str) -> bool {
        self.written.contains(key)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_joins_words_and_keeps_signs() {
        for (a, b) in [("firstName", "first_name"), (" In Progress", "in-progress"), ("ÉTÉ", "été")]
        {
            assert_eq!(fold(a), fold(b));
        }
        for (a, b) in [("-1", "1"), ("A-", "A"), ("1-2", "12"), ("C++", "C"), ("_id", "id")] {
            assert_ne!(fold(a), fold(b));
        }
    }

    #[test]
    fn a_spelling_shared_by_two_names_matches_neither() {
        let mut units = Spellings::default();
        units.insert("mW", 0, Match::Exact);
        units.insert("MW", 1, Match::Exact);
        assert_eq!(units.find("MW"), Some((1, Match::Exact)));
        assert_eq!(units.find("mw"), None);
    }
}
