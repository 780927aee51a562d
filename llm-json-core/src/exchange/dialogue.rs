//! Asking for one value until it passes: what is asked next, and what each reply is read as. None of
//! it depends on the caller's type.

use super::prompter::Prompter;
use super::reader::{Reader, is_about_loss};
use super::reading::Reading;
use super::style::Style;
use crate::answer::{Build, Node};
use crate::conversation::{Question, Task, Transcript};
use crate::decode::{self, Options};
use crate::evidence::Grounds;
use crate::options::Mode;
use crate::outcome::{Code, Issue, Rejection, Repair};
use crate::prompt::sources_section;
use crate::reply::{Constraint, Finish, Reply, View, Viewable};
use crate::retry::{Rejected, Relaxed, Remarks, Rest, Targets};
use std::sync::Arc;

/// How many of a failed retry's own issues are listed beside those of the answer that it was to mend.
const MAX_ADDED_ISSUES: usize = 3;

/// What the latest question asks for.
#[derive(Default)]
enum Asked {
    #[default]
    Whole,
    Parts(Box<Targets>),
    Rest(Box<Rest>),
}

/// What the latest reply amounted to.
#[derive(Default)]
enum Latest {
    /// Nothing that a retry could go on from.
    #[default]
    Nothing,
    /// A try at the whole, whose text is in its rejection.
    Whole { attempt: usize, finish: Option<Finish>, constraint: Option<Constraint> },
    /// The earlier answer with more in it. `may_target` says whether parts may be asked for next.
    Merged { answer: Box<Rejected>, attempt: Option<usize>, may_target: bool },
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
    relaxed: Relaxed,
    /// Whether the whole is too long to ask for.
    asks_only_parts: bool,
    /// Each whole answer so far, as written or merged, with its attempt, if one may be salvaged.
    pub(super) salvageable: Vec<(usize, Reply)>,
}

impl Dialogue {
    pub(crate) fn new(
        options: Options,
        style: Arc<Style>,
        task: Arc<Task>,
        keeps_answer: bool,
    ) -> Self {
        let (grounds, sources) =
            (Grounds::of(task.sources.clone()), sources_section(&task.sources));
        Self::with_grounds(options, style, task, keeps_answer, grounds, sources)
    }

    /// A dialogue that shows `sources` and holds answers to `grounds`, whatever the task has.
    pub(crate) fn with_grounds(
        options: Options,
        style: Arc<Style>,
        task: Arc<Task>,
        keeps_answer: bool,
        grounds: Grounds,
        sources: String,
    ) -> Self {
        Self {
            prompter: Prompter::new(style, task, sources),
            reader: Reader::new(Options { leaves_sources: true, ..options }, grounds, keeps_answer),
            asked: Asked::Whole,
            latest: Latest::Nothing,
            said: None,
            basis: None,
            relaxed: Relaxed::default(),
            asks_only_parts: false,
            salvageable: Vec::new(),
        }
    }

    /// The same from its start, for a second opinion. That is not held to the source: a value that is
    /// not there is a difference like any other, and a retry would push it to one that is.
    pub(crate) fn twin(&self) -> Self {
        let Prompter { style, task, sources, .. } = &self.prompter;
        let style = match style.salvages_last {
            true => Arc::new(Style { salvages_last: false, ..Style::clone(style) }),
            false => Arc::clone(style),
        };
        Self::with_grounds(
            self.reader.options.clone(),
            style,
            Arc::clone(task),
            true,
            Grounds::default(),
            sources.clone(),
        )
    }

    pub(super) fn asks_whole(&self) -> bool {
        matches!(self.asked, Asked::Whole)
    }

    pub(super) fn open(&mut self, last: Option<&Rejection>) -> Question {
        if let Some(last) = last {
            self.take_stock(last);
            self.reader.precedent.hand_over();
            self.reader.queries.clear();
            (self.asked, self.basis, self.said) = (Asked::Whole, None, None);
        }
        let transcript = self.prompter.open(&self.reader.options.schema, last);
        self.question(transcript)
    }

    pub(super) fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question {
        let shown = self.choose(rejection);
        self.ask(&shown, aborted)
    }

