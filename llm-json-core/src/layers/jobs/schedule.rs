//! Decides which task of a job runs next, and which results go out. It makes no calls and never
//! waits, so the blocking and async drivers behave alike.

use super::guard::{Ended, Ticket, Work, unstarted};
use super::health::{FAILING_STREAK, Health, Sign};
use super::ids::Ids;
use super::job::{Finished, Job, JobError, Outage, Outcome, Spent, Tally, attempts_of};
use super::replay::Earlier;
use super::resume::{Past, Resume};
use crate::model::conversation::Task;
use crate::run::pace::Budget;
use crate::run::{ErrorKind, Extractor};
use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// How often a task is run again when nothing shows that the provider is down.
const SECOND_CHANCES: usize = 2;
/// In an outage, new tasks try the provider until this many are held.
const MAX_HELD: usize = 64;

// An order is carried out at once and never stored, so a box would only cost an allocation.
#[allow(clippy::large_enum_variant)]
pub(super) enum Order<T, E> {
    /// Give [`Schedule::admit`] the next task.
    Fetch,
    Do(Work<T>),
    Emit(Finished<T, E>),
    /// Give [`Schedule::settle`] the next work that ends.
    Collect,
    Sleep(Duration),
    End(Result<Tally, JobError>),
}

/// Why the job is stopping.
enum Halt {
    Provider(fn(Tally) -> JobError),
    Budget,
    Error(JobError),
}

pub(super) struct Schedule<T, E> {
    pub(super) extractor: Extractor<T>,
    concurrency: usize,
    outage: Outage,
    resume: Option<Resume>,
    tally: Tally,
    ids: Ids,
    /// The next task's index, if the job is a batch.
    batch_index: Option<usize>,
    has_input: bool,
    running: usize,
    /// A value from the log that the checks have yet to see.
    unchecked: Option<Work<T>>,
    /// Tasks to run, with what each came to last time.
    ready: VecDeque<(Ticket, Option<Outcome<T, E>>)>,
    /// Tasks that found the provider unavailable, until it shows whose fault that was.
    held: VecDeque<(Ticket, Outcome<T, E>)>,
    /// Tasks that failed in an earlier job. They wait for the new ones, which they must not block again.
    postponed: Vec<Ticket>,
    /// Each with the notes of its run.
    results: VecDeque<(Finished<T, E>, Option<PathBuf>)>,
    /// The notes of the result that went out last. The next order shows that the caller has taken it.
    emitted: Option<PathBuf>,
    health: Health,
    /// The last task that gave a value. Running it again tells an outage from bad documents.
    control: Option<Task>,
    is_control_running: bool,
    is_rested: bool,
    halt: Option<Halt>,
}

impl<T, E> Schedule<T, E> {
    pub(super) fn new(job: &Job<T>, can_await: bool) -> Self {
        let mut extractor = job.extractor.clone();
        let (resume, halt) = match Self::open(job, can_await) {
            Ok(resume) => (resume, None),
            Err(error) => (None, Some(Halt::Error(error))),
        };
        let mut tally = Tally::default();
        if let Some(resume) = &resume {
            tally.spend(resume.spent_before);
            extractor = extractor.log_to(&resume.log);
            extractor.config_mut().logged_models.clone_from(&resume.unnamed_models);
        }
        let spent = resume.as_ref().map(Resume::spending).unwrap_or_default();
        extractor.config_mut().job_budget = Budget::of(None, job.cost_budget, spent);
        Self {
            extractor,
            concurrency: job.concurrency,
            outage: job.outage,
            resume,
            tally,
            ids: Ids::default(),
            batch_index: job.is_batch.then_some(0),
            has_input: true,
            running: 0,
            unchecked: None,
            ready: VecDeque::new(),
            held: VecDeque::new(),
            postponed: Vec::new(),
            results: VecDeque::new(),
            emitted: None,
            health: Health::default(),
            control: None,
            is_control_running: false,
            is_rested: false,
            halt,
        }
    }

