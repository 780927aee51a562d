//! One turn of an agent: ask, check each call, and send the faults back as those calls' results.
//! It knows nothing of the caller's types.

use super::catalog::{Build, Catalog};
use super::choice::miscount;
use super::correction::{self, Wanted};
use super::ledger::{Ledger, record_faults};
use super::listener::{Asked, Heard, Listener};
use super::remarks::{confirmed, remarks};
use super::slot::CallSlot;
use super::turn::call_path;
use crate::base::outcome::{Code, Issue, Rejection, Repair};
use crate::base::reply::{Reply, made_up_call_id};
use crate::base::table::HashSet;
use crate::model::conversation::{Message, Task, Transcript};
use crate::read::answer::Node;
use crate::run::retry::{Given, Remarks, Verdict};
use crate::schema::dialect::ToolSet;
use serde_json::{Value, json};
use std::sync::Arc;

pub(super) struct Dialogue {
    pub(super) catalog: Catalog,
    pub(super) offered: ToolSet,
    manner: Manner,
    /// The first question.
    opening: Transcript,
    /// Where an argument that a fix puts in must be found.
    given: Given,
    pub(super) ledger: Ledger,
    pub(super) said: Said,
}

#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// Whether a retry asks for every call again, and never for the fixes alone.
    pub(super) asks_for_all: bool,
    /// Whether a reply with no calls is a typed answer.
    pub(super) has_answer: bool,
}

/// All that has passed between us and one model.
#[derive(Default)]
pub(super) struct Said {
    pub(super) transcript: Transcript,
    used_ids: HashSet<String>,
    asked: Asked,
    /// The provider's state from the reply in which the ledger's calls were first made.
    provider_state: Vec<Value>,
    latest: Option<Latest>,
    is_logged: bool,
}

/// The latest reply, until it is answered.
struct Latest {
    /// As a provider will take it back.
    message: Message,
    /// The slot of each of its calls, unless they were not taken in.
    slots: Option<Vec<usize>>,
    /// Its faults that are about no one call.
    faults: Vec<Issue>,
}

/// A turn in which no fault was found.
pub(super) struct Settled {
    /// The model's turn, as if it had been right at once.
    pub(super) message: Message,
    pub(super) repairs: Vec<Repair>,
    /// The repairs of the calls that were kept from earlier replies, by their attempt.
    pub(super) kept_repairs: Vec<(usize, Vec<Repair>)>,
    pub(super) remarks: Remarks,
}

impl Dialogue {
    pub(super) fn new(
        mut catalog: Catalog,
        offered: ToolSet,
        manner: Manner,
        opening: Transcript,
        given: Given,
    ) -> Self {
        catalog.options.witness = Some(Arc::new(given.clone()));
        let ledger = Ledger::default();
        Self { catalog, offered, manner, opening, given, ledger, said: Said::default() }
    }

    /// Starts afresh, with another model.
    pub(super) fn open(&mut self) {
        self.said = Said { transcript: self.opening.clone(), ..Said::default() };
        for message in &self.opening.messages {
            for call in &message.tool_calls {
                self.said.used_ids.insert(call.id.clone());
            }
        }
        self.ledger.give_up(&self.catalog);
        for slots in &mut self.ledger.given_up {
            for slot in slots {
                slot.guard.hand_over();
            }
        }
    }

    /// Makes ready to read a turn from a log, whose calls were found and whose queries were asked
    /// when it was written.
    pub(super) fn open_for_log(&mut self) {
        self.open();
        self.said.is_logged = true;
        self.catalog.options.takes_queries = true;
    }

    /// Takes in a reply, and hands each good call in it to `build`.
    pub(super) fn read(
        &mut self,
        reply: &Reply,
        attempt: usize,
        build: &mut Build<'_>,
    ) -> Result<Settled, Rejection> {
        let Self { catalog, offered, said, ledger, .. } = self;
        let Said { ref asked, is_logged, .. } = *said;
        let has_answer = self.manner.has_answer;
        let listener = Listener { catalog, offered, asked, is_logged, has_answer, build, built: 0 };
        let Heard { mut calls, words, queries, rejection } = listener.hear(reply);
        if let Some(rejection) = rejection {
            ledger.pass_over(calls, catalog);
            return Err(rejection);
        }
        let mut message = Message::assistant(&words);
        message.provider_state = reply.provider_state.clone();
        for entry in &mut calls {
            entry.attempt = attempt;
            let mut serial = said.used_ids.len();
            while entry.call.id.is_empty() || !said.used_ids.insert(entry.call.id.clone()) {
                serial += 1;
                entry.call.id = made_up_call_id(serial);
            }
            message.tool_calls.push(entry.call.clone());
        }
        if ledger.slots.is_empty() || calls.is_empty() {
            said.provider_state = reply.provider_state.clone();
        }
        for slot in &mut ledger.slots {
            slot.entry.built = None;
        }
        let slots = ledger.take(&calls, catalog);
        ledger.hold_fixes(&self.given, catalog);

        let mut answered = Vec::new();
        let mut faults = Vec::new();
        for query in queries {
            if said.asked.has(None, &query) {
                answered.push(query);
            } else {
                faults.push(query);
            }
        }
        let mut issues = Vec::new();
        if slots.is_some() {
            if let Some(fault) = miscount(offered, ledger.slots.len()) {
                faults.push(fault);
            }
            issues = ledger.issues();
        } else {
            faults.push(unclear_retry());
        }
        issues.extend_from_slice(&faults);
        said.latest = Some(Latest { message, slots, faults });
        if !issues.is_empty() {
            return Err(Rejection::new(issues, 0, &reply.text));
        }
        let mut remarks = remarks(ledger, catalog);
        for query in &answered {
            remarks.add(confirmed(query));
        }
        let mut message = Message::assistant(words);
        message.provider_state = said.provider_state.clone();
        for slot in &ledger.slots {
            message.tool_calls.push(slot.entry.call.clone());
        }
        let mut repairs = Vec::new();
        for entry in &mut calls {
            repairs.append(&mut entry.repairs);
        }
        Ok(Settled { message, repairs, kept_repairs: ledger.repairs_before(attempt), remarks })
    }

