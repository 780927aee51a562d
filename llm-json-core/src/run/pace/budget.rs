//! A budget that calls share: those of one run, or those of a whole job.

use crate::base::reply::{Finish, Reply, Usage, estimate_tokens};
use crate::model::conversation::{Cost, Request};
use crate::model::record::{Attempt, ErrorKind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

/// What some calls took, and so what the next may be expected to take.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spending {
    tokens: u64,
    cost: Cost,
    replies: u64,
    reply_tokens: u64,
    prompt_tokens: u64,
    /// The tokens that the prompts of those replies had beyond the estimate of their text.
    unforeseen_tokens: u64,
}

impl Spending {
    pub(crate) fn add(&mut self, attempt: &Attempt) {
        let Attempt { usage, cost, error, prompt, .. } = attempt;
        self.tokens = self.tokens.saturating_add(usage.total());
        self.cost = self.cost + cost.unwrap_or_default();
        let shows_a_reply = usage.output_tokens > 0 || error.is_none() && usage.input_tokens > 0;
        if shows_a_reply {
            let unforeseen = usage.input_tokens.saturating_sub(estimate_tokens(prompt));
            self.replies += 1;
            self.reply_tokens = self.reply_tokens.saturating_add(usage.output_tokens);
            self.prompt_tokens = self.prompt_tokens.saturating_add(usage.input_tokens);
            self.unforeseen_tokens = self.unforeseen_tokens.saturating_add(unforeseen);
        }
    }

    /// Counts from zero again, and keeps what was learnt of the size of a call.
    #[cfg(feature = "jobs")]
    pub(crate) fn forgiven(self) -> Self {
        Self { tokens: 0, cost: Cost::default(), ..self }
    }

    fn mean(&self, tokens: u64) -> Option<u64> {
        (self.replies > 0).then(|| tokens.div_ceil(self.replies))
    }

    /// Where servers have counted more than our estimates, this raises one, up to their mean count.
    fn expected_prompt(&self, request: &Request) -> u64 {
        let text = estimate_tokens(&request.question.transcript.text);
        let raised = text.saturating_add(self.mean(self.unforeseen_tokens).unwrap_or(0));
        let counted = self.mean(self.prompt_tokens).unwrap_or(0);
        raised.min(counted).max(request.estimated_tokens())
    }
}

pub(crate) struct Budget {
    tokens: Option<u64>,
    cost: Option<Cost>,
    state: Mutex<State>,
    call_ended: Condvar,
}

#[derive(Default)]
struct State {
    spent: Spending,
    /// What is set aside for the calls that are under way.
    reserved_tokens: u64,
    reserved_cost: Cost,
    under_way: usize,
    ended: u64,
    /// The async runs that wait for a call to end.
    waiting: Vec<Waker>,
}

pub(crate) enum NoRoom {
    /// There may be some once a call has ended, and what it cost is known.
    ForNow,
    ForGood(ErrorKind),
}

/// What is set aside for one call, until this is dropped.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    tokens: u64,
    cost: Cost,
    /// How many tokens were left for the reply, and whether its `max_tokens` was lowered to that.
    affordable: u64,
    is_lowered: bool,
}