    /// Checks the job's settings, and opens its log if it has one.
    fn open(job: &Job<T>, can_await: bool) -> Result<Option<Resume>, JobError> {
        // A batch has no log, and each of its runs reports a faulty setting itself.
        if job.is_batch {
            return Ok(None);
        }
        if let Some(fault) = job.extractor.setup_fault(job.cost_budget.is_some(), can_await) {
            return Err(JobError::Setup(fault));
        }
        if job.extractor.time().is_absent() {
            return Err(JobError::Setup(
                "a job needs a clock, and this target has none".to_owned(),
            ));
        }
        let Some(path) = &job.log else { return Ok(None) };
        Resume::open(path, job.extractor.label_text(), job.has_fresh_limits, None).map(Some)
    }

    pub(super) fn next(&mut self) -> Order<T, E> {
        let taken = self.emitted.take();
        self.discard(taken);
        if let Some(work) = self.unchecked.take() {
            self.running += 1;
            return Order::Do(work);
        }
        loop {
            if let Some((finished, notes)) = self.results.pop_front() {
                self.emitted = notes;
                return Order::Emit(finished);
            }
            let room = if self.health.is_down() { 1 } else { self.concurrency };
            let is_idle = self.ready.is_empty() && !self.has_input;
            if self.running > 0 && (self.running >= room || self.halt.is_some() || is_idle) {
                return Order::Collect;
            }
            if self.halt.is_some() || is_idle && self.held.is_empty() {
                match self.wind_down() {
                    Some(end) => return Order::End(end),
                    None => continue,
                }
            }
            if (self.health.is_down() || is_idle) && !self.is_rested {
                self.is_rested = true;
                let pause = self.health.pause(self.outage, self.extractor.time().now());
                match pause.map(Order::Sleep).or_else(|| self.start_control()) {
                    Some(order) => return order,
                    None => self.stop(Halt::Provider(JobError::Outage)),
                }
            } else if let Some(order) = self.start(is_idle) {
                return order;
            }
        }
    }

    /// The order that gets one more task running, if one can.
    fn start(&mut self, is_idle: bool) -> Option<Order<T, E>> {
        let is_down = self.health.is_down();
        if self.ready.is_empty() {
            // A new task tries the provider where it can, since the held ones may be to blame.
            if self.has_input && (!is_down || self.held.len() < MAX_HELD) {
                return Some(Order::Fetch);
            }
            let (mut ticket, last) = self.held.pop_front()?;
            ticket.chances_used += usize::from(is_idle && !is_down);
            self.ready.push_back((ticket, Some(last)));
        }
        let (ticket, _) = self.ready.front_mut()?;
        let mut extractor = ticket.earlier.given_to(&self.extractor);
        if let Some(resume) = &mut self.resume {
            let notes = match resume.begin(&ticket.task, &self.extractor) {
                Ok(notes) => notes,
                Err(error) => {
                    self.lose_log(error);
                    return None;
                }
            };
            let outdated = ticket.notes.replace(notes.path.clone());
            self.discard(outdated);
            extractor = extractor.with_reply_store(notes);
        }
        self.running += 1;
        self.is_rested = false;
        let (ticket, _) = self.ready.pop_front()?;
        Some(Order::Do(Work { ticket, extractor, logged: None }))
    }

    /// The order that runs the control task. It has its result already, so nothing may store this one.
    fn start_control(&mut self) -> Option<Order<T, E>> {
        let task = self.control.clone().filter(|_| self.outage != Outage::Stop)?;
        let mut extractor = self.extractor.clone();
        extractor.config_mut().caches.clear();
        extractor.config_mut().observers.clear();
        self.running += 1;
        self.is_control_running = true;
        Some(Order::Do(Work { ticket: Ticket::new(task, None), extractor, logged: None }))
    }

