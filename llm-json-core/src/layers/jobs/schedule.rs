//! Decides which task of a job runs next, and which results go out. It makes no calls and never
//! waits, so the blocking and async drivers behave alike.

use super::guard::unstarted;
use super::ids::Ids;
use super::job::{Finished, Job, JobError, Outage, Outcome, Spent, Tally, attempts_of};
use super::replay::Earlier;
use super::resume::{Past, Resume};
use crate::model::conversation::{Cost, Task};
use crate::run::{ErrorKind, Extractor};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

/// This many tasks in a row that find the provider unavailable make an outage. Fewer may be
/// documents that the server chokes on.
const OUTAGE_STREAK: usize = 8;
/// This many permanent errors in a row are not the documents' fault.
const FAILING_STREAK: usize = 100;
/// How often a task is run again when nothing shows that the provider is down.
const SECOND_CHANCES: usize = 2;
/// In an outage, new tasks try the provider until this many are held.
const MAX_HELD: usize = 64;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A task on its way through the job.
pub(super) struct Ticket {
    pub(super) task: Task,
    /// Its index in the input, if the job [is a batch](Job::is_batch).
    pub(super) batch_index: Option<usize>,
    earlier: Earlier,
    /// The file that has the replies of its run, until that is logged.
    notes: Option<PathBuf>,
    /// How often it has been run again outside an outage.
    chances_used: usize,
}

// An order is carried out at once and never stored, so a box would only cost an allocation.
#[allow(clippy::large_enum_variant)]
pub(super) enum Order<T, E> {
    /// Give [`Schedule::admit`] the next task.
    Fetch,
    Run(Ticket, Extractor<T>),
    Emit(Finished<T, E>),
    /// Give [`Schedule::settle`] the next run that ends.
    Collect,
    Sleep(Duration),
    End(Result<Tally, JobError>),
}

/// Why the job is stopping.
enum Halt {
    Early(fn(Tally) -> JobError),
    Error(JobError),
}

pub(super) struct Schedule<T, E> {
    pub(super) extractor: Extractor<T>,
    concurrency: usize,
    outage: Outage,
    cost_budget: Option<Cost>,
    resume: Option<Resume>,
    tally: Tally,
    ids: Ids,
    /// The next task's index, if the job is a batch.
    batch_index: Option<usize>,
    has_input: bool,
    running: usize,
    /// Tasks to run, with what each came to last time.
    ready: VecDeque<(Ticket, Option<Outcome<T, E>>)>,
    /// Tasks that found the provider unavailable, until it shows whose fault that was.
    held: VecDeque<(Ticket, Outcome<T, E>)>,
    results: VecDeque<Finished<T, E>>,
    unavailable_in_a_row: usize,
    failing_in_a_row: usize,
    /// When the outage began, and the next pause in it.
    down: Option<(Duration, Duration)>,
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
        let before = resume.as_ref().map(|resume| resume.spent_before).unwrap_or_default();
        tally.spend(before);
        if let Some(resume) = &resume {
            extractor = extractor.log_to(&resume.log);
        }
        Self {
            extractor,
            concurrency: job.concurrency,
            outage: job.outage,
            cost_budget: job.cost_limit(before),
            resume,
            tally,
            ids: Ids::default(),
            batch_index: job.is_batch.then_some(0),
            has_input: true,
            running: 0,
            ready: VecDeque::new(),
            held: VecDeque::new(),
            results: VecDeque::new(),
            unavailable_in_a_row: 0,
            failing_in_a_row: 0,
            down: None,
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
        loop {
            if let Some(finished) = self.results.pop_front() {
                return Order::Emit(finished);
            }
            let room = if self.down.is_some() { 1 } else { self.concurrency };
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
            if (self.down.is_some() || is_idle) && !self.is_rested {
                match self.pause() {
                    Some(pause) => return Order::Sleep(pause),
                    None => self.halt = Some(Halt::Early(JobError::Outage)),
                }
            } else if let Some(order) = self.start(is_idle) {
                return order;
            }
        }
    }

    /// The order that gets one more task running, if one can.
    fn start(&mut self, is_idle: bool) -> Option<Order<T, E>> {
        if self.ready.is_empty() {
            // A new task tries the provider where it can, since the held ones may be to blame.
            if self.has_input && (self.down.is_none() || self.held.len() < MAX_HELD) {
                return Some(Order::Fetch);
            }
            let (mut ticket, last) = self.held.pop_front()?;
            ticket.chances_used += usize::from(is_idle && self.down.is_none());
            self.ready.push_back((ticket, Some(last)));
        }
        if self.cost_budget.is_some_and(|budget| self.tally.cost >= budget) {
            self.halt = Some(Halt::Early(JobError::CostBudget));
            return None;
        }
        let (ticket, _) = self.ready.front_mut()?;
        let mut extractor = ticket.earlier.given_to(&self.extractor);
        if let Some(resume) = &mut self.resume {
            let notes = match resume.begin(&ticket.task, &self.extractor) {
                Ok(notes) => notes,
                Err(error) => {
                    self.halt = Some(Halt::Error(error.into()));
                    return None;
                }
            };
            ticket.notes = Some(notes.path.clone());
            extractor = extractor.with_reply_store(notes);
        }
        self.running += 1;
        self.is_rested = false;
        self.ready.pop_front().map(|(ticket, _)| Order::Run(ticket, extractor))
    }

