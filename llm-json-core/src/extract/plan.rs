//! The settings of an extractor that do not depend on its type.

use super::breaker::Breaker;
use super::clock::Clock;
use super::ladder::Ladder;
use super::record::Record;
use super::throttle::Throttle;
use crate::conversation::Cost;
use crate::prompt::{Briefing, Example, FirstPrompt, RepairPrompt, Wording};
use crate::schema::Schema;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Who is called, within what limits, and who is told of it.
#[derive(Clone, Default)]
pub(super) struct Plan {
    pub(super) ladder: Ladder,
    pub(super) token_budget: Option<u64>,
    pub(super) cost_budget: Option<Cost>,
    pub(super) deadline: Option<Duration>,
    pub(super) breaker: Option<Arc<Breaker>>,
    pub(super) throttle: Arc<Throttle>,
    pub(super) clock: Clock,
    pub(super) label: String,
    pub(super) observers: Vec<Arc<dyn Observer>>,
    pub(super) trace_text: bool,
    pub(super) setup_fault: Option<String>,
}

impl Plan {
    /// Why costs cannot be worked out, given whether a budget depends on them.
    pub(super) fn pricing_fault(&self, has_budget: bool) -> Option<String> {
        self.ladder.rungs().find_map(|rung| {
            let fault = match rung.price {
                Some(price) if !price.is_valid() => "a price that is negative or not a number",
                None if has_budget => "no price, which a budget in money needs",
                _ => return None,
            };
            Some(format!("the model {:?} has {fault}", rung.name.as_deref().unwrap_or_default()))
        })
    }
}

/// Told of each run as it ends.
pub(crate) trait Observer: Send + Sync {
    fn finished(&self, record: &Record);

    /// A run that was shown as `before` has failed verification since.
    fn amended(&self, _before: &Record, _after: &Record) {}
}

impl<F: Fn(&Record) + Send + Sync> Observer for F {
    fn finished(&self, record: &Record) {
        self(record);
    }
}

type FirstWording = Arc<dyn Fn(&FirstPrompt<'_>) -> String + Send + Sync>;
type RepairWording = Arc<dyn Fn(&RepairPrompt<'_>) -> String + Send + Sync>;

/// The caller's choices about what is said, and about what is made of a bad reply.
#[derive(Clone, Default)]
pub(crate) struct Style {
    pub(crate) system: Option<String>,
    pub(super) wording: Wording,
    pub(crate) examples: Vec<Example>,
    pub(super) include_task: Option<bool>,
    pub(super) replay: bool,
    pub(super) targeted: Option<bool>,
    pub(super) salvages_last: bool,
    pub(super) reads_streams_out: bool,
    pub(super) first_wording: Option<FirstWording>,
    pub(super) repair_wording: Option<RepairWording>,
    /// Worked out by the first run. Any change to the settings clears it.
    pub(super) briefing: OnceLock<Briefing>,
}

impl Style {
    pub(super) fn briefing(&self, schema: &Schema) -> &Briefing {
        self.briefing.get_or_init(|| Briefing::new(schema, self.wording, self.examples.clone()))
    }
}
