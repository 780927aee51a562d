//! Finds the phrases of the tables in a text.

use super::tables::{Cue, REMARKS, VALUES};
use crate::base::automaton::{Automaton, START};
use crate::base::text::is_unspaced;
use std::sync::LazyLock;

/// The cues that a text has.
#[derive(Clone, Copy, Default)]
pub(super) struct Cues(u32);

impl Cues {
    /// Of a whole string.
    pub(super) fn of_value(text: &str) -> Self {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(VALUES));
        FINDER.find(text)
    }

    pub(super) fn of_sentence(text: &str) -> Self {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| {
            let mut tables = REMARKS.to_vec();
            for &(cue, rows) in VALUES {
                if cue == Cue::MoreItems {
                    tables.push((cue, rows));
                }
            }
            Finder::new(&tables)
        });
        FINDER.find(text)
    }

    pub(super) fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }
}

struct Finder {
    automaton: Automaton,
    /// One for each of its patterns.
    cues: Vec<Cue>,
}

impl Finder {
    fn new(tables: &[(Cue, &[&str])]) -> Self {
        let mut patterns = Vec::new();
        let mut cues = Vec::new();
        for (cue, rows) in tables {
            for phrase in phrases(rows) {
                // A phrase is whole words, in the scripts that show where one ends.
                let before = if phrase.starts_with(is_unspaced) { "" } else { " " };
                let after = if phrase.ends_with(is_unspaced) { "" } else { " " };
                patterns.push(format!("{before}{phrase}{after}"));
                cues.push(*cue);
            }
        }
        let mut bytes = Vec::with_capacity(patterns.len());
        for pattern in &patterns {
            bytes.push(pattern.as_bytes());
        }
        Self { automaton: Automaton::new(&bytes), cues }
    }

    fn find(&self, text: &str) -> Cues {
        let mut cues = Cues::default();
        let mut state = START;
        for byte in reduced(text).bytes() {
            state = self.automaton.next(state, byte);
            self.automaton.for_each_match(state, |index| cues.0 |= 1 << self.cues[index] as u32);
        }
        cues
    }
}

/// Each phrase that the rows of a table stand for.
fn phrases(rows: &[&str]) -> Vec<String> {
    let mut all = Vec::new();
    for row in rows {
        let mut phrases = vec![String::new()];
        for slot in row.split(" + ") {
            for start in std::mem::take(&mut phrases) {
                for word in slot.split('|') {
                    phrases.push(format!("{start} {word}").trim().to_owned());
                }
            }
        }
        all.append(&mut phrases);
    }
    all
}

/// `text` as the tables are written: ` ^ wait , its # $ ` for `Wait, it's 14!`.
fn reduced(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 8);
    words.push_str(" ^ ");
    for c in text.chars() {
        let sign = match c {
            '\'' | '’' => continue,
            '0'..='9' => "# ",
            ',' | ':' | ';' | '—' | '–' | '，' | '：' | '、' => ", ",
            _ if c.is_alphabetic() => {
                words.extend(c.to_lowercase());
                continue;
            }
            _ => "",
        };
        if !words.ends_with(' ') {
            words.push(' ');
        }
        if !words.ends_with(sign) {
            words.push_str(sign);
        }
    }
    let ends_in_word = text.trim_end_matches(['\'', '’']).ends_with(char::is_alphabetic);
    words.push_str(if ends_in_word { " $ " } else { "$ " });
    words
}

/// Whether a phrase of [`VALUES`] may start as `bytes` do. It clears nearly every string with one look.
#[inline(always)]
pub(super) fn may_start_value(bytes: &[u8]) -> bool {
    static STARTS: LazyLock<[u64; START_BITS / 64]> = LazyLock::new(|| {
        let mut starts = [0; START_BITS / 64];
        for (_, rows) in VALUES {
            for phrase in phrases(rows) {
                let lower = phrase.trim_start_matches(['^', '#', ' ']);
                let first = lower.chars().next().map_or(0, char::len_utf8);
                let capitalised = lower[..first].to_uppercase() + &lower[first..];
                for spelling in [lower, &capitalised, &lower.to_uppercase()] {
                    let bit = start_bit(spelling.as_bytes());
                    starts[bit / 64] |= 1 << (bit % 64);
                }
            }
        }
        starts
    });
    let bit = start_bit(bytes);
    STARTS[bit / 64] & 1 << (bit % 64) != 0
}

const START_BITS: usize = 1 << 15;

/// A hash of the first four bytes, in which ASCII has no case and all but its letters are alike.
#[inline(always)]
fn start_bit(bytes: &[u8]) -> usize {
    static FOLDED: [u8; 256] = {
        let (mut table, mut index) = ([0; 256], 0);
        while index < table.len() {
            let byte = index as u8;
            if byte.is_ascii_alphabetic() || !byte.is_ascii() {
                table[index] = byte.to_ascii_lowercase();
            }
            index += 1;
        }
        table
    };
    let folded = |at: usize| bytes.get(at).map_or(0, |&byte| FOLDED[usize::from(byte)]);
    let start = u32::from_le_bytes([folded(0), folded(1), folded(2), folded(3)]);
    (start.wrapping_mul(0x9E37_79B1) >> (u32::BITS - START_BITS.ilog2())) as usize
}
