//! What the searches of the pieces found, kept until their values have paths in the whole. So no value
//! is sought twice.

use super::Evidence;
use super::check::SourceFindings;
use super::rows::Places;
use crate::base::outcome::Doubt;
use crate::base::table::HashMap;
use crate::read::answer::Node;
use std::collections::BTreeMap;
use std::mem::take;

/// Every place of a value, be it its own or an equal's, and whether a right answer copies it from there.
pub(crate) type AllPlaces = (Evidence, bool);

/// Each is by the [serial number](Node::serial) of its value.
#[derive(Default)]
pub(crate) struct Known {
    /// The evidence is empty where there is none.
    values: Vec<(Evidence, Option<AllPlaces>)>,
    doubts: HashMap<u32, Vec<Doubt>>,
}

impl Known {
    /// Notes what was found of a piece's `answer`, whose values have been numbered.
    pub(crate) fn add(
        &mut self,
        answer: &Node,
        mut evidence: BTreeMap<String, Evidence>,
        places: Vec<(String, AllPlaces)>,
    ) {
        let mut places = places.into_iter();
        answer.for_each_with_path(&mut |path, value| {
            let own = evidence.get_mut(path).map(take).unwrap_or_default();
            let mut all = None;
            if let [(next, _), ..] = places.as_slice()
                && next == path
            {
                all = places.next().map(|(_, all)| all);
            }
            self.values.resize(value.serial as usize, Default::default());
            self.values.push((own, all));
        });
    }

    pub(crate) fn add_doubt(&mut self, value: &Node, doubt: Doubt) {
        self.doubts.entry(value.serial).or_default().push(doubt);
    }

    /// What a search of `whole` would find.
    pub(super) fn placed_in(mut self, whole: &Node, places: &mut Places) -> SourceFindings {
        let mut found = SourceFindings::default();
        whole.for_each_with_path(&mut |path, value| {
            if let Some(known) = self.values.get_mut(value.serial as usize) {
                let (own, all) = take(known);
                if own.is_found() {
                    found.evidence.insert(path.to_owned(), own);
                }
                if let Some(all) = all {
                    places.add(value, all);
                }
            }
            if let Some(doubts) = self.doubts.get_mut(&value.serial) {
                for doubt in take(doubts) {
                    found.doubts.push(doubt.with_path(path.to_owned()));
                }
            }
        });
        found
    }
}
