//! What an exchange makes of a reply.

use crate::base::outcome::{Doubt, Issue, Parsed, Rejection, Repair};
use crate::read::answer::{Build, Change, Node};
use crate::source::{AllPlaces, Evidence};
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;

pub(crate) struct Reading<T> {
    pub(crate) result: Result<Parsed<T>, Rejection>,
    /// The value as JSON, if an observer, a second opinion or a least probability needs it.
    pub(crate) answer: Option<String>,
    /// The earlier answer with this reply's parts in it. It is then what was read.
    pub(crate) merged: Option<String>,
    pub(crate) warnings: Vec<Issue>,
    pub(crate) findings: Findings,
}

/// What is known of a value besides its issues.
#[derive(Default)]
pub(crate) struct Findings {
    /// The value as a tree, if an observer, a second opinion or a least probability needs it.
    pub(crate) tree: Option<Node>,
    /// That tree as JSON, once a piece or an opinion has ended with it.
    pub(crate) json: Option<String>,
    pub(crate) doubts: Vec<Doubt>,
    /// What to ask the model, if a retry is left, before the value passes with those doubts.
    pub(crate) queries: Vec<Issue>,
    pub(crate) evidence: BTreeMap<String, Evidence>,
    /// For a piece, all the places of each value, with its path.
    pub(crate) places: Vec<(String, AllPlaces)>,
    /// The repairs of each earlier reply that a part of the value was kept from, by its attempt.
    pub(crate) kept_repairs: Vec<(usize, Vec<Repair>)>,
    /// What an update has changed.
    pub(crate) changes: Vec<Change>,
}

impl<T: DeserializeOwned> Reading<T> {
    /// What `read` makes of a reply. It is given a callback that deserializes the accepted answer as a `T`.
    pub(crate) fn built(read: impl FnOnce(Build<'_>) -> Reading<()>) -> Self {
        let mut value = None;
        let reading = read(&mut |fitted| T::deserialize(fitted).map(|built| value = Some(built)));
        reading.map(|()| value.expect("an answer is built before it is accepted"))
    }
}

impl<T> Reading<T> {
    pub(crate) fn map<U>(self, change: impl FnOnce(T) -> U) -> Reading<U> {
        let Self { result, answer, merged, warnings, findings } = self;
        let result =
            result.map(|Parsed { value, repairs }| Parsed { value: change(value), repairs });
        Reading { result, answer, merged, warnings, findings }
    }
}

impl<T> From<Result<Parsed<T>, Rejection>> for Reading<T> {
    fn from(result: Result<Parsed<T>, Rejection>) -> Self {
        Self {
            result,
            answer: None,
            merged: None,
            warnings: Vec::new(),
            findings: Findings::default(),
        }
    }
}