    /// How long to leave the provider alone, unless the job has waited long enough.
    fn pause(&mut self) -> Option<Duration> {
        self.is_rested = true;
        let Some((since, pause)) = &mut self.down else { return Some(FIRST_PAUSE) };
        let Outage::WaitUpTo(patience) = self.outage else { return None };
        let left = patience.saturating_sub(self.extractor.time().now().saturating_sub(*since));
        if left.is_zero() {
            return None;
        }
        let wait = left.min(*pause);
        *pause = LONGEST_PAUSE.min(*pause * 2);
        Some(wait)
    }

    /// Gives the tasks that will not run again their last results, and then the job's.
    fn wind_down(&mut self) -> Option<Result<Tally, JobError>> {
        for (ticket, last) in std::mem::take(&mut self.ready) {
            if let Some(outcome) = last {
                self.finish(ticket.task, outcome, false);
            }
        }
        for (ticket, outcome) in std::mem::take(&mut self.held) {
            self.finish(ticket.task, outcome, false);
        }
        if !self.results.is_empty() {
            return None;
        }
        Some(match self.halt.take() {
            None => Ok(self.tally),
            Some(Halt::Early(error)) => Err(error(self.tally)),
            Some(Halt::Error(error)) => Err(error),
        })
    }

    /// Takes the next task of the input, or that there is none.
    pub(super) fn admit(&mut self, task: Option<Task>) {
        let Some(mut task) = task else {
            self.has_input = false;
            return;
        };
        let batch_index = self.batch_index;
        if let Some(index) = &mut self.batch_index {
            *index += 1;
        } else if let Err(taken) = self.ids.admit(&mut task) {
            return self.finish(task, Err(unstarted(ErrorKind::Setup, taken)), false);
        }
        let past = match &mut self.resume {
            Some(resume) => resume.past(&task, &self.extractor),
            None => Ok(Past::Unfinished(Earlier::default())),
        };
        match past {
            Ok(Past::Finished(outcome)) => self.finish(task, outcome, true),
            Ok(Past::Unfinished(earlier)) => {
                let ticket = Ticket { task, batch_index, earlier, notes: None, chances_used: 0 };
                self.ready.push_back((ticket, None));
            }
            Err(error) => self.halt = Some(Halt::Error(error.into())),
        }
    }

    /// Takes what a run came to.
    pub(super) fn settle(&mut self, mut ticket: Ticket, outcome: Outcome<T, E>) {
        self.running -= 1;
        if let Some(index) = ticket.batch_index {
            return self.finish(ticket.task.with_id(index.to_string()), outcome, false);
        }
        let attempts = attempts_of(&outcome);
        self.tally.spend(Spent::on(attempts));
        if let Some(error) = self.resume.as_ref().and_then(|resume| resume.log.take_error()) {
            self.halt = Some(Halt::Error(error.into()));
        }
        // A log error may have been this run's, whichever run it was seen after.
        if !matches!(self.halt, Some(Halt::Error(_)))
            && let Some(notes) = ticket.notes.take()
        {
            let _ = std::fs::remove_file(notes);
        }
        let cause = outcome.as_ref().map_or_else(|e| Some(e.kind()), |done| done.fallback_cause);
        // A reply from the log or the cache says nothing about the provider today.
        let mut calls = attempts.iter().filter(|attempt| !attempt.cached).peekable();
        if matches!(cause, Some(ErrorKind::Model | ErrorKind::Check)) {
            self.failing_in_a_row += usize::from(!ticket.earlier.failed_alone);
        } else if calls.peek().is_some() {
            self.failing_in_a_row = 0;
        }
        if self.failing_in_a_row >= FAILING_STREAK {
            self.halt.get_or_insert(Halt::Early(JobError::Failing));
        }
        // A deadline that passes with no word from the provider is the provider's doing.
        let was_silent = calls.all(|call| call.error.is_some() && call.reply.text.is_empty());
        match cause {
            Some(ErrorKind::Unavailable | ErrorKind::CircuitOpen) => self.hold(ticket, outcome),
            Some(ErrorKind::Deadline) if was_silent => self.hold(ticket, outcome),
            _ if was_silent => self.finish(ticket.task, outcome, false),
            _ => {
                self.release();
                self.finish(ticket.task, outcome, false);
            }
        }
    }

    fn hold(&mut self, mut ticket: Ticket, outcome: Outcome<T, E>) {
        // A task that has failed beside others that did not says nothing about the provider.
        let failed_alone = ticket.chances_used > 0 || ticket.earlier.failed_alone;
        self.unavailable_in_a_row += usize::from(!failed_alone);
        if self.down.is_none() && self.unavailable_in_a_row >= OUTAGE_STREAK {
            self.down = Some((self.extractor.time().now(), FIRST_PAUSE));
            self.tally.outages += 1;
        }
        if self.down.is_none() && ticket.chances_used >= SECOND_CHANCES {
            return self.finish(ticket.task, outcome, false);
        }
        ticket.earlier.add(attempts_of(&outcome));
        self.held.push_back((ticket, outcome));
    }

    /// The provider has answered, so the held tasks may run again.
    fn release(&mut self) {
        let was_down = self.down.take().is_some();
        self.unavailable_in_a_row = 0;
        for (mut ticket, last) in self.held.drain(..) {
            ticket.chances_used =
                if was_down { ticket.chances_used.max(1) } else { ticket.chances_used + 1 };
            self.ready.push_back((ticket, Some(last)));
        }
    }

    fn finish(&mut self, task: Task, result: Outcome<T, E>, resumed: bool) {
        self.results.push_back(self.tally.finish(task.id, result, resumed));
    }
}
