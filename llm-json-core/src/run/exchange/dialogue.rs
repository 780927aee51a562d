//! Asking for one value until it passes: what is asked next, and what each reply is read as. None of
//! it depends on the caller's type.

mod price;

use super::asked::{Asked, PartsReply};
use super::config::PromptConfig;
use super::prompter::Prompter;
use super::reader::{Reader, is_about_loss, is_loss};
use super::reading::Reading;
use crate::base::options::Mode;
use crate::base::outcome::{Issue, Rejection};
use crate::base::reply::{Finish, Reply, View, Viewable};
use crate::base::tree::Kind;
use crate::model::conversation::{Question, Task, Transcript};
use crate::model::prompt::sources_section;
use crate::read::answer::{Build, Node};
use crate::read::decode::{self, Options};
#[cfg(feature = "sources")]
use crate::run::retry::Rows;
use crate::run::retry::{Given, Merged, Rejected, Remarks, Rest, Targets, Verdict, scalar_afresh};
use crate::schema::ROOT;
use crate::source::{Known, RowQueries, SourceCheck};
use price::Tariff;
use std::sync::Arc;

/// How many of a failed retry's own issues are listed beside those of the answer that it was to mend.
const MAX_ADDED_ISSUES: usize = 3;
const KEEP: &str = "keep what is right here: your last reply lost or changed some of it";

/// What the latest reply amounted to.
#[derive(Default)]
enum Latest {
    /// Nothing that a retry could go on from.
    #[default]
    Nothing,
    /// A try at the whole, whose text is in its rejection.
    Whole { attempt: usize, facts: View<'static> },
    /// The earlier answer with more in it.
    Merged { answer: Box<Rejected>, attempt: Option<usize> },
    /// Either of those, once it is rejected, as far as it can be read.
    Rejected { answer: Option<Box<Rejected>>, attempt: Option<usize>, was_cut_off: bool },
}

pub(crate) struct Dialogue {
    pub(super) prompter: Prompter,
    pub(super) reader: Reader,
    asked: Asked,
    latest: Latest,
    /// The latest reply as the model wrote it, if that is not what was rejected.
    said: Option<String>,
    /// Why the answer that retries go on from was rejected.
    basis: Option<Rejection>,
    /// Whether the whole is too long to ask for.
    asks_only_parts: bool,
    /// Whether the model is shown all the task's sources, and not a piece.
    shows_sources: bool,
    tariff: Tariff,
    /// Each whole answer so far, as written or merged, with its attempt, if one may be salvaged.
    pub(super) salvageable: Vec<(usize, Reply)>,
}

impl Dialogue {
    pub(crate) fn new(
        options: Options,
        prompts: Arc<PromptConfig>,
        task: Arc<Task>,
        keeps_answer: bool,
    ) -> Self {
        let source_check = SourceCheck::of(task.sources.clone());
        let sources = sources_section(&task.sources);
        let dialogue =
            Self::with_source_check(options, prompts, task, keeps_answer, source_check, sources);
        Self { shows_sources: true, ..dialogue }
    }

    /// A dialogue that shows `sources` and holds answers to `source_check`, whatever the task has.
    pub(crate) fn with_source_check(
        options: Options,
        prompts: Arc<PromptConfig>,
        task: Arc<Task>,
        keeps_answer: bool,
        source_check: SourceCheck,
        sources: String,
    ) -> Self {
        let options = Options { leaves_sources: true, ..options };
        let given = Given::by(Arc::clone(&task), prompts.system.clone());
        Self {
            reader: Reader::new(options, source_check, given, Arc::clone(&prompts), keeps_answer),
            prompter: Prompter::new(prompts, task, sources),
            asked: Asked::Whole,
            latest: Latest::Nothing,
            said: None,
            basis: None,
            asks_only_parts: false,
            shows_sources: false,
            tariff: Tariff::default(),
            salvageable: Vec::new(),
        }
    }

