//! The key of an item: its fields that are marked `#[llm(key)]`.

use crate::base::text::{is_filler, words};
use crate::read::answer::{Kind, Node};
use crate::schema::{TyId, TypeGraph};

/// A text whose words are all shorter than this may be a symbol, as `Mb` and `MB` are.
const NAME_LETTERS: usize = 4;

/// Spacing does not count in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// Items of different variants are different items.
    ty: TyId,
    parts: Vec<Node>,
}

impl Key {
    /// The key of `item`, if it has every field of one.
    pub(super) fn of(item: &Node, graph: &TypeGraph) -> Option<Self> {
        let ty = item.ty?;
        let mut parts = Vec::new();
        for field in graph[ty].object()?.fields.iter().filter(|field| field.is_key) {
            let part = item.member(&field.name)?.judged();
            if part.is_null() || is_filler_text(part, graph) {
                return None;
            }
            parts.push(part.clone());
        }
        let key = (!parts.is_empty()).then_some(Self { ty, parts })?;
        Some(key.respelled(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")))
    }

    /// What the keys of one item have in common: a name may be written in capitals.
    pub(super) fn identity(&self) -> Self {
        self.respelled(|text| if is_name(text) { text.to_lowercase() } else { text.to_owned() })
    }

    /// What keys that look alike have in common: their letters and digits.
    pub(super) fn likeness(&self) -> Self {
        self.respelled(|text| words(text).collect::<String>().to_lowercase())
    }

    fn respelled(&self, respell: fn(&str) -> String) -> Self {
        let mut key = self.clone();
        for part in key.parts.iter_mut().filter(|part| part.kind == Kind::Text) {
            part.text = respell(&part.text).into();
        }
        key
    }
}

/// Whether `text` is cased as words are, and not as `mW` or the code `aB3x` is.
fn is_name(text: &str) -> bool {
    let is_word = |word: &str| {
        let rest = || word.chars().skip(1);
        word.chars().all(char::is_alphabetic)
            && (!rest().any(char::is_uppercase) || !word.contains(char::is_lowercase))
    };
    words(text).all(is_word) && words(text).any(|word| word.chars().count() >= NAME_LETTERS)
}

/// Whether `value` is a text such as `N/A`, and is no choice.
pub(super) fn is_filler_text(value: &Node, graph: &TypeGraph) -> bool {
    value.kind == Kind::Text
        && is_filler(&value.text)
        && !value.ty.is_some_and(|ty| graph[ty].is_choice())
}
