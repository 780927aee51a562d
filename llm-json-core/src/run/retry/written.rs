//! What a reply, or a part of one, had in it though it could not be read.

use crate::base::number::to_f64;
use crate::base::text::lowercase_words;
use crate::read::answer::{Kind, Node};
use std::collections::{HashMap, HashSet};

#[derive(Clone)]
pub(super) struct Written {
    words: HashSet<String>,
    /// How often each number stands in it, by the bits of its `f64`.
    numbers: HashMap<u64, usize>,
}

impl Written {
    pub(super) fn of(text: &str) -> Self {
        let mut numbers = HashMap::new();
        for figure in text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-') {
            if let Ok(number) = figure.parse::<f64>() {
                *numbers.entry(number.to_bits()).or_default() += 1;
            }
        }
        // An escape such as `\n` is no part of the word after it.
        let unescaped = text.replace(r"\n", " ").replace(r"\t", " ");
        Self { words: lowercase_words(text).chain(lowercase_words(&unescaped)).collect(), numbers }
    }

    pub(super) fn has_words(&self, text: &str) -> bool {
        lowercase_words(text).all(|word| self.words.contains(&word))
    }

    /// Whether it had each of `scalars`. A number must be there as often, or one is a copy of another.
    pub(super) fn has_each(&self, scalars: &[&Node]) -> Vec<bool> {
        let bits = |node: &Node| to_f64(&node.text).to_bits();
        let mut wanted: HashMap<u64, usize> = HashMap::new();
        for number in scalars.iter().filter(|node| node.kind == Kind::Number) {
            *wanted.entry(bits(number)).or_default() += 1;
        }
        let has = |node: &&Node| match node.kind {
            Kind::Number => self.numbers.get(&bits(node)) >= wanted.get(&bits(node)),
            _ => self.has_words(&node.text),
        };
        scalars.iter().map(has).collect()
    }
}