    /// Decides what to ask for after `rejection`, and gives the rejection to show.
    pub(crate) fn choose(&mut self, rejection: &Rejection) -> Rejection {
        let (was_whole, was_unread) = (self.asks_whole(), matches!(self.latest, Latest::Nothing));
        let stock = self.take_stock(rejection);
        if let Some((rejected, asked)) = stock {
            (self.asked, self.basis) = (asked, Some(rejection.clone()));
            self.reader.note_queries(rejection, Some(&rejected.root));
            return rejection.clone();
        }
        if !self.asks_only_parts {
            self.asked = Asked::Whole;
        }
        // The model cannot put back what it is not shown.
        let Some(basis) =
            self.basis.clone().filter(|_| was_unread && !was_whole || is_about_loss(rejection))
        else {
            self.reader.note_queries(rejection, None);
            return rejection.clone();
        };
        self.said.get_or_insert_with(|| rejection.reply().trim().to_owned());
        let is_about_change =
            |issue: &&Issue| matches!(issue.code(), Code::ItemsLost | Code::Changed);
        let added = rejection.issues().iter().filter(is_about_change).take(MAX_ADDED_ISSUES);
        let added = added.map(|issue| {
            Issue::new(
                issue.path(),
                "keep what is right here: your last reply lost or changed some of it",
            )
        });
        basis.and(added.collect())
    }

    /// The question for what was [chosen](Self::choose).
    pub(crate) fn ask(&mut self, shown: &Rejection, aborted: bool) -> Question {
        let schema = &self.reader.options.schema;
        let mut prompt = self.prompter.repair_prompt(schema, shown, aborted);
        match &self.asked {
            Asked::Whole => {}
            Asked::Parts(targets) => prompt.parts = Some((targets.asked(), targets.schema())),
            Asked::Rest(rest) => prompt.rest = Some(rest.asked()),
        }
        let transcript = self.prompter.follow_up(schema, &prompt, self.said.take());
        self.question(transcript)
    }

    fn question(&self, transcript: Transcript) -> Question {
        let whole = &self.reader.options.schema;
        let schema = match &self.asked {
            Asked::Whole => self.relaxed.of(whole).clone(),
            Asked::Parts(targets) => targets.schema_in(&self.relaxed.of(whole).0),
            Asked::Rest(rest) => self.relaxed.with_any_length(whole, rest.list_type),
        };
        Question { transcript, schema, tools: None }
    }

    /// Notes what the latest answer got right and which rules it broke. Gives it with what to ask for
    /// next, unless it cannot be read or has lost what an earlier one had.
    fn take_stock(&mut self, rejection: &Rejection) -> Option<(Rejected, Asked)> {
        let options = &self.reader.options;
        let (rejected, attempt, may_target, was_cut_off) = match std::mem::take(&mut self.latest) {
            Latest::Nothing => return None,
            Latest::Whole { attempt, finish, constraint } => {
                let reply = View { text: rejection.reply(), finish, constraint, fault: None };
                (
                    Rejected::in_reply(options, reply, attempt)?,
                    Some(attempt),
                    true,
                    finish == Some(Finish::Length),
                )
            }
            Latest::Merged { answer, attempt, may_target } => (*answer, attempt, may_target, true),
        };
        let rejected = rejected.with_issues_of(rejection);
        self.relaxed.note(&options.schema, &rejected.root, &rejected.issues);
        if is_about_loss(rejection) || !self.reader.precedent.note(&rejected) {
            return None;
        }
        // A wording of the caller's own may well ask for the whole.
        let style = &self.prompter.style;
        let choice = self
            .asks_only_parts
            .then_some(true)
            .or(style.targeted)
            .or(style.repair_wording.is_some().then_some(false));
        let may_keep =
            choice != Some(false) && (options.mode != Mode::Salvage || self.asks_only_parts);
        let parts = || {
            Targets::find(options, &rejected).filter(|parts| choice == Some(true) || parts.pay())
        };
        let rest = || Rest::find(&rejected).filter(|_| options.mode == Mode::Safe);
        let asked = (may_keep && (may_target || self.asks_only_parts))
            .then(parts)
            .flatten()
            .map(|parts| Asked::Parts(parts.into()))
            .or_else(|| (may_keep && was_cut_off).then(rest)?.map(|rest| Asked::Rest(rest.into())))
            .unwrap_or_default();
        self.reader.kept_repairs.extend(attempt.map(|attempt| (attempt, rejected.repairs.clone())));
        Some((rejected, asked))
    }

