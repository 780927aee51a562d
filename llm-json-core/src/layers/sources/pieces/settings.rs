//! An extractor's settings for long sources.

use super::cut;
use super::exchange::PiecesExchange;
use super::subtasks::{Pieces, Watcher};
use crate::model::conversation::Task;
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::record::Piece;
use crate::run::exchange::Exchange;
use crate::run::{Extractor, Values, Workflow};
use crate::source::Source;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::sync::Arc;

#[derive(Clone)]
struct InPieces {
    size: usize,
    watchers: Vec<Watcher>,
}

impl InPieces {
    fn is_too_long(&self, task: &Task) -> bool {
        task.sources.iter().map(|source| source.text().len()).sum::<usize>() > self.size
    }

    fn fault(&self, task: &Task) -> Option<String> {
        let what = if !task.attachments.is_empty() || !task.sources.iter().all(Source::is_in_prompt)
        {
            // Each piece would be sent the whole of it, and give all its rows again.
            "an attachment, or a source that is kept out of the prompt"
        } else if task.reply.is_some() {
            "a reply to start from"
        } else {
            return None;
        };
        self.is_too_long(task).then(|| {
            format!("a task cannot be read in pieces if it has {what}; raise `piece_size`")
        })
    }

    /// The pieces of all the sources of `task`, in order, each with the table that it starts in. None, if
    /// it is an ordinary run or none at all.
    fn excerpts(&self, task: &Task) -> Vec<cut::Piece> {
        if !self.is_too_long(task) || self.size == 0 || task.fault().is_some() {
            return Vec::new();
        }
        let mut pieces = Vec::new();
        for source in &task.sources {
            pieces.append(&mut cut::cut(source, self.size));
        }
        pieces
    }
}

impl<T: DeserializeOwned + 'static> Workflow<T> for InPieces {
    fn begin(&self, extractor: &Extractor<T>, task: Arc<Task>) -> Box<dyn Exchange<T>> {
        let excerpts = self.excerpts(&task);
        if excerpts.is_empty() {
            return Values.begin(extractor, task);
        }
        let pieces = Pieces::new(extractor, task, excerpts, self.watchers.clone());
        Box::new(PiecesExchange::new(pieces, extractor.keeps_answer()))
    }

    fn setup_fault(&self, extractor: &Extractor<T>, task: Option<&Task>) -> Option<String> {
        let is_empty = (self.size == 0).then(|| "`piece_size` must be above 0".to_owned());
        is_empty.or_else(|| Values.setup_fault(extractor, task)).or_else(|| self.fault(task?))
    }

    #[cfg(feature = "store")]
    fn identify(&self, task: &Task, hasher: &mut Hasher) {
        hasher.add_some("piece size", self.is_too_long(task).then_some(self.size));
    }

    #[cfg(feature = "store")]
    fn cuts(&self, task: &Task) -> bool {
        self.is_too_long(task)
    }

    fn pieces(&self, task: &Task) -> usize {
        self.excerpts(task).len()
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

/// # Long sources
impl<T: DeserializeOwned + 'static> Extractor<T> {
    /// Reads a task whose [sources](Task::with_source) have more than this many bytes in
    /// [pieces](crate::pieces) of at most that size. They share the run's budgets, limits and deadline.
    pub fn piece_size(self, bytes: usize) -> Self {
        self.in_pieces(|settings| settings.size = bytes)
    }

    /// Adds a function that is shown each piece as it ends, with its task.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let extractor = Extractor::<Vec<u8>>::new()
    ///     .piece_size(2_000)
    ///     .on_piece(|_task, piece| eprintln!("piece {} of {}", piece.index + 1, piece.count));
    /// extractor.run(Task::new("List the ages.").with_source("No ages here.\n".repeat(500)), |_| "[]")?;
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn on_piece(self, watcher: impl Fn(&Task, &Piece) + Send + Sync + 'static) -> Self {
        self.in_pieces(|settings| settings.watchers.push(Arc::new(watcher)))
    }

    fn in_pieces(mut self, change: impl FnOnce(&mut InPieces)) -> Self {
        let known =
            self.workflow.as_any().and_then(|known| known.downcast_ref::<InPieces>()).cloned();
        let mut settings = known.unwrap_or(InPieces { size: usize::MAX, watchers: Vec::new() });
        change(&mut settings);
        self.workflow = Arc::new(settings);
        self
    }
}
