//! An extractor's settings for the caller's checks.

use crate::base::outcome::Issue;
use crate::model::conversation::Task;
use crate::run::Extractor;
use crate::run::checks::Pending;
use std::error::Error;
use std::sync::Arc;

/// # Checks
impl<T> Extractor<T> {
    /// Adds a check that needs run-time context. Its issues are sent for repair like any other,
    /// apart from [warnings](Issue::warning) and [doubts](Issue::doubt).
    ///
    /// ```
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// let known = [7, 9];
    /// let extractor = Extractor::<u32>::new()
    ///     .check(move |id| (!known.contains(id)).then(|| Issue::new("", "the order is 7 or 9")));
    /// let done = extractor.run("Which order?", |request| ["8", "9"][request.attempt() - 1])?;
    /// assert_eq!(done.value, 9);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn check<I: IntoIterator<Item = Issue>>(
        self,
        check: impl Fn(&T) -> I + Send + Sync + 'static,
    ) -> Self {
        self.check_with(move |value, _| Ok(check(value)))
    }

    /// Adds a check that sees the task, with its [data](Task::with_data), and that can fail.
    ///
    /// Its own error ends the run with [`ErrorKind::Check`](crate::run::ErrorKind::Check), and is never
    /// sent to the model.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// let extractor = Extractor::<String>::new().check_with(|quote, task| {
    ///     Ok((!task.text().contains(quote)).then(|| Issue::new("", "copy the words exactly")))
    /// });
    /// let replies = [r#""it is late""#, r#""it's late""#];
    /// let done = extractor.run("Quote the complaint: it's late.", |r| replies[r.attempt() - 1])?;
    /// assert_eq!(done.value, "it's late");
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn check_with<I: IntoIterator<Item = Issue>>(
        mut self,
        check: impl Fn(&T, &Task) -> Result<I, Box<dyn Error + Send + Sync>> + Send + Sync + 'static,
    ) -> Self {
        let check = move |value: &T, task: &Task| Ok(check(value, task)?.into_iter().collect());
        self.checks.blocking.push(Arc::new(check));
        self
    }

    /// As [`check_with`](Self::check_with), for a check that awaits. It runs once the others have
    /// found nothing.
    ///
    /// Only the async drivers can run it: the others end with
    /// [`ErrorKind::Setup`](crate::run::ErrorKind::Setup). To await something that borrows from the
    /// caller, use a [`Stepper`](crate::run::Stepper).
    ///
    /// ```
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// async fn order_exists(id: u32) -> std::io::Result<bool> {
    ///     Ok(id == 7)
    /// }
    ///
    /// let extractor = Extractor::<u32>::new().check_async(|&id, _task| {
    ///     Box::pin(async move {
    ///         Ok(if order_exists(id).await? { vec![] } else { vec![Issue::new("", "no such order")] })
    ///     })
    /// });
    /// let run = extractor.run_async("Which order?", async |request| ["8", "7"][request.attempt() - 1]);
    /// # let run = futures_util::FutureExt::now_or_never(run).unwrap();
    /// # assert_eq!(run.unwrap().value, 7);
    /// ```
    pub fn check_async(
        mut self,
        check: impl for<'a> Fn(&'a T, &'a Task) -> Pending<'a> + Send + Sync + 'static,
    ) -> Self {
        self.checks.awaited.push(Arc::new(check));
        self
    }
}
