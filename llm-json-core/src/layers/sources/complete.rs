//! Says of a list at the top level whether it must have every row of the source.

use crate::read::decode::Decoder;
use crate::run::Extractor;
use crate::schema::{Form, ROOT, TypeGraph};
use std::borrow::Cow;

impl<T> Decoder<T> {
    /// As [`Extractor::complete`]. It does nothing unless the answer is a list.
    pub fn complete(mut self, must_be_complete: bool) -> Self {
        let mut graph = TypeGraph::clone(self.options.graph());
        let list = graph.present(ROOT);
        graph.types[list].complete = Some(must_be_complete);
        self.options.schema = Cow::Owned(graph.into());
        self
    }
}

impl<T> Extractor<T> {
    /// Says whether the answer, a list, must have an item for each row of the source (`true`), or is a
    /// selection from those rows (`false`). By default, the model is asked once about a row that it left out.
    /// For a list in a field, write `#[llm(complete)]`.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let task = Task::new("Name the fruit.").with_source("- apple\n- leek\n- pear\n");
    /// let done = Extractor::<Vec<String>>::new().complete(false).run(task, |_| r#"["apple", "pear"]"#)?;
    /// assert_eq!((done.attempts.len(), done.doubts().len()), (1, 0));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn complete(mut self, must_be_complete: bool) -> Self {
        let graph = self.decoder.options.graph();
        if !matches!(graph[graph.present(ROOT)].form, Form::List(_)) {
            let fault =
                "`complete` is for an answer that is a list; mark a field `#[llm(complete)]`";
            return self.with_setup_fault(fault.to_owned());
        }
        self.decoder = self.decoder.complete(must_be_complete);
        self
    }
}