    /// The same, for a model that is shown something other than its task. Rows are sought in the whole.
    pub(crate) fn seeking_in(mut self, given: Given) -> Self {
        self.reader.seek_in(given);
        self.reader.rows = None;
        self
    }

    /// The same from its start, for a second opinion. That is not held to the source: a value that is
    /// not there is a difference like any other, and a retry would push it to one that is.
    pub(crate) fn for_opinion(&self) -> Self {
        let Prompter { prompts, task, sources, .. } = &self.prompter;
        let mut prompts = Arc::clone(prompts);
        if prompts.salvages_last {
            Arc::make_mut(&mut prompts).salvages_last = false;
        }
        Self::with_source_check(
            self.reader.options.clone(),
            prompts,
            Arc::clone(task),
            true,
            SourceCheck::default(),
            sources.clone(),
        )
    }

    pub(super) fn asks_whole(&self) -> bool {
        self.asked.is_whole()
    }

    pub(super) fn open(&mut self, last: Option<&Rejection>) -> Question {
        if let Some(last) = last {
            self.take_stock(last);
            self.reader.earlier.hand_over();
            self.reader.guard.hand_over();
            self.reader.queries.clear();
            self.reader.rows = self.reader.rows.take().map(|_| RowQueries::default());
            self.asked = Asked::Whole;
            self.basis = None;
            self.said = None;
        }
        let transcript = self.prompter.open(&self.reader.options.schema, last);
        self.question(transcript)
    }

    /// Takes the rejection of the latest reply, and says whether asking again can help.
    pub(super) fn review(&mut self, rejection: &Rejection) -> Verdict {
        let Reader { options, guard, given, .. } = &mut self.reader;
        let (answer, attempt, was_cut_off) = match std::mem::take(&mut self.latest) {
            Latest::Whole { attempt, facts } => {
                let reply = View { text: rejection.reply(), ..facts };
                let answer = Rejected::in_reply(options, reply, attempt);
                (answer, Some(attempt), facts.finish == Some(Finish::Length))
            }
            Latest::Merged { answer, attempt } => (Some(*answer), attempt, true),
            Latest::Nothing | Latest::Rejected { .. } => {
                return guard.review(rejection, None, given, options.graph());
            }
        };
        let answer = answer.map(|answer| Box::new(answer.with_issues_of(rejection)));
        let verdict = guard.review(rejection, answer.as_deref(), given, options.graph());
        self.latest = Latest::Rejected { answer, attempt, was_cut_off };
        verdict
    }

    pub(super) fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question {
        let shown = self.choose(rejection);
        self.ask(&shown, aborted)
    }

    /// Decides what to ask for after `rejection`, and gives the rejection to show.
    pub(crate) fn choose(&mut self, rejection: &Rejection) -> Rejection {
        let were_parts_unread = !self.asks_whole() && matches!(self.latest, Latest::Nothing);
        if let Some((rejected, was_cut_off)) = self.take_stock(rejection) {
            self.asked = self.next_form(&rejected, was_cut_off);
            self.basis = Some(rejection.clone());
            self.reader.note_queries(rejection, Some(&rejected.root));
            return rejection.clone();
        }
        if !self.asks_only_parts {
            self.asked = Asked::Whole;
        }
        // The model cannot put back what it is not shown.
        let needs_basis = were_parts_unread || is_about_loss(rejection);
        let basis = if needs_basis { self.basis.as_ref() } else { None };
        let Some(basis) = basis else {
            self.reader.note_queries(rejection, None);
            return rejection.clone();
        };
        self.said.get_or_insert_with(|| rejection.reply().trim().to_owned());
        let losses = rejection.issues().iter().filter(|issue| is_loss(issue));
        let mut reminders: Vec<Issue> =
            losses.take(MAX_ADDED_ISSUES).map(|loss| Issue::new(loss.path(), KEEP)).collect();
        reminders.dedup();
        basis.clone().with(reminders)
    }

