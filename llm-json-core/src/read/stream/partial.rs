//! Typed values that fill in as events come. Each event changes only its own place, so the whole
//! costs linear time however often it is looked at.

use super::event::Event;
use crate::base::path::{Segment, split_first};
use crate::base::tree::{Cursor, DeError, Kind};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, HashMap};

/// A value that is still being written. It has your type's shape on every provider, and keeping it
/// up to date takes linear time, however often you look at it.
///
/// `#[llm(partial)]` on a struct `Recipe` makes a `PartialRecipe`, whose fields are `Option`s;
/// flattened fields are left out. A `String` grows, a `Vec` gains each finished item, and any other
/// field appears once it is finished and repaired, unless it is marked `#[llm(partial)]` too.
/// `#[llm(partial(Debug, Clone))]` on the struct lists what to derive.
///
/// ```
/// use llm_json_core::streaming::Partial;
/// use llm_json_core::{Extractor, LlmOutput};
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// #[llm(partial(Debug))]
/// struct Recipe {
///     name: String,
///     minutes: u16,
/// }
///
/// let mut recipe = PartialRecipe::default();
/// let mut shown = Vec::new();
/// let model = |_: &_| [r#"{"name": "Pan"#, r#"cakes", "minutes": "20"}"#];
/// Extractor::<Recipe>::new().run_stream("A recipe, please.", model, |event, _| {
///     recipe.apply(&event);
///     shown.push(format!("{recipe:?}"));
/// })?;
/// assert_eq!(shown[0], r#"PartialRecipe { name: Some("Pan"), minutes: None }"#);
/// assert_eq!(recipe.minutes, Some(20));
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
pub trait Partial: Default {
    /// Takes in one event of the stream. [`Event::Restart`] empties the value, and
    /// [`Event::Finished`] leaves it as it is.
    fn apply(&mut self, event: &Event) {
        match event {
            Event::Text { path, delta } => self.fill(path, Change::Text(delta)),
            Event::Field(part) | Event::Item(part) => {
                part.with_value(|value| {
                    self.fill(part.path(), Change::Value(value));
                    Some(())
                });
            }
            Event::Restart => *self = Self::default(),
            _ => {}
        }
    }

    #[doc(hidden)]
    fn fill(&mut self, path: &str, change: Change<'_>);
}

/// A type that has a [`Partial`] form: a struct with `#[llm(partial)]`, a `String`, or a `Vec`,
/// `Option`, `Box` or map of one.
#[diagnostic::on_unimplemented(
    note = "put `#[llm(partial)]` on `{Self}`, or take it off this field"
)]
pub trait HasPartial {
    /// That form.
    type Partial: Partial;
}

/// What a stream has just added at a path.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    /// More of a string.
    Text(&'a str),
    /// A finished value.
    Value(Cursor<'a>),
}

/// Passes `change` to the member or item that `path` leads to, or a whole value to each of them.
fn distribute(path: &str, change: Change<'_>, mut to: impl FnMut(Segment<'_>, &str, Change<'_>)) {
    match (split_first(path), change) {
        (Some((segment, rest)), _) => to(segment, rest, change),
        (None, Change::Value(value)) => {
            for (index, child) in value.children().enumerate() {
                let segment = if value.kind() == Kind::Array {
                    Segment::Index(index)
                } else {
                    Segment::Key(child.key().into())
                };
                to(segment, "", Change::Value(child));
            }
        }
        (None, Change::Text(_)) => {}
    }
}

/// Passes `change` to the field of a struct that it concerns.
pub fn fill_fields(path: &str, change: Change<'_>, mut field: impl FnMut(&str, &str, Change<'_>)) {
    distribute(path, change, |segment, rest, change| {
        if let Segment::Key(key) = segment {
            field(&key, rest, change);
        }
    });
}

/// Fills a field that appears only once it is finished.
pub fn fill_whole<T>(
    slot: &mut Option<T>,
    path: &str,
    change: Change<'_>,
    read: fn(Cursor<'_>) -> Result<Option<T>, DeError>,
) {
    if let ("", Change::Value(value)) = (path, change) {
        *slot = read(value).ok().flatten();
    }
}

/// Fills a field that is partial itself.
pub fn fill_within<P: Partial>(slot: &mut Option<P>, path: &str, change: Change<'_>) {
    match (path, change) {
        ("", Change::Value(value)) if value.kind() == Kind::Null => *slot = None,
        _ => slot.get_or_insert_default().fill(path, change),
    }
}

/// Fills a list that gains each item once that is finished.
pub fn fill_items<T: DeserializeOwned>(slot: &mut Option<Vec<T>>, path: &str, change: Change<'_>) {
    match (split_first(path), change) {
        (Some((_, "")), Change::Value(item)) => {
            let items = slot.get_or_insert_default();
            if let Ok(item) = T::deserialize(item) {
                items.push(item);
            }
        }
        _ => fill_whole(slot, path, change, |list| serde::Deserialize::deserialize(list)),
    }
}

impl Partial for String {
    fn fill(&mut self, _: &str, change: Change<'_>) {
        match change {
            Change::Text(delta) => self.push_str(delta),
            Change::Value(value) => value.text().clone_into(self),
        }
    }
}

impl<P: Partial> Partial for Vec<P> {
    fn fill(&mut self, path: &str, change: Change<'_>) {
        distribute(path, change, |segment, rest, change| {
            if let Segment::Index(index) = segment {
                self.resize_with(self.len().max(index + 1), P::default);
                self[index].fill(rest, change);
            }
        });
    }
}

impl<P: Partial> Partial for Option<P> {
    fn fill(&mut self, path: &str, change: Change<'_>) {
        fill_within(self, path, change);
    }
}

impl<P: Partial> Partial for Box<P> {
    fn fill(&mut self, path: &str, change: Change<'_>) {
        P::fill(self, path, change);
    }
}

impl HasPartial for String {
    type Partial = Self;
}

macro_rules! holders {
    ($($holder:ident)*) => {$(
        impl<T: HasPartial> HasPartial for $holder<T> {
            type Partial = $holder<T::Partial>;
        }
    )*};
}
holders!(Vec Option Box);

macro_rules! maps {
    ($($map:ident)*) => {$(
        impl<T: HasPartial> HasPartial for $map<String, T> {
            type Partial = $map<String, T::Partial>;
        }

        impl<P: Partial> Partial for $map<String, P> {
            fn fill(&mut self, path: &str, change: Change<'_>) {
                // A path shortens a very long key, which the finished map has in full.
                if path.is_empty() {
                    self.clear();
                }
                fill_fields(path, change, |key, rest, change| self.entry(key.to_owned()).or_default().fill(rest, change));
            }
        }
    )*};
}
maps!(BTreeMap HashMap);