impl Budget {
    /// A budget of which `spent` is gone already, unless there is no limit.
    pub(crate) fn of(
        tokens: Option<u64>,
        cost: Option<Cost>,
        spent: Spending,
    ) -> Option<Arc<Self>> {
        if tokens.is_none() && cost.is_none() {
            return None;
        }
        let state = Mutex::new(State { spent, ..State::default() });
        Some(Arc::new(Self { tokens, cost, state, call_ended: Condvar::new() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn charge(&self, attempt: &Attempt) {
        self.state().spent.add(attempt);
    }

    /// Sets aside what `request` is expected to cost, and lowers its `max_tokens` to what is left.
    ///
    /// Beside other calls, it needs room for all of its `max_tokens`, or else for the mean reply. While
    /// neither is known, it goes alone.
    pub(crate) fn reserve(self: &Arc<Self>, request: &mut Request) -> Result<Reservation, NoRoom> {
        let mut state = self.state();
        let prompt = state.spent.expected_prompt(request);
        let (affordable, cause) = self.affordable_reply(&state, request, prompt);
        let limit = request.max_tokens().map(u64::from);
        let mean = state.spent.mean(state.spent.reply_tokens);
        let longest = limit.or(mean).map(|tokens| tokens.max(1));
        if state.under_way > 0 && longest.is_none_or(|longest| affordable < longest) {
            return Err(NoRoom::ForNow);
        }
        let expected = mean.unwrap_or(0).min(limit.unwrap_or(u64::MAX)).max(1);
        if affordable < expected {
            return Err(NoRoom::ForGood(cause));
        }
        if let Ok(affordable) = u32::try_from(affordable) {
            let affordable = affordable.min(request.affordable_tokens.unwrap_or(u32::MAX));
            request.affordable_tokens = Some(affordable);
            request.rung.max_tokens = request.max_tokens().map(|limit| limit.min(affordable));
        }

        let usage = Usage::new(prompt, longest.unwrap_or(0).min(affordable));
        let cost = request.rung.price.map(|price| price.of(usage)).unwrap_or_default();
        state.reserved_tokens = state.reserved_tokens.saturating_add(usage.total());
        state.reserved_cost = state.reserved_cost + cost;
        state.under_way += 1;
        let is_lowered = limit.is_some_and(|limit| affordable < limit);
        Ok(Reservation {
            budget: Arc::clone(self),
            tokens: usage.total(),
            cost,
            affordable,
            is_lowered,
        })
    }

    /// How many tokens are left for a reply after its prompt, and which limit says so.
    fn affordable_reply(&self, state: &State, request: &Request, prompt: u64) -> (u64, ErrorKind) {
        let mut by_tokens = u64::MAX;
        if let Some(budget) = self.tokens {
            let taken = state.spent.tokens.saturating_add(state.reserved_tokens);
            by_tokens = budget.saturating_sub(taken).saturating_sub(prompt);
        }
        let mut by_cost = u64::MAX;
        if let (Some(budget), Some(price)) = (self.cost, request.rung.price) {
            let taken = state.spent.cost + state.reserved_cost + price.of(Usage::new(prompt, 0));
            by_cost = if taken >= budget {
                0
            } else {
                price.output_tokens_for(budget.saturating_sub(taken))
            };
        }
        if by_tokens <= by_cost {
            return (by_tokens, ErrorKind::TokenBudget);
        }
        (by_cost, ErrorKind::CostBudget)
    }
}

/// A run of a job may have to wait for the calls of other runs.
#[cfg(feature = "jobs")]
impl Budget {
    pub(crate) fn calls_ended(&self) -> u64 {
        self.state().ended
    }

    /// Blocks until more than `ended` calls have ended.
    pub(crate) fn wait_past(&self, ended: u64) {
        drop(self.call_ended.wait_while(self.state(), |state| state.ended == ended));
    }

    pub(crate) async fn wait_past_async(&self, ended: u64) {
        std::future::poll_fn(|context| {
            let mut state = self.state();
            if state.ended > ended {
                return std::task::Poll::Ready(());
            }
            state.waiting.push(context.waker().clone());
            std::task::Poll::Pending
        })
        .await;
    }
}

impl Reservation {
    /// Whether the budget cut `reply` short, so that it is not the reply to the request as it was meant.
    pub(crate) fn has_cut(&self, reply: &Reply) -> bool {
        let took_all = reply.usage.is_some_and(|usage| usage.output_tokens >= self.affordable);
        reply.finish == Some(Finish::Length) && (self.is_lowered || took_all)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut state = self.budget.state();
        state.reserved_tokens = state.reserved_tokens.saturating_sub(self.tokens);
        state.reserved_cost = state.reserved_cost.saturating_sub(self.cost);
        state.under_way -= 1;
        state.ended += 1;
        let waiting = std::mem::take(&mut state.waiting);
        drop(state);
        self.budget.call_ended.notify_all();
        waiting.into_iter().for_each(Waker::wake);
    }
}
