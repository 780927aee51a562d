//! What the searches of the pieces found, kept until their values have paths in the whole. So no value
//! is sought twice.

use super::Evidence;
use super::check::SourceFindings;
use super::rows::Places;
use crate::base::outcome::Doubt;
use crate::base::table::HashMap;
use crate::read::answer::Node;
use std::collections::BTreeMap;

/// Every place of a value, be it its own or an equal's, and whether a right answer copies it from there.
pub(crate) type AllPlaces = (Evidence, bool);

/// Each is by the [serial number](Node::serial) of its value.
#[derive(Default)]
pub(crate) struct Known {
    values: Vec<(Option<Evidence>, Option<AllPlaces>)>,
    doubts: HashMap<u32, Vec<Doubt>>,
}

impl Known {
    /// Notes what was found of a piece's `answer`, whose values have been numbered.
    pub(crate) fn add(
        &mut self,
        answer: &Node,
        evidence: BTreeMap<String, Evidence>,
        places: Vec<(String, AllPlaces)>,
    ) {
        let mut places = places.into_iter().peekable();
        answer.for_each_with_path(&mut |path, value| {
            let all = places.next_if(|(own, _)| own == path).map(|(_, all)| all);
            self.values.resize(value.serial as usize, (None, None));
            self.values.push((evidence.get(path).cloned(), all));
        });
    }

    pub(crate) fn add_doubt(&mut self, value: &Node, doubt: Doubt) {
        self.doubts.entry(value.serial).or_default().push(doubt);
    }

    /// What a search of `whole` would find.
    pub(super) fn placed_in(mut self, whole: &Node, places: &mut Places) -> SourceFindings {
        let mut evidence =
            Vec::with_capacity(self.values.iter().filter(|one| one.0.is_some()).count());
        let mut doubts = Vec::new();
        whole.for_each_with_path(&mut |path, value| {
            let known = self.values.get_mut(value.serial as usize);
            let (own, all) = known.map(std::mem::take).unwrap_or_default();
            evidence.extend(own.map(|own| (path.to_owned(), own)));
            if let Some(all) = all {
                places.add(value, all);
            }
            for doubt in self.doubts.remove(&value.serial).into_iter().flatten() {
                doubts.push(doubt.with_path(path.to_owned()));
            }
        });
        drop(self);
        SourceFindings {
            evidence: evidence.into_iter().collect(),
            doubts,
            ..SourceFindings::default()
        }
    }
}
