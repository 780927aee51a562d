//! Writes the requests of a round into batches, within the provider's limits and the job's budget.

use super::folder::{Folder, create};
use super::lines::{self, Key, Limits, WRAPPING};
use super::state::{BatchRecord, Stage, Terms};
use crate::base::reply::Usage;
use crate::model::conversation::{Cost, Price, Request};
use crate::model::record::ModelError;
use crate::provider::wire::{Api, Form, Plan};
use std::fs::File;
use std::io::{self, BufWriter, Write};

/// The tokens that are set aside for a reply that has no limit, from a model that has not yet
/// replied. Hosted models write no more.
const LONGEST_REPLY: u64 = 128_000;

/// How much a line may grow if it is moved to a batch with a longer name.
const RENAMING: u64 = 8;

/// The caller's choices about a round.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Policy {
    pub(super) price_factor: f64,
    pub(super) max_requests: u64,
    pub(super) max_bytes: u64,
    pub(super) direct_up_to: usize,
}

#[derive(Default)]
pub(super) struct Round {
    policy: Policy,
    /// What the job may still spend.
    budget: Option<Cost>,
    /// What the requests so far are expected to cost.
    cost: Cost,
    full: Vec<BatchRecord>,
    filling: Vec<(BatchRecord, BufWriter<File>)>,
    /// The requests so far, while they are few enough to be sent at once.
    few: Option<Vec<Direct>>,
    /// Whether the budget has kept any request out.
    pub(super) is_short: bool,
}

/// A request that a batch can take.
pub(super) struct Line {
    pub(super) request: Request,
    pub(super) terms: Terms,
    body: String,
}

/// A request that may go as an ordinary call, and what it is then expected to cost.
#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(super) struct Direct {
    pub(super) key: Key,
    pub(super) request: Request,
    pub(super) cost: Cost,
}

impl Round {
    pub(super) fn new(policy: Policy, budget: Option<Cost>) -> Self {
        Self { policy, budget, few: Some(Vec::new()), ..Self::default() }
    }

    fn limits(&self, form: Form) -> Limits {
        let Limits { requests, bytes } = Limits::of(form);
        let Policy { max_requests, max_bytes, .. } = self.policy;
        Limits { requests: requests.min(max_requests), bytes: bytes.min(max_bytes) }
    }

    pub(super) fn line(
        &self,
        api: &Api,
        request: &Request,
        plan: Plan,
    ) -> Result<Line, ModelError> {
        let body = api.written(request, plan, false, None)?.to_string();
        let size = body.len() as u64;
        let limit = self.limits(plan.form).bytes;
        if size + WRAPPING > limit {
            let fault = format!(
                "the request has {size} bytes, and a whole batch may have {limit}; shorten the task"
            );
            return Err(ModelError::permanent(fault));
        }
        let factor = self.policy.price_factor;
        let terms = Terms {
            form: plan.form,
            model: api.model(request).to_owned(),
            constraint: plan.constraint,
            rates: request.rung.price.map(|price| price.rates().map(|rate| rate * factor)),
        };
        Ok(Line { request: request.clone(), terms, body })
    }

    /// Adds a request of `task`, if the budget has room for it.
    pub(super) fn add(&mut self, folder: &Folder, task: u64, line: Line) -> io::Result<()> {
        let Line { request, terms, body } = line;
        let input_tokens = request.estimated_tokens();
        // One request is let in on a guess, or a small budget would never learn what a reply takes.
        let unknown = if self.is_empty() { input_tokens } else { LONGEST_REPLY };
        let mut usage = (folder.ledger.expected(&terms.model, input_tokens))
            .unwrap_or(Usage::new(input_tokens, unknown));
        usage.output_tokens = request.max_tokens().map_or(usage.output_tokens, u64::from);
        let at = |price: Option<Price>| price.map(|price| price.of(usage)).unwrap_or_default();
        let cost = at(terms.rates.map(Price::from_rates));
        if self.budget.is_some_and(|budget| self.cost + cost > budget) {
            self.is_short = true;
            return Ok(());
        }
        self.cost = self.cost + cost;

        let key = Key::new(task, &request);
        let (record, file) = self.batch_with_room(folder, terms, body.len() as u64 + WRAPPING)?;
        let text = lines::request(record.terms.form, &record.name, key, &body);
        file.write_all(text.as_bytes())?;
        record.requests += 1;
        record.bytes += text.len() as u64;
        record.input_tokens += input_tokens;
        record.reserved = record.reserved + cost;

        match &mut self.few {
            Some(few) if few.len() < self.policy.direct_up_to => {
                few.push(Direct { key, cost: at(request.rung.price), request });
            }
            _ => self.few = None,
        }
        Ok(())
    }

    fn batch_with_room(
        &mut self,
        folder: &Folder,
        terms: Terms,
        bytes: u64,
    ) -> io::Result<&mut (BatchRecord, BufWriter<File>)> {
        if let Some(at) = self.filling.iter().position(|(record, _)| record.terms == terms) {
            let (record, _) = &self.filling[at];
            let limits = self.limits(terms.form);
            let size = record.bytes + record.requests * RENAMING + bytes;
            if record.requests < limits.requests && size <= limits.bytes {
                return Ok(&mut self.filling[at]);
            }
            self.full.push(written(self.filling.remove(at))?);
        }
        let at = self.filling.len();
        let name = folder.state.name(self.full.len() + at);
        let file = BufWriter::new(create(&folder.lines_of(&name))?);
        self.filling.push((BatchRecord::new(name, terms), file));
        Ok(&mut self.filling[at])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.filling.is_empty()
    }

    /// Its requests, if they are few and the budget allows their full price.
    #[cfg(feature = "client")]
    pub(super) fn take_few(&mut self) -> Option<Vec<Direct>> {
        let few = self.few.take()?;
        let cost: Cost = few.iter().map(|one| one.cost).sum();
        self.budget.is_none_or(|budget| cost <= budget).then_some(few)
    }

    /// Makes its batches the folder's, at `stage`.
    pub(super) fn commit(mut self, folder: &mut Folder, stage: &Stage) -> io::Result<()> {
        for batch in self.filling {
            self.full.push(written(batch)?);
        }
        folder.state.rounds += 1;
        folder.state.named += self.full.len() as u64;
        let staged = |record| BatchRecord { stage: stage.clone(), ..record };
        folder.state.batches.extend(self.full.into_iter().map(staged));
        folder.save()
    }
}

fn written((record, file): (BatchRecord, BufWriter<File>)) -> io::Result<BatchRecord> {
    file.into_inner()?.sync_data()?;
    Ok(record)
}
