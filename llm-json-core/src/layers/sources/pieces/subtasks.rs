//! Hands out the pieces of one run, and gathers what they give.

use super::answers::{Answer, doubt_gaps};
use super::dispute::{Asking, settle};
use super::loosen::{loosened, of_piece};
use super::merge::{Merged, merge};
use super::nothing::{PieceExchange, unread};
use crate::base::outcome::Absence;
use crate::model::conversation::Task;
use crate::model::prompt::piece_section;
use crate::model::record::{ErrorKind, ModelError, Piece};
use crate::read::answer::Node;
use crate::read::decode::Options;
use crate::run::Extractor;
use crate::run::exchange::{
    Dialogue, Failure, Findings, PromptConfig, Subtask, SubtaskResult, Subtasks,
};
use crate::run::retry::Given;
use crate::schema::TypeGraph;
use crate::source::{Excerpt, SourceCheck};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// So many pieces that fail one after another share a cause, and the rest would fail too.
const MAX_FAILURES_IN_A_ROW: usize = 3;

pub(super) type Watcher = Arc<dyn Fn(&Task, &Piece) + Send + Sync>;

/// What the run and its second opinions have in common.
struct Setting {
    options: Options,
    prompts: Arc<PromptConfig>,
    task: Arc<Task>,
    /// The task's sources, and their pieces.
    whole: SourceCheck,
    /// The table that each piece starts in.
    tables: Vec<Option<Range<usize>>>,
    /// Whether a cache or a job keeps each reply, so that a piece is worth asking for in a run that is lost.
    keeps_replies: bool,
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
    results: Vec<Result<Box<str>, ErrorKind>>,
    answers: Vec<Option<Answer>>,
    heard: usize,
    failures_in_a_row: usize,
    first_failure: Option<(usize, Failure)>,
    merged: Option<Merged>,
    /// What the model chose where the pieces differ, or why it gave no answer.
    chosen: Result<Option<Node>, String>,
}

impl Pieces {
    pub(super) fn new<T>(
        extractor: &Extractor<T>,
        task: Arc<Task>,
        pieces: Vec<(Excerpt, Option<Range<usize>>)>,
        watchers: Vec<Watcher>,
    ) -> Self {
        let (options, prompts) = (&extractor.decoder.options, &extractor.prompts);
        let (excerpts, tables): (Vec<Excerpt>, _) = pieces.into_iter().unzip();
        let loose = loosened(options.graph());
        let piece_prompts =
            PromptConfig { briefing: OnceLock::new(), ..PromptConfig::clone(prompts) };
        let setting = Setting {
            options: options.clone(),
            prompts: Arc::clone(prompts),
            whole: SourceCheck { sources: task.sources.clone(), pieces: excerpts.into() },
            tables,
            keeps_replies: extractor.keeps_replies(),
            piece_options: Options { schema: Cow::Owned(of_piece(&loose)), ..options.clone() },
            piece_prompts: Arc::new(piece_prompts),
            loose,
            task,
        };
        Self::of(Arc::new(setting), true, watchers)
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
            chosen: Ok(None),
        }
    }

    /// The same from its start, for a second opinion.
    pub(super) fn for_opinion(&self) -> Self {
        Self::of(Arc::clone(&self.setting), false, Vec::new())
    }

    /// The dialogue about the whole, which is shown no source until it asks about a part.
    pub(super) fn dialogue(&self, keeps_answer: bool) -> Dialogue {
        let Setting { options, prompts, task, whole, .. } = &*self.setting;
        let source_check = if self.is_grounded { whole.clone() } else { SourceCheck::default() };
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
        let Excerpt { text, context } = &self.setting.whole.pieces[index];
        piece_section(text, context)
    }

    fn subtask(&self, index: usize) -> Subtask {
        let Setting { options, task, whole, piece_options, piece_prompts, .. } = &*self.setting;
        let Excerpt { text, context } = &whole.pieces[index];
        let mut shown = context.clone();
        shown.push(text.clone());
        let source_check =
            if self.is_grounded { SourceCheck::of(shown.clone()) } else { SourceCheck::default() };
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
            exchange: Box::new(PieceExchange::new(dialogue, index, options.graph())),
            piece: Some(index),
            opinion: None,
            asks_once: false,
        }
    }

    fn piece(&self, index: usize) -> Piece {
        let excerpts = &self.setting.whole.pieces;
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
        (0..self.setting.whole.pieces.len()).map(|index| self.piece(index)).collect()
    }

    /// The whole that the pieces make, with what is to be said of it.
    #[allow(clippy::result_large_err, reason = "its value is as large")]
    pub(super) fn gathered(&mut self) -> Result<Merged, Failure> {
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
        let mut merged = self.merged.take().ok_or(ErrorKind::Cancelled)?;
        if let Some(path) = &merged.total {
            let field = if path.is_empty() { "the answer" } else { path };
            let fault = ModelError::permanent(format!(
                "each piece worked out {field} for itself, and none has that of the whole source; \
                 ask for the rows and count or sum them, or give a rating a `max`"
            ));
            return Err(Failure { fault: Some(fault), ..ErrorKind::Exhausted.into() });
        }
        settle(&mut merged, &self.chosen, self.setting.options.graph());
        Ok(merged)
    }

    fn is_worth_going_on(&self) -> bool {
        if self.setting.keeps_replies {
            self.failures_in_a_row < MAX_FAILURES_IN_A_ROW
        } else {
            self.first_failure.is_none()
        }
    }
}

impl Subtasks for Pieces {
    fn next(&mut self) -> Option<Subtask> {
        let Setting { options, prompts, task, whole, tables, loose, piece_options, .. } =
            &*self.setting;
        let excerpts = &whole.pieces;
        let index = self.results.len();
        if index < excerpts.len() && self.is_worth_going_on() {
            self.results.push(Err(ErrorKind::Cancelled));
            self.answers.push(None);
            return Some(self.subtask(index));
        }
        if self.heard < excerpts.len() || self.first_failure.is_some() || self.merged.is_some() {
            return None;
        }
        let mut answers = Vec::with_capacity(excerpts.len());
        for answer in &mut self.answers {
            if let Some(answer) = answer.take() {
                answers.push(answer);
            }
        }
        // An opinion's gap shows as a difference.
        if self.is_grounded {
            doubt_gaps(&mut answers, tables);
        }
        let merged = self.merged.insert(merge(answers, excerpts, options.graph()));
        if merged.total.is_some() {
            return None;
        }
        let asking = Asking::new(&merged.disputes, excerpts, loose, piece_options, prompts, task)?;
        Some(Subtask { exchange: Box::new(asking), piece: None, opinion: None, asks_once: true })
    }

    fn ended(&mut self, index: usize, result: SubtaskResult) {
        if self.merged.is_some() {
            self.chosen = match result {
                Ok((findings, _)) => Ok(findings.tree),
                Err(failure) => Err(failure.cause.phrase().to_owned()),
            };
            return;
        }
        // A piece need not have any of the answer.
        let result = match result {
            Err(failure) if failure.absence.as_ref().is_some_and(Absence::is_of_whole) => {
                Ok((Findings { doubts: vec![unread(index)], ..Findings::default() }, Vec::new()))
            }
            other => other,
        };
        match result {
            Ok((mut findings, warnings)) => {
                let Setting { options, whole, .. } = &*self.setting;
                self.results[index] = Ok(findings.json.take().unwrap_or_default().into());
                self.answers[index] = Some(Answer::new(
                    index,
                    (findings, warnings),
                    self.is_grounded,
                    whole,
                    options.graph(),
                ));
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