    /// The question for what was [chosen](Self::choose).
    pub(crate) fn ask(&mut self, shown: &Rejection, aborted: bool) -> Question {
        let asks_rest = matches!(self.asked, Asked::Rest(_));
        self.reader.earlier.hide_end(asks_rest && !self.prompter.prompts.replay);
        let Reader { options, guard, given, .. } = &self.reader;
        let mut prompt = self.prompter.repair_prompt(&options.schema, shown, aborted);
        self.asked.put_in(&mut prompt, &options.schema);
        prompt.has_gap = guard.awaits_values();
        prompt.has_given_number = guard.has_given_number_out_of_range(given, options.graph());
        // An answer with no value of the task is a judgement, which needs its bounds in sight.
        prompt.hints_at_bounds =
            prompt.could_hint_at_bounds() && guard.has_given_value(given, options.graph());
        let transcript = self.prompter.follow_up(
            &options.schema,
            prompt,
            self.said.take(),
            self.asked.passage(),
        );
        self.question(transcript)
    }

    fn question(&self, mut transcript: Transcript) -> Question {
        let whole = &*self.reader.options.schema;
        let schema = self.asked.schema(whole);
        let layout = &mut transcript.layout;
        layout.has_own_schema = !std::ptr::eq(schema, whole);
        layout.whole = layout.has_own_schema.then(|| whole.clone());
        layout.has_examples = !self.prompter.prompts.examples.is_empty();
        let offers_null = !self.prompter.task.sources.is_empty();
        Question { transcript, schema: schema.clone(), offers_null, tools: None }
    }

    /// Notes what the latest answer got right. Gives it, and whether it was cut off, unless it cannot
    /// be read or has lost what an earlier one had.
    fn take_stock(&mut self, rejection: &Rejection) -> Option<(Box<Rejected>, bool)> {
        let Latest::Rejected { answer: Some(answer), attempt, was_cut_off } =
            std::mem::take(&mut self.latest)
        else {
            return None;
        };
        if is_about_loss(rejection) || !self.reader.earlier.note(&answer) {
            return None;
        }
        if let Some(attempt) = attempt {
            self.reader.kept_repairs.push((attempt, answer.repairs.clone()));
        }
        Some((answer, was_cut_off))
    }

    /// The narrowest question that can mend `rejected`, and that has not just failed to.
    fn next_form(&mut self, rejected: &Rejected, was_cut_off: bool) -> Asked {
        #[cfg(feature = "sources")]
        let left_out = self.reader.rows_to_ask.take();
        let (options, prompts) = (&self.reader.options, &self.prompter.prompts);
        // A wording of the caller's own may well ask for the whole.
        let is_allowed = prompts.targeted.unwrap_or(prompts.repair_wording.is_none());
        if !self.asks_only_parts && (!is_allowed || options.mode == Mode::Salvage) {
            return Asked::Whole;
        }
        #[cfg(feature = "sources")]
        if let Some(rows) = left_out.and_then(|list| Rows::of(list, rejected, options)) {
            return Asked::Rows(Box::new(rows));
        }
        // Only a question about the whole lets the model say that all of an `Option` is null.
        if !self.asks_only_parts
            && rejected.root.values() == 0
            && !was_cut_off
            && options.graph()[ROOT].takes(Kind::Null)
        {
            return Asked::Whole;
        }
        let has_failed = self.asked.has_failed(&rejected.issues);
        let items = Targets::to_correct(options, rejected).map(Box::new);
        if !has_failed && self.prompter.can_ask_afresh() {
            if let Some(scalar) = scalar_afresh(rejected) {
                return Asked::Scalar(Box::new(scalar));
            }
            if let Some(mut fields) = Targets::afresh(options, rejected) {
                // A native schema of the fields would let the model write no others.
                if fields.are_fields_of_short_answer() && !self.tariff.is_native {
                    fields.add_lead_in(&self.reader.given);
                }
                let scope = self.cheapest_scope(&fields);
                return Asked::Fields { fields: Box::new(fields), items, scope };
            }
        }
        let have_parts_failed = has_failed && matches!(self.asked, Asked::Parts(_));
        if let Some(items) = items {
            let is_worth_it = !have_parts_failed && (prompts.targeted == Some(true) || items.pay());
            if is_worth_it || self.asks_only_parts {
                return Asked::Parts(items);
            }
        }
        if was_cut_off
            && options.mode == Mode::Safe
            && let Some(rest) = Rest::find(rejected)
        {
            return Asked::Rest(Box::new(rest));
        }
        Asked::Whole
    }