    fn settle_control(&mut self, outcome: &Outcome<T, E>, interruption: Option<ErrorKind>) {
        self.is_control_running = false;
        self.is_rested = false;
        self.tally.spend(Spent::on(attempts_of(outcome)));
        let sign = Sign::of(outcome, interruption);
        if sign.has_answer && !sign.is_unavailable {
            self.health.end_outage(true);
            self.fail_held();
        } else if self.health.blames_documents {
            // A true outage has begun amid the bad documents, and the job has yet to wait for it.
            self.health.blames_documents = false;
        } else {
            self.stop(Halt::Provider(JobError::Outage));
        }
    }

    fn fail_held(&mut self) {
        for (ticket, outcome) in std::mem::take(&mut self.held) {
            self.finish(ticket, outcome, false);
        }
    }

    fn stop(&mut self, halt: Halt) {
        self.halt.get_or_insert(halt);
    }

    fn lose_log(&mut self, error: io::Error) {
        self.halt = Some(Halt::Error(error.into()));
    }

    /// Removes the notes of a run, unless the log may lack it.
    fn discard(&self, notes: Option<PathBuf>) {
        if let Some(notes) = notes
            && !matches!(self.halt, Some(Halt::Error(JobError::Log(_))))
        {
            let _ = std::fs::remove_file(notes);
        }
    }

    /// Gives the tasks that will not run again their last results, and then the job's.
    fn wind_down(&mut self) -> Option<Result<Tally, JobError>> {
        for (ticket, last) in std::mem::take(&mut self.ready) {
            if let Some(outcome) = last {
                self.finish(ticket, outcome, false);
            }
        }
        self.fail_held();
        if !self.results.is_empty() {
            return None;
        }
        Some(match self.halt.take() {
            None => Ok(self.tally),
            Some(Halt::Provider(error)) => Err(error(self.tally.with_cause(&self.health.cause))),
            Some(Halt::Budget) => Err(JobError::CostBudget(self.tally)),
            Some(Halt::Error(error)) => Err(error),
        })
    }

    /// Takes the next task of the input, or that there is none.
    pub(super) fn admit(&mut self, task: Option<Task>) {
        let Some(task) = task else {
            self.has_input = false;
            self.ready.extend(self.postponed.drain(..).map(|ticket| (ticket, None)));
            return;
        };
        let mut ticket = Ticket::new(task, self.batch_index);
        if let Some(index) = &mut self.batch_index {
            *index += 1;
        } else if let Err(taken) = self.ids.admit(&mut ticket.task) {
            return self.finish(ticket, Err(unstarted(ErrorKind::Setup, taken)), false);
        }
        let Some(resume) = &mut self.resume else { return self.ready.push_back((ticket, None)) };
        ticket.notes = resume.untaken.remove(ticket.task.id().unwrap_or_default());
        match resume.past(&ticket.task, &self.extractor) {
            Ok(Past::Finished(Ok(done))) if self.extractor.has_checks() => {
                let extractor = self.extractor.clone();
                self.unchecked = Some(Work { ticket, extractor, logged: Some(done) });
            }
            Ok(Past::Finished(outcome)) => self.finish(ticket, outcome, true),
            Ok(Past::Unfinished(earlier)) => self.line_up(Ticket { earlier, ..ticket }),
            Err(error) => self.lose_log(error),
        }
    }

    /// So few tasks are postponed that they cannot stop the job before the last of them has run.
    /// Any more that failed before run in their turn, and cannot stop it at all.
    fn line_up(&mut self, mut ticket: Ticket) {
        if ticket.earlier.has_failed && self.postponed.len() < FAILING_STREAK {
            return self.postponed.push(ticket);
        }
        ticket.earlier.failed_alone |= ticket.earlier.has_failed;
        self.ready.push_back((ticket, None));
    }

