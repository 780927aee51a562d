//! Stands in for `rows` when the `sources` feature is off, so that no task has rows to leave out.

use super::{AllPlaces, Source};
use crate::base::outcome::{Doubt, Issue};
use crate::read::answer::Node;
use crate::schema::TypeGraph;

pub(crate) enum ListFindings {}

#[derive(Default)]
pub(crate) struct Places {}

impl Places {
    pub(crate) fn add(&mut self, _: &Node, _: AllPlaces) {}
}

pub(super) fn check(_: &Node, _: &TypeGraph, _: &[Source], _: &Places) -> Vec<ListFindings> {
    Vec::new()
}

#[derive(Default)]
pub(crate) struct RowQueries {}

impl RowQueries {
    pub(crate) fn raise(&mut self, _: Vec<ListFindings>, _: &Node, _: usize) -> RowObjections {
        RowObjections::default()
    }
}

#[derive(Default)]
pub(crate) struct RowObjections {
    pub(crate) faults: Vec<Issue>,
    pub(crate) queries: Vec<Issue>,
    pub(crate) doubts: Vec<Doubt>,
    pub(crate) to_ask: Option<ListFindings>,
}
