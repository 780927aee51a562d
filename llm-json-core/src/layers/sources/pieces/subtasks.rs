//! Hands out the pieces of one run, and gathers what they give.

use super::dispute::{Asking, settle};
use super::loosen::{loosened, of_piece};
use super::merge::{Dispute, Merger};
use crate::base::outcome::{Absence, Reason};
use crate::model::conversation::Task;
use crate::model::prompt::piece_section;
use crate::model::record::{ErrorKind, ModelError, Piece};
use crate::read::answer::Node;
use crate::read::decode::Options;
use crate::run::exchange::{
    Dialogue, Failure, Findings, PromptConfig, Subtask, SubtaskResult, Subtasks, ValueExchange,
};
use crate::run::retry::{Given, Remarks};
use crate::schema::TypeGraph;
use crate::source::Source;
use crate::source::{Excerpt, SourceCheck};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// So many pieces that fail one after another share a cause, and the rest would fail too.
const MAX_FAILURES_IN_A_ROW: usize = 3;

pub(super) type Watcher = Arc<dyn Fn(&Task, &Piece) + Send + Sync>;

/// What the run and its second opinions have in common.
struct Setting {
    options: Options,
    prompts: Arc<PromptConfig>,
    task: Arc<Task>,
    excerpts: Arc<[Excerpt]>,
    loose: TypeGraph,
    piece_options: Options,
    piece_prompts: Arc<PromptConfig>,
}

pub(super) struct Pieces {
    setting: Arc<Setting>,
    /// Whether sourced values are held to the source, as an opinion's are not.
    is_grounded: bool,
    watchers: Vec<Watcher>,
    /// The JSON that each piece gave, or why it failed. One that is under way counts as cancelled.
    results: Vec<Result<String, ErrorKind>>,
    answers: Vec<Option<(Node, Remarks)>>,
    heard: usize,
    failures_in_a_row: usize,
    first_failure: Option<(usize, Failure)>,
    merged: Option<(Node, Remarks, Vec<Dispute>)>,
    /// What the model chose where the pieces differ.
    chosen: Option<Node>,
}

impl Pieces {
    pub(super) fn new(
        options: Options,
        prompts: Arc<PromptConfig>,
        task: Arc<Task>,
        excerpts: Arc<[Excerpt]>,
        watchers: Vec<Watcher>,
    ) -> Self {
        let loose = loosened(options.graph());
        let piece_options = Options { schema: Cow::Owned(of_piece(&loose)), ..options.clone() };
        let piece_prompts =
            Arc::new(PromptConfig { briefing: OnceLock::new(), ..PromptConfig::clone(&prompts) });
        Self::of(
            Arc::new(Setting {
                options,
                prompts,
                task,
                excerpts,
                loose,
                piece_options,
                piece_prompts,
            }),
            true,
            watchers,
        )
    }

    fn of(setting: Arc<Setting>, is_grounded: bool, watchers: Vec<Watcher>) -> Self {
        Self {
            setting,
            is_grounded,
            watchers,
            results: Vec::new(),
            answers: Vec::new(),
            heard: 0,
            failures_in_a_row: 0,
            first_failure: None,
            merged: None,
            chosen: None,
        }
    }

    /// The same from its start, for a second opinion.
    pub(super) fn for_opinion(&self) -> Self {
        Self::of(Arc::clone(&self.setting), false, Vec::new())
    }

    /// The dialogue about the whole, which is shown no source until it asks about a part.
    pub(super) fn dialogue(&self, keeps_answer: bool) -> Dialogue {
        let Setting { options, prompts, task, excerpts, .. } = &*self.setting;
        let source_check = if self.is_grounded {
            SourceCheck { sources: task.sources.clone(), pieces: Arc::clone(excerpts) }
        } else {
            SourceCheck::default()
        };
        Dialogue::with_source_check(
            options.clone(),
            Arc::clone(prompts),
            Arc::clone(task),
            keeps_answer,
            source_check,
            String::new(),
        )
    }

    /// The piece of this index as it is put in a prompt.
    pub(super) fn section(&self, index: usize) -> String {
        let Excerpt { text, context } = &self.setting.excerpts[index];
        piece_section(text, context)
    }