    /// Hands the call at `slot`, which an earlier reply made, to `build`.
    pub(super) fn rebuild(&self, slot: usize, build: &mut Build<'_>) -> Result<(), Vec<Issue>> {
        let entry = &self.ledger.slots[slot].entry;
        let (Some(tool), Some(arguments)) = (entry.tool, &entry.arguments) else {
            return Ok(());
        };
        let mut laid_out = arguments.laid_out();
        let built =
            self.catalog.build(tool, (&laid_out.json, &mut laid_out.tree, laid_out.root), build);
        let Err(faults) = built else { return Ok(()) };
        let mut issues = Vec::new();
        for fault in faults {
            issues.push(fault.under(&call_path(slot)).unplaced());
        }
        Err(issues)
    }

    /// The calls of a settled turn, as a list of the caller's values would be written.
    pub(super) fn calls_as_tree(&self) -> Node {
        let mut calls = Vec::new();
        for slot in 0..self.ledger.slots.len() {
            let _ = self.rebuild(slot, &mut |tool, json| {
                let call = Node::of(json, 0).to_value();
                calls.push(if self.catalog.is_enum() {
                    call
                } else {
                    json!({"name": tool.name, "arguments": call})
                });
                Ok(())
            });
        }
        Node::from(&Value::Array(calls))
    }

    /// Answers the latest reply, which has no calls, with `words`.
    pub(super) fn answer_with(&mut self, words: Option<Message>) {
        if let Some(latest) = self.said.latest.take() {
            self.said.transcript.push(latest.message);
        }
        if let Some(words) = words {
            self.said.transcript.push_worded(words);
        }
    }

    /// Takes the rejection of the latest reply, by [`Self::read`] or by a check, and says whether
    /// asking again can help.
    pub(super) fn review(&mut self, rejection: &Rejection) -> Verdict {
        let Self { said, ledger, .. } = self;
        let Some(Latest { slots: Some(_), faults, .. }) = &mut said.latest else {
            return Verdict::AskAgain;
        };
        if faults.is_empty() && ledger.slots.iter().all(|slot| slot.entry.is_good()) {
            for issue in rejection.issues() {
                if !ledger.blame(issue) {
                    faults.push(issue.clone());
                }
            }
        }
        ledger.verdict(&self.given, &self.catalog)
    }

    /// Tells the model why its latest reply was rejected.
    pub(super) fn correct(&mut self, rejection: &Rejection) {
        let Self { said, ledger, catalog, .. } = self;
        let Latest { message, slots, faults } = said.latest.take().unwrap_or_else(|| Latest {
            message: Message::assistant("(a reply that could not be used)"),
            slots: None,
            faults: rejection.issues().to_vec(),
        });
        let has_nameless = ledger.slots.iter().any(|slot| slot.entry.is_nameless);
        let asks_for_all = !faults.is_empty() || has_nameless || self.manner.asks_for_all;
        let wanted = if asks_for_all { Wanted::All } else { Wanted::Fixes };
        let mut results = Vec::new();
        for (index, call) in message.tool_calls.iter().enumerate() {
            let entry = slots.as_ref().map(|slots| &ledger.slots[slots[index]].entry);
            results.push(correction::result(&call.id, entry, wanted));
        }
        said.transcript.push(message);
        for result in results {
            said.transcript.push(result);
        }

        let mut words = Vec::new();
        for (index, slot) in ledger.slots.iter().enumerate() {
            if let Some(slots) = &slots
                && !slots.contains(&index)
                && let Some(reminder) = correction::reminder(&slot.entry, wanted)
            {
                words.push(reminder);
            }
        }
        if asks_for_all {
            words.push(correction::all_again(&faults));
        }
        if !words.is_empty() {
            said.transcript.push_worded(Message::user(words.join("\n\n")));
        }
        said.asked.note(None, &faults);
        for CallSlot { entry, .. } in &ledger.slots {
            said.asked.note(entry.tool, &entry.faults);
        }
        if asks_for_all {
            ledger.give_up(catalog)
        } else {
            record_faults(&mut ledger.slots, catalog)
        }
    }
}

/// The task as a message, if it has words of its own.
pub(super) fn own_message(task: &Task) -> Option<Message> {
    let Task { text, attachments, history, .. } = task;
    let has_words = !text.is_empty() || !attachments.is_empty() || history.is_empty();
    has_words.then(|| Message { attachments: attachments.clone(), ..Message::user(text) })
}

/// The fault of a retry that is neither the fixes nor a restatement.
fn unclear_retry() -> Issue {
    let expected = "one corrected call for each faulty one, with its other arguments unchanged";
    let found = "a reply that leaves it unclear which calls are to run";
    Issue::mismatch(Code::Ambiguous, expected, found).with_path("calls".to_owned())
}
