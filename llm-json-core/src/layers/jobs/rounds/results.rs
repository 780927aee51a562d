//! Answers a task's requests as the provider did, and steps down from what the provider refused.

use super::ledger::{Entry, Stored};
use super::lines::{self, Key};
use crate::base::reply::Reply;
use crate::layers::jobs::replay::Replay;
use crate::model::conversation::Request;
use crate::model::record::{Attempt, ModelError};
use crate::provider::wire::{self, Api, Objection, Plan};
use crate::run::{Recalled, ReplyStore};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone)]
pub(super) struct Results {
    task: u64,
    api: Api,
    unused: Arc<Mutex<Vec<Entry>>>,
    /// The replies that the log has counted already.
    logged: Arc<Replay>,
    /// The requests of the run whose last result was an error.
    failed: Arc<Mutex<Vec<(Entry, ModelError)>>>,
    /// What each model had against the task's requests, in each round.
    objections: Arc<BTreeMap<(String, u64), Vec<Objection>>>,
}

impl Results {
    pub(super) fn new(task: u64, api: &Api, entries: Vec<Entry>, logged: Replay) -> Self {
        let mut objections = BTreeMap::<_, Vec<_>>::new();
        for entry in &entries {
            if let Some(objection) = objection_in(entry) {
                let of_round = objections.entry((entry.asked.model.clone(), entry.round));
                of_round.or_default().push(objection);
            }
        }
        // The pieces of a source are all refused in the same words.
        objections.values_mut().for_each(Vec::dedup);
        let unused = Arc::new(Mutex::new(entries));
        Self {
            task,
            api: api.clone(),
            unused,
            logged: Arc::new(logged),
            failed: Arc::default(),
            objections: Arc::new(objections),
        }
    }

    fn unused(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn failed(&self) -> MutexGuard<'_, Vec<(Entry, ModelError)>> {
        self.failed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many rounds have answered a request that the run has not made.
    pub(super) fn unused_rounds(&self) -> usize {
        self.unused().iter().map(|entry| entry.round).collect::<BTreeSet<_>>().len()
    }

    /// How `request` is put in the next round.
    pub(super) fn next_plan(&self, request: &Request) -> Plan {
        self.plan_in(u64::MAX, request)
    }

    /// No plan is stored, since it follows from the objections of the rounds before.
    fn plan_in(&self, round: u64, request: &Request) -> Plan {
        let model = self.api.model(request);
        let earlier = self.objections.range((model.to_owned(), 0)..(model.to_owned(), round));
        let mut plan = lines::first_plan(&self.api, request);
        for (_, objections) in earlier {
            let step = |objection| self.api.plan_after(plan, objection, request, false);
            plan = objections.iter().find_map(step).unwrap_or(plan);
        }
        plan
    }

    /// Whether `entry` refuses a request that can be put otherwise. That counts as no attempt.
    fn steps_down(&self, entry: &Entry, request: &Request) -> bool {
        objection_in(entry).is_some_and(|objection| {
            let refused = self.plan_in(entry.round, request);
            self.api.plan_after(refused, &objection, request, false).is_some()
        })
    }
}

/// An ordinary call has stepped down already.
fn objection_in(entry: &Entry) -> Option<Objection> {
    let Stored::Response { status, body, .. } = &entry.outcome else { return None };
    wire::objection(*status, body)
}

impl ReplyStore for Results {
    fn recall(&self, request: &Request) -> Option<Recalled> {
        let mut unused = self.unused();
        if unused.is_empty() {
            return self.logged.recall(request);
        }
        let key = Key::new(self.task, request).to_string();
        unused.retain(|entry| entry.key != key || !self.steps_down(entry, request));
        let Some(at) = unused.iter().position(|entry| entry.key == key) else {
            return self.logged.recall(request);
        };
        let entry = unused.remove(at);
        let reply = match &entry.outcome {
            // It is read as it was asked, whatever the settings are now.
            Stored::Response { form, constraint, status, body } => {
                let mut api = self.api.clone().constraint(*constraint);
                api.chosen_form = Some(*form);
                api.reply(request, *status, body)
            }
            Stored::Reply(reply) => Ok(Reply::clone(reply)),
            Stored::Error(error) => Err(error.clone()),
        };
        self.failed().retain(|(earlier, _)| earlier.key != key);
        Some(match reply {
            Ok(reply) => {
                let reply = reply.with_usage(entry.usage);
                let paid = Recalled::Paid { reply, cost: entry.cost, is_reported: false };
                self.logged.recall(request).unwrap_or(paid)
            }
            Err(error) => {
                // A response that cannot be read was paid for, and must not be bought without end.
                if entry.outcome.is_error() {
                    self.failed().push((entry, error.clone()));
                }
                Recalled::Failed(error.waited_out())
            }
        })
    }

    fn keep(&self, _: &Request, _: &Attempt) {}
}
