//! The settings of an extractor that do not depend on its type.

use crate::base::outcome::Probability;
use crate::base::reply::Reply;
use crate::model::conversation::{Cost, Request, Rung, Task};
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::record::{Attempt, ModelError, Record, is_blank};
use crate::run::exchange::{Opinions, Untyped};
use crate::run::pace::{Breaker, Budget, Clock, Ladder, Spending, Throttle};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

/// Makes the subtasks that ask for `opinions`, from an exchange for each.
type BeginOpinions = fn(Vec<Untyped>) -> Box<dyn Opinions>;

const NAME_THE_MODEL: &str =
    "name it, as in `.model(\"gpt-5\")`, or with the ready client `.model(backend.rung())`";

/// Who is called, within what limits, and who is told of it.
#[derive(Clone, Default)]
pub(crate) struct RunConfig {
    pub(super) ladder: Arc<Ladder>,
    pub(crate) opinions: Vec<Rung>,
    pub(crate) begin_opinions: Option<BeginOpinions>,
    /// A value with a token that is less likely than this is in doubt.
    pub(crate) least_probability: Option<Probability>,
    pub(crate) thinks_first: bool,
    pub(super) reply_stores: Vec<Arc<dyn ReplyStore>>,
    pub(crate) caches: Vec<Arc<dyn ReplyCache>>,
    pub(super) asks_afresh: bool,
    pub(super) token_budget: Option<u64>,
    pub(super) cost_budget: Option<Cost>,
    /// What earlier runs of the task have taken of those budgets.
    pub(crate) spent_earlier: Spending,
    pub(crate) job_budget: Option<Arc<Budget>>,
    /// The models that a job's log shows to have answered where none was named.
    pub(crate) logged_models: BTreeSet<String>,
    pub(super) deadline: Option<Duration>,
    pub(super) breaker: Option<Arc<Breaker>>,
    pub(super) throttle: Arc<Throttle>,
    pub(super) clock: Clock,
    pub(super) label: String,
    pub(crate) observers: Vec<Arc<dyn Observer>>,
    pub(super) trace_text: bool,
    pub(super) setup_fault: Option<String>,
}

impl RunConfig {
    #[cfg(feature = "jobs")]
    pub(crate) fn first_model(&self) -> Option<&str> {
        self.ladder.first.name.as_deref()
    }

    /// The same with nothing that is stored, shared or told of a run.
    pub(super) fn detached(&self) -> Self {
        Self {
            reply_stores: Vec::new(),
            caches: Vec::new(),
            job_budget: None,
            breaker: None,
            throttle: Arc::default(),
            observers: Vec::new(),
            ..self.clone()
        }
    }

    /// The reply to `request`, if there is one already. What was added last is asked first.
    pub(super) fn recall(&self, request: &Request, task: &Task) -> Option<Recalled> {
        for store in self.reply_stores.iter().rev() {
            if let Some(stored) = store.recall(request) {
                return Some(stored);
            }
        }
        if self.asks_afresh {
            return None;
        }
        for cache in self.caches.iter().rev() {
            // An earlier release kept empty replies too.
            if let Some(reply) = cache.get(request, task)
                && !is_blank(&reply)
            {
                return Some(Recalled::Free(reply));
            }
        }
        None
    }

    /// The first of all the models that it may call for which `test` holds.
    fn find_rung(&self, test: &dyn Fn(&Rung) -> bool) -> Option<&Rung> {
        self.ladder.rungs().chain(&self.opinions).find(|rung| test(rung))
    }

    /// Why a cache could give one model's reply for another's.
    pub(super) fn naming_fault(&self) -> Option<String> {
        if self.caches.is_empty() {
            return None;
        }
        self.find_rung(&|rung| !rung.is_named())?;
        Some(format!("a cache cannot tell a model with no name from another; {NAME_THE_MODEL}"))
    }

    /// Why a job cannot go on, if `attempt` came from a model that is new to its log. With no name in
    /// the fingerprint, the log's values would pass for that model's.
    pub(crate) fn stranger(&self, attempt: &Attempt) -> Option<String> {
        let model = attempt.unnamed_model()?;
        let known = self.logged_models.first()?;
        if self.ladder.first.is_named() || self.logged_models.contains(model) {
            return None;
        }
        Some(format!(
            "the log has the answers of {known:?}, and now {model:?} answers; {NAME_THE_MODEL}"
        ))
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
        hasher.add_some("think first", self.thinks_first.then_some(true));
        hasher.add_some("least probability", self.least_probability.map(Probability::get));
    }

    /// Why it cannot run where there is no clock, if there is none.
    pub(super) fn timing_fault(&self) -> Option<String> {
        if !self.clock.is_absent() {
            return None;
        }
        let has_timeout = self.find_rung(&|rung| rung.timeout.is_some()).is_some();
        let setting = if self.deadline.is_some() || has_timeout {
            "a deadline or a timeout"
        } else if self.throttle.requests.is_some() || self.throttle.tokens.is_some() {
            "a rate limit"
        } else if self.breaker.is_some() {
            "a circuit breaker"
        } else {
            return None;
        };
        Some(format!("{setting} needs a clock, and this target has none; remove that setting"))
    }

    /// Why costs cannot be worked out, given whether a budget depends on them.
    pub(super) fn pricing_fault(&self, has_budget: bool) -> Option<String> {
        let rung = self.find_rung(&|rung| match rung.price {
            Some(price) => !price.is_valid(),
            None => has_budget,
        })?;
        let fault = match rung.price {
            Some(_) => "a price that is negative or not a number",
            None => "no price, which a budget in money needs; set one with `Rung::price`",
        };
        let name = rung.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
        Some(format!("the model{name} has {fault}"))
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

/// Keeps replies for any task that makes the same request.
pub(crate) trait ReplyCache: Send + Sync {
    fn get(&self, request: &Request, task: &Task) -> Option<Reply>;

    /// Gives whether `reply` was kept.
    fn put(&self, request: &Request, task: &Task, reply: &Reply) -> bool;
}

/// Has the replies to some requests of one task, so that they need not be paid for again.
pub(crate) trait ReplyStore: Send + Sync {
    fn recall(&self, request: &Request) -> Option<Recalled>;

    /// Is shown each call as it ends, before its reply is read.
    fn keep(&self, request: &Request, attempt: &Attempt);

    /// Whether it has failed to keep one, so that no more should be paid for.
    fn is_broken(&self) -> bool {
        false
    }
}

pub(crate) enum Recalled {
    /// It counts for nothing in budgets and reports.
    Free(Reply),
    /// It was made for this very task, so it counts in the budgets and reports, unless an earlier run
    /// has reported it. Then it is in [`RunConfig::spent_earlier`].
    Paid { reply: Reply, cost: Option<Cost>, is_reported: bool },
    /// The call was made for this very task, and failed.
    #[cfg_attr(not(feature = "wire"), allow(dead_code))]
    Failed(ModelError),
}
