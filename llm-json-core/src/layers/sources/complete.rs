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
    ///
    /// # What counts as a row
    ///
    /// The places of the items show what a row looks like.
    ///
    /// | layout | a row is like those of the items in |
    /// | --- | --- |
    /// | Markdown and HTML tables, CSV and TSV | its cells, and which of them hold figures |
    /// | aligned columns, the text of a PDF, and lines of one pattern | the figures before and after its words |
    /// | bullets | its bullet and indent, in the same run of bullets |
    /// | numbered items and references | a number that follows on |
    /// | `Label: value` lines, YAML, XML, JSON and sections | its labels |
    /// | short paragraphs, such as addresses | the count and length of its lines |
    ///
    /// - A table goes on over a page break, and under the same header in another source or section. If
    ///   all the items come from one section, the next counts only if their titles form a series, such
    ///   as two dates, or if the items take a value from the title.
    /// - A first row with no figures is a header if its markup says so, if it names a field, or if it
    ///   is written unlike the other rows.
    /// - A total, another table and a row that another part of the answer accounts for are not missing.
    /// - A set, a list of distinct scalars and a list with an `#[llm(key)]` need only one item for
    ///   equal rows.
    /// - An empty list is held to a table whose header names at least two and half of the item's
    ///   fields.
    ///
    /// # The retry
    ///
    /// An item of the retry is taken only if it stands for a row that was shown. If the model stops
    /// early, it is asked for the rest while retries are left. The whole answer is asked for where an
    /// item's place would be a guess, because the list is not in the source's order or the row may
    /// belong to several inner lists. After a run in pieces, a question shows at most eight pieces'
    /// worth of rows. The rows of an `out_of_prompt` source are never shown, and only raise the doubt.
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