    /// Notes that `reply` is a try at the whole.
    pub(super) fn note_whole(&mut self, reply: &Reply, attempt: usize) {
        let Reply { finish, constraint, .. } = *reply;
        (self.latest, self.said) = (Latest::Whole { attempt, finish, constraint }, None);
        if self.prompter.style.salvages_last {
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
        let (view, precedent) = (reply.view(), &self.reader.precedent);
        (self.latest, self.said) = (Latest::Nothing, Some(reply.text.clone()));
        match &self.asked {
            Asked::Whole => {}
            Asked::Parts(targets) => {
                let is_whole = || {
                    let whole = Rejected::in_reply(options, view, attempt);
                    whole.is_some_and(|whole| {
                        whole.root.ty.is_some()
                            && !targets.are_named_in(&whole.root)
                            && precedent.is_held_by(&whole.root)
                    })
                };
                let parts = match targets.read(view) {
                    Ok(parts) => Some(Ok((parts, true))),
                    Err(_) if is_whole() => None,
                    Err(rejection) => Some(
                        targets.read_only_part(view).map(|part| (part, false)).ok_or(rejection),
                    ),
                };
                match parts.map(|parts| {
                    parts.and_then(|(parts, is_keyed)| {
                        targets.merge(view.text, parts, is_keyed, attempt)
                    })
                }) {
                    Some(Ok((root, repairs))) => {
                        return self.read_merged(root, repairs, Some(attempt), false, build);
                    }
                    Some(Err(rejection)) => return Err(rejection).into(),
                    None => {}
                }
            }
            Asked::Rest(rest) => {
                if let Some((joined, doubts)) = rest.join(options, view, attempt) {
                    doubts.into_iter().for_each(|doubt| self.reader.remarks.add(doubt));
                    if joined.is_whole() {
                        return self.read_merged(
                            joined.root,
                            joined.repairs,
                            Some(attempt),
                            true,
                            build,
                        );
                    }
                    let rejection = Rejection::new(
                        vec![decode::cut_off(view.text.len(), view.finish)],
                        0,
                        view.text,
                    );
                    self.latest = Latest::Merged {
                        answer: joined.into(),
                        attempt: Some(attempt),
                        may_target: true,
                    };
                    return Err(rejection).into();
                }
            }
        }
        self.note_whole(reply, attempt);
        self.reader.whole(options, view, attempt, build)
    }

    fn read_merged(
        &mut self,
        root: Node,
        repairs: Vec<Repair>,
        attempt: Option<usize>,
        may_target: bool,
        build: Build<'_>,
    ) -> Reading<()> {
        let mut answer = Box::new(Rejected::merged(root.clone()));
        answer.repairs.clone_from(&repairs);
        self.latest = Latest::Merged { answer, attempt, may_target };
        let reading = self.reader.merged(root, repairs, build);
        let merged =
            attempt.zip(reading.merged.as_ref()).filter(|_| self.prompter.style.salvages_last);
        self.salvageable.extend(merged.map(|(attempt, json)| (attempt, Reply::new(json))));
        reading
    }

    /// Takes an answer that was put together from the pieces of a long source. From now on only parts
    /// are asked for.
    pub(super) fn adopt(&mut self, root: Node, remarks: Remarks, build: Build<'_>) -> Reading<()> {
        (self.asks_only_parts, self.reader.remarks) = (true, remarks);
        self.read_merged(root, Vec::new(), None, true, build)
    }

    /// The pieces that the parts to ask for came from, if parts are to be asked for.
    pub(crate) fn pieces_at_fault(&self) -> Option<Vec<usize>> {
        if let Asked::Parts(targets) = &self.asked { Some(targets.pieces()) } else { None }
    }

    /// Sets what is shown of the sources.
    pub(crate) fn show(&mut self, sources: String) {
        self.prompter.sources = sources;
    }
}
