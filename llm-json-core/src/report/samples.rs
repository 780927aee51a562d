//! The few runs of a label that its page shows.

use crate::extract::{ErrorKind, Record};
use crate::outcome::Status;

const OF_EACH_KIND: usize = 2;
/// A larger run is not kept, so that a report stays small.
const MAX_BYTES: usize = 256 << 10;

/// The first runs that ended in each way, the worst first.
#[derive(Default)]
pub(super) struct Samples(pub(super) Vec<Record>);

fn kind(record: &Record) -> (bool, Option<ErrorKind>, bool, std::cmp::Reverse<Option<Status>>) {
    (
        record.failure.is_none(),
        record.failure,
        record.grades.get("") != Some(&false),
        std::cmp::Reverse(record.status),
    )
}

impl Samples {
    pub(super) fn offer(&mut self, record: &Record) {
        let own = kind(record);
        let size = || {
            record
                .attempts
                .iter()
                .map(|attempt| attempt.prompt.len() + attempt.reply.text.len())
                .sum::<usize>()
        };
        if self.0.iter().filter(|kept| kind(kept) == own).count() < OF_EACH_KIND
            && size() <= MAX_BYTES
        {
            self.0.insert(self.0.partition_point(|kept| kind(kept) <= own), record.clone());
        }
    }

    pub(super) fn withdraw(&mut self, record: &Record) {
        self.0.retain(|kept| kept != record);
    }
}
