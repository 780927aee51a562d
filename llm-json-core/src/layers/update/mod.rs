//! Updating a stored value by JSON Patch.
//!
//! Each operation's path is resolved against the stored value as it was shown, so none depends on another.
//! That lets a retry replace some and keep the rest. They are applied to a copy, which must pass all
//! that any answer must.

#![allow(clippy::result_large_err, reason = "an issue is kept by value, beside its operation")]

mod apply;
mod changes;
#[cfg(feature = "report")]
mod corrected;
mod exchange;
mod intent;
mod judge;
mod operation;
mod pointer;
mod prompt;
mod reply;
mod rewrite;
mod stored;
mod strays;
mod trial;

use crate::model::conversation::Task;
use serde::Serialize;

impl Task {
    /// Gives the value that the task is to update. The model is shown it and replies with a JSON Patch,
    /// so whatever it does not name comes back as it was. The patch applies whole or not at all, and
    /// [`Extraction::changes`](crate::Extraction::changes) lists what it did.
    ///
    /// Keys that the schema does not have are not shown to the model, and stay in the result.
    ///
    /// ```
    /// use llm_json_core::{Extractor, LlmOutput, Task};
    ///
    /// #[derive(Debug, serde::Serialize, serde::Deserialize, LlmOutput)]
    /// struct Profile {
    ///     name: String,
    ///     age: u8,
    /// }
    ///
    /// let task = Task::new("Ann is 42 now.").with_current(&Profile { name: "Ann".into(), age: 41 });
    /// let model = |_: &_| r#"[{"op": "replace", "path": "/age", "value": 42}]"#;
    /// let done = Extractor::<Profile>::new().run(task, model)?;
    /// assert_eq!((done.value.name.as_str(), done.value.age), ("Ann", 42));
    /// assert_eq!(done.changes()[0].to_string(), "age: changed from 41 to 42");
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    pub fn with_current(mut self, value: &(impl Serialize + ?Sized)) -> Self {
        self.current = Some(serde_json::to_string(value).map_err(|error| error.to_string()));
        self
    }
}