    fn subtask(&self, index: usize) -> Subtask {
        let Setting { task, excerpts, loose, piece_options, piece_prompts, .. } = &*self.setting;
        let Excerpt { text, context } = &excerpts[index];
        let shown: Vec<Source> = context.iter().chain([text]).cloned().collect();
        // Only its faults are wanted here. Evidence and doubts are found in the whole.
        let is_grounded = self.is_grounded && loose.needs_source();
        let source_check =
            if is_grounded { SourceCheck::of(shown.clone()) } else { SourceCheck::default() };
        let dialogue = Dialogue::with_source_check(
            piece_options.clone(),
            Arc::clone(piece_prompts),
            Arc::clone(task),
            true,
            source_check,
            self.section(index),
        )
        .seeking_in(Given::by_parts(Arc::clone(task), shown));
        Subtask {
            exchange: Box::new(ValueExchange::new(dialogue)),
            piece: Some(index),
            opinion: None,
            asks_once: false,
        }
    }

    fn piece(&self, index: usize) -> Piece {
        let excerpts = &self.setting.excerpts;
        let result = self.results.get(index).cloned().unwrap_or(Err(ErrorKind::Cancelled));
        let result = result.map(|json| json.parse().unwrap_or_default());
        let text = &excerpts[index].text;
        Piece {
            index,
            count: excerpts.len(),
            source: text.name().to_owned(),
            range: text.range(),
            result,
        }
    }

    pub(super) fn all(&self) -> Vec<Piece> {
        (0..self.setting.excerpts.len()).map(|index| self.piece(index)).collect()
    }

    /// The whole that the pieces make, with what is to be said of it.
    #[allow(clippy::result_large_err, reason = "its value is as large")]
    pub(super) fn gathered(&mut self) -> Result<(Node, Remarks), Failure> {
        if let Some((index, failure)) = self.first_failure.take() {
            let Piece { count, source, range, .. } = self.piece(index);
            let source =
                if source.is_empty() { "the source".to_owned() } else { format!("{source:?}") };
            let message = format!(
                "piece {} of {count}, bytes {range:?} of {source}: {}",
                index + 1,
                failure.reason()
            );
            return Err(Failure { fault: Some(ModelError::permanent(message)), ..failure });
        }
        let (mut root, mut remarks, disputes) = self.merged.take().ok_or(ErrorKind::Cancelled)?;
        settle(
            &mut root,
            disputes,
            self.chosen.as_ref(),
            self.setting.options.graph(),
            &mut remarks,
        );
        Ok((root, remarks))
    }
}

impl Subtasks for Pieces {
    fn next(&mut self) -> Option<Subtask> {
        let Setting { options, prompts, task, excerpts, loose, piece_options, .. } = &*self.setting;
        let index = self.results.len();
        if index < excerpts.len() && self.failures_in_a_row < MAX_FAILURES_IN_A_ROW {
            self.results.push(Err(ErrorKind::Cancelled));
            self.answers.push(None);
            return Some(self.subtask(index));
        }
        if self.heard < excerpts.len() || self.first_failure.is_some() || self.merged.is_some() {
            return None;
        }
        let mut merger = Merger::new(options.graph(), excerpts);
        for (answer, remarks) in self.answers.drain(..).flatten() {
            merger.add(answer, remarks);
        }
        let (.., disputes) = self.merged.insert(merger.finish());
        if disputes.is_empty() {
            return None;
        }
        let asking = Asking::new(disputes, excerpts, loose, piece_options, prompts, task);
        Some(Subtask { exchange: Box::new(asking), piece: None, opinion: None, asks_once: true })
    }

    fn ended(&mut self, index: usize, result: SubtaskResult) {
        if self.merged.is_some() {
            self.chosen = result.ok().and_then(|(findings, _)| findings.tree);
            return;
        }
        // A piece need not have any of the answer.
        let result = match result {
            Err(failure) if failure.absence.as_ref().is_some_and(Absence::is_of_whole) => {
                Ok((Findings::default(), Vec::new()))
            }
            other => other,
        };
        match result {
            Ok((mut findings, warnings)) => {
                let answer = findings.tree.unwrap_or_default();
                findings.doubts.retain(|doubt| doubt.reasons() != [Reason::NotInSource]);
                self.results[index] = Ok(answer.to_json());
                self.answers[index] = Some((answer, Remarks { warnings, doubts: findings.doubts }));
                self.failures_in_a_row = 0;
            }
            Err(failure) => {
                self.results[index] = Err(failure.cause);
                self.failures_in_a_row += 1;
                // A refusal must not be covered up by a fallback for an earlier piece's lesser failure.
                let rank =
                    |index: usize, failure: &Failure| (failure.cause.allows_fallback(), index);
                if self
                    .first_failure
                    .as_ref()
                    .is_none_or(|(first, other)| rank(index, &failure) < rank(*first, other))
                {
                    self.first_failure = Some((index, failure));
                }
            }
        }
        self.heard += 1;
        if !self.watchers.is_empty() {
            let piece = self.piece(index);
            for watcher in &self.watchers {
                watcher(&self.setting.task, &piece);
            }
        }
    }
}
