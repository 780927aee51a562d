//! The settings of an extractor that do not depend on its type.

use crate::base::outcome::Probability;
use crate::base::reply::Reply;
use crate::model::conversation::{Cost, Request, Rung};
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::record::{Attempt, ModelError, Record};
use crate::run::exchange::{Opinions, Untyped};
use crate::run::pace::{Breaker, Clock, Ladder, Throttle};
use std::sync::Arc;
use std::time::Duration;

/// Makes the subtasks that ask for `opinions`, from an exchange for each.
type BeginOpinions = fn(Vec<Untyped>) -> Box<dyn Opinions>;

/// Who is called, within what limits, and who is told of it.
#[derive(Clone, Default)]
pub(crate) struct RunConfig {
    pub(super) ladder: Arc<Ladder>,
    pub(crate) opinions: Vec<Rung>,
    pub(crate) begin_opinions: Option<BeginOpinions>,
    /// A value with a token that is less likely than this is in doubt.
    pub(crate) least_probability: Option<Probability>,
    pub(super) reply_stores: Vec<Arc<dyn ReplyStore>>,
    pub(super) asks_afresh: bool,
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

impl RunConfig {
    pub(super) fn has_budget(&self) -> bool {
        self.token_budget.is_some() || self.cost_budget.is_some()
    }

    /// The reply to `request`, if there is one already. The store that was added last is asked first.
    pub(super) fn recall(&self, request: &Request) -> Option<Recalled> {
        let is_wanted =
            |found: &Recalled| !(self.asks_afresh && matches!(found, Recalled::Free(_)));
        self.reply_stores.iter().rev().find_map(|store| store.recall(request).filter(is_wanted))
    }

    /// The most calls of a run in so many pieces. Each piece may use every model. Then one question
    /// settles what they differ on, and the merged answer stands for the first call of one more run.
    pub(super) fn max_calls(&self, pieces: usize) -> usize {
        let most = |ladder: &Ladder| {
            let to_settle = if pieces > 0 { ladder.transient_retries } else { 0 };
            ladder.max_calls().saturating_mul(pieces + 1).saturating_add(to_settle)
        };
        let opinions = self.opinions.iter().map(|rung| most(&self.ladder.for_only(rung)));
        opinions.fold(most(&self.ladder), usize::saturating_add)
    }

    #[cfg(feature = "store")]
    pub(super) fn identify(&self, hasher: &mut Hasher) {
        for rung in [&self.ladder.first].into_iter().chain(&self.opinions) {
            // A higher limit is how a task that was cut off is mended, and no reason to ask the others again.
            Rung { max_tokens: None, ..rung.clone() }.identify(hasher);
        }
        hasher.add_some("least probability", self.least_probability.map(Probability::get));
    }

    /// Why it cannot run where there is no clock, if there is none.
    pub(super) fn timing_fault(&self) -> Option<String> {
        if !self.clock.is_absent() {
            return None;
        }
        let has_timeout =
            self.ladder.rungs().chain(&self.opinions).any(|rung| rung.timeout.is_some());
        let setting = if self.deadline.is_some() || has_timeout {
            "a deadline or a timeout"
        } else if self.throttle.requests.is_some() || self.throttle.tokens.is_some() {
            "a rate limit"
        } else if self.breaker.is_some() {
            "a circuit breaker"
        } else {
            return None;
        };
        Some(format!("{setting} needs a clock, and this target has none"))
    }

    /// Why costs cannot be worked out, given whether a budget depends on them.
    pub(super) fn pricing_fault(&self, has_budget: bool) -> Option<String> {
        self.ladder.rungs().chain(&self.opinions).find_map(|rung| {
            let fault = match rung.price {
                Some(price) if !price.is_valid() => "a price that is negative or not a number",
                None if has_budget => "no price, which a budget in money needs",
                _ => return None,
            };
            let name = rung.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
            Some(format!("the model{name} has {fault}"))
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

/// Has the replies to some requests, so that they need not be paid for again.
pub(crate) trait ReplyStore: Send + Sync {
    fn recall(&self, request: &Request) -> Option<Recalled>;

    /// Is shown each whole reply that was paid for, before it is read.
    fn keep(&self, request: &Request, attempt: &Attempt);
}

pub(crate) enum Recalled {
    /// It counts for nothing in budgets and reports.
    Free(Reply),
    /// It was made for this very task, so it counts in the budgets. Unless an earlier run has reported
    /// it, it counts in the reports too.
    Paid { reply: Reply, cost: Option<Cost>, is_reported: bool },
    /// The call was made for this very task, and failed.
    #[cfg_attr(not(feature = "wire"), allow(dead_code))]
    Failed(ModelError),
}