    /// Notes that `reply` is a try at the whole.
    pub(super) fn note_whole(&mut self, reply: &Reply, attempt: usize) {
        let View { finish, constraint, is_explained, .. } = reply.view();
        let facts = View { text: "", finish, constraint, fault: None, is_explained };
        self.latest = Latest::Whole { attempt, facts };
        self.said = None;
        self.tariff = Tariff::shown_by(reply);
        if self.prompter.prompts.salvages_last {
            self.salvageable.push((attempt, reply.clone()));
        }
    }

    /// Reads the reply to the latest question.
    pub(super) fn read(
        &mut self,
        options: &Options,
        reply: &Reply,
        attempt: usize,
        build: Build<'_>,
    ) -> Reading<()> {
        let view = reply.view();
        self.latest = Latest::Nothing;
        self.said = Some(reply.text.clone());
        match self.asked.read(options, &mut self.reader, view, attempt) {
            PartsReply::Merged(merged) => self.read_merged(merged, Some(attempt), build),
            PartsReply::MergedWithFaults(merged, rejection) => {
                let reading = self.read_merged(merged, Some(attempt), build);
                if reading.result.is_err() {
                    return reading;
                }
                // The whole is read with fewer scruples than a reply is, as in strict mode.
                self.latest = Latest::Nothing;
                Err(rejection).into()
            }
            PartsReply::CutOffAgain(answer) => {
                self.latest = Latest::Merged { answer, attempt: Some(attempt) };
                let cut_off = decode::cut_off(view.text.len(), view.finish);
                Err(Rejection::new(vec![cut_off], 0, view.text)).into()
            }
            PartsReply::Unusable(rejection) => Err(rejection).into(),
            PartsReply::Whole => {
                self.note_whole(reply, attempt);
                self.reader.whole(options, view, attempt, build)
            }
        }
    }

    fn read_merged(
        &mut self,
        merged: Merged,
        attempt: Option<usize>,
        build: Build<'_>,
    ) -> Reading<()> {
        let Merged { root, repairs } = merged;
        let reading = self.reader.merged(&root, repairs.clone(), build);
        let mut answer = Box::new(Rejected::merged(root));
        answer.repairs = repairs;
        self.latest = Latest::Merged { answer, attempt };
        if let (Some(attempt), Some(json)) = (attempt, &reading.merged)
            && self.prompter.prompts.salvages_last
        {
            self.salvageable.push((attempt, Reply::new(json)));
        }
        reading
    }

    /// Takes an answer that was put together from the pieces of a long source. From now on only parts
    /// are asked for.
    pub(super) fn adopt(&mut self, root: Node, remarks: Remarks, build: Build<'_>) -> Reading<()> {
        self.asks_only_parts = true;
        self.reader.guard.is_of_pieces = true;
        self.reader.remarks = remarks;
        self.read_merged(Merged { root, repairs: Vec::new() }, None, build)
    }

    /// Spares the next answer a search of the sources, since its pieces had theirs.
    pub(crate) fn know(&mut self, known: Option<Known>) {
        self.reader.known = known;
    }

    /// The pieces that the parts to ask for came from, if parts are to be asked for.
    pub(crate) fn pieces_at_fault(&self) -> Option<Vec<usize>> {
        self.asked.targets().map(Targets::pieces)
    }

    /// Whether rows are to be asked for, which needs no more of the sources than those.
    #[cfg(feature = "sources")]
    pub(crate) fn asks_for_rows(&self) -> bool {
        matches!(self.asked, Asked::Rows(_))
    }

    /// Sets what is shown of the sources.
    pub(crate) fn show(&mut self, sources: String) {
        self.prompter.sources = sources;
    }
}
