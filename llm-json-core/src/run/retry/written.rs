//! What a reply, or a part of one, had in it though it could not be read.

use crate::base::number::to_f64;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::lowercase_words;
use crate::read::answer::{Kind, Node};

#[derive(Clone)]
pub(super) struct Written {
    words: HashSet<String>,
    /// How often each number stands in it, by the bits of its `f64`.
    numbers: HashMap<u64, usize>,
}

impl Written {
    pub(super) fn of(text: &str) -> Self {
        let mut numbers = HashMap::default();
        for figure in text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-') {
            if let Ok(number) = figure.parse::<f64>() {
                *numbers.entry(number.to_bits()).or_default() += 1;
            }
        }
        // An escape such as `\n` is no part of the word after it.
        let unescaped = text.replace(r"\n", " ").replace(r"\t", " ");
        let mut words = HashSet::default();
        for text in [text, &unescaped] {
            for word in lowercase_words(text) {
                words.insert(word);
            }
        }
        Self { words, numbers }
    }

    pub(super) fn has_words(&self, text: &str) -> bool {
        lowercase_words(text).all(|word| self.words.contains(&word))
    }

    /// Whether it had each of `scalars`. A number must be there as often, or one is a copy of another.
    pub(super) fn has_each(&self, scalars: &[&Node]) -> Vec<bool> {
        let bits = |node: &Node| to_f64(&node.text).to_bits();
        let mut wanted: HashMap<u64, usize> = HashMap::default();
        for node in scalars {
            if node.kind == Kind::Number {
                *wanted.entry(bits(node)).or_default() += 1;
            }
        }
        let mut has_each = Vec::new();
        for node in scalars {
            has_each.push(match node.kind {
                Kind::Number => self.numbers.get(&bits(node)) >= wanted.get(&bits(node)),
                _ => self.has_words(&node.text),
            });
        }
        has_each
    }
}