    /// Takes what some work came to.
    pub(super) fn settle(&mut self, mut ticket: Ticket, ended: Ended<T, E>) {
        self.running -= 1;
        match (ended, ticket.batch_index) {
            (Ended::Run(outcome, _), Some(index)) => {
                ticket.task.id = Some(index.to_string());
                self.finish(ticket, outcome, false);
            }
            (Ended::Run(outcome, interruption), None) if self.is_control_running => {
                self.settle_control(&outcome, interruption)
            }
            (Ended::Run(outcome, interruption), None) => {
                self.settle_run(ticket, outcome, interruption)
            }
            (Ended::Check(Some(outcome)), _) => self.finish(ticket, outcome, true),
            (Ended::Check(None), _) => self.ask_again(ticket),
        }
    }

    fn ask_again(&mut self, ticket: Ticket) {
        let Some(resume) = &mut self.resume else { return };
        match resume.earlier(&ticket.task, &self.extractor) {
            Ok(earlier) => self.ready.push_back((Ticket { earlier, ..ticket }, None)),
            Err(error) => self.lose_log(error),
        }
    }

    fn settle_run(
        &mut self,
        ticket: Ticket,
        outcome: Outcome<T, E>,
        interruption: Option<ErrorKind>,
    ) {
        let attempts = attempts_of(&outcome);
        self.tally.spend(Spent::on(attempts));
        self.tally.uncached += attempts.iter().filter(|attempt| attempt.uncached).count() as u64;
        if let Some(Err(error)) = self.resume.as_mut().map(Resume::check_files) {
            self.lose_log(error);
        }
        if let Some(fault) = attempts.iter().find_map(|one| self.extractor.config.stranger(one)) {
            self.stop(Halt::Error(JobError::Setup(fault)));
        }
        if interruption == Some(ErrorKind::CostBudget) {
            self.stop(Halt::Budget);
            let was_begun = ticket.was_held || attempts.iter().any(|attempt| !attempt.cached);
            if !was_begun {
                return self.discard(ticket.notes);
            }
        }

        // A task that has failed beside others that did not says nothing about the provider.
        let Earlier { failed_alone, has_failed, .. } = ticket.earlier;
        let is_suspect =
            ticket.chances_used > 0 || failed_alone || has_failed && self.health.has_worked;
        let was_down = self.health.is_down();
        let sign = Sign::of(&outcome, interruption);
        self.health.take(&sign, &outcome, is_suspect, self.extractor.time().now());
        let is_new_outage = self.health.is_down() && !was_down && !self.health.blames_documents;
        self.tally.outages += u64::from(is_new_outage);
        if self.health.is_failing() {
            self.stop(Halt::Provider(JobError::Failing));
        }
        if sign.is_unavailable {
            return self.hold(ticket, outcome);
        }
        if sign.has_answer {
            self.release(was_down);
        }
        self.finish(ticket, outcome, false);
    }

    fn hold(&mut self, mut ticket: Ticket, outcome: Outcome<T, E>) {
        if !self.health.is_down() && ticket.chances_used >= SECOND_CHANCES {
            return self.finish(ticket, outcome, false);
        }
        ticket.was_held = true;
        ticket.earlier.add(attempts_of(&outcome));
        self.held.push_back((ticket, outcome));
    }

    /// The provider has answered, so the held tasks may run again.
    fn release(&mut self, was_down: bool) {
        for (mut ticket, last) in self.held.drain(..) {
            ticket.chances_used =
                if was_down { ticket.chances_used.max(1) } else { ticket.chances_used + 1 };
            self.ready.push_back((ticket, Some(last)));
        }
    }

    /// A logged result that still has its notes never reached the caller, so it is not given as resumed.
    fn finish(&mut self, ticket: Ticket, result: Outcome<T, E>, is_logged: bool) {
        let resumed = is_logged && ticket.notes.is_none();
        let id = ticket.task.id.clone();
        if result.as_ref().is_ok_and(|done| done.fallback_cause.is_none()) {
            self.control = Some(ticket.task);
        }
        self.results.push_back((self.tally.finish(id, result, resumed), ticket.notes));
    }
}
