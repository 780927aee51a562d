//! Gives each task an id, and notices one that is taken.

use super::job::{Job, JobError};
use crate::base::table::HashSet;
use crate::model::conversation::Task;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

#[derive(Default)]
pub(super) struct Ids {
    next_place: u64,
    hasher: RandomState,
    /// The hashes of the ids that tasks came with.
    given: HashSet<u64>,
    /// The places that stand in for an id. As ranges, a job with no ids holds nothing for each task.
    places: Vec<Range<u64>>,
}

impl Ids {
    /// Gives `task` its index as an id if it has none, and fails if an earlier task has its id.
    pub(super) fn admit(&mut self, task: &mut Task) -> Result<(), String> {
        let place = self.next_place;
        self.next_place += 1;
        let is_taken = match &task.id {
            Some(id) => !self.given.insert(self.hasher.hash_one(id)) || self.is_a_place(id),
            None => {
                match self.places.last_mut() {
                    Some(last) if last.end == place => last.end += 1,
                    _ => self.places.push(place..place + 1),
                }
                task.is_id_its_place = true;
                let id = task.id.insert(place.to_string());
                self.given.contains(&self.hasher.hash_one(id))
            }
        };
        if is_taken {
            let id = task.id().unwrap_or_default();
            return Err(format!(
                "task {place} has the id {id:?}, as an earlier task has; give each its own"
            ));
        }
        Ok(())
    }

    fn is_a_place(&self, id: &str) -> bool {
        let Ok(place) = id.parse::<u64>() else { return false };
        let at = self.places.partition_point(|range| range.end <= place);
        let Some(range) = self.places.get(at) else { return false };
        range.contains(&place) && place.to_string() == id
    }
}

impl<T> Job<T> {
    /// Checks that no two tasks have the same id, or gives [`JobError::Setup`] with the first that
    /// do. A running job finds a duplicate only when it reaches it.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let tasks = ["a", "b", "a"].map(|id| Task::new("Is 7 prime?").with_id(id));
    /// assert!(Extractor::<bool>::new().job().check_ids(tasks).is_err());
    /// ```
    pub fn check_ids(
        &self,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
    ) -> Result<(), JobError> {
        let mut ids = Ids::default();
        for task in tasks {
            ids.admit(&mut task.into()).map_err(JobError::Setup)?;
        }
        Ok(())
    }
}
