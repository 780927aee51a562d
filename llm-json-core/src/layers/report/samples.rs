//! The few runs of a label that its page shows.

use crate::model::record::Record;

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
        std::cmp::Reverse(record.status),
    )
}

impl Samples {
    pub(super) fn offer(&mut self, record: &Record) {
        let own = kind(record);
        let size = || {
            let attempts = record.attempts.iter();
            let calls = attempts.map(|attempt| attempt.prompt.len() + attempt.reply.text.len());
            calls.chain(record.sources.iter().map(|source| source.text().len())).sum::<usize>()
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
