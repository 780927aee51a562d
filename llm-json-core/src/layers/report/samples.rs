//! The few runs of a label that its page shows.

use crate::model::record::Record;
use std::cmp::{Ordering, Reverse};

const OF_EACH_KIND: usize = 2;
/// A larger run is not kept, so that a report stays small.
const MAX_BYTES: usize = 256 << 10;

/// The first runs that ended in each way, the worst first.
#[derive(Default)]
pub(super) struct Samples(pub(super) Vec<Record>);

fn kind(record: &Record) -> impl Ord + use<> {
    (
        record.failure.is_none(),
        record.failure,
        record.grades.get("") != Some(&false),
        record.doubts.is_empty(),
        Reverse(record.status),
    )
}

fn bytes_of(record: &Record) -> usize {
    let mut bytes = 0;
    for attempt in &record.attempts {
        bytes += attempt.prompt.len() + attempt.reply.text.len();
    }
    for source in &record.sources {
        bytes += source.text().len();
    }
    bytes
}

impl Samples {
    pub(super) fn offer(&mut self, record: &Record) {
        let own = kind(record);
        let mut worse = 0;
        let mut alike = 0;
        for kept in &self.0 {
            match kind(kept).cmp(&own) {
                Ordering::Less => worse += 1,
                Ordering::Equal => alike += 1,
                Ordering::Greater => break,
            }
        }
        if alike < OF_EACH_KIND && bytes_of(record) <= MAX_BYTES {
            self.0.insert(worse + alike, record.clone());
        }
    }

    pub(super) fn withdraw(&mut self, record: &Record) {
        self.0.retain(|kept| kept != record);
    }
}
