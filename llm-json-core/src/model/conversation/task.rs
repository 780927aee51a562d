//! What a model is asked to do.

use super::attachment::Attachment;
use super::message::Message;
use crate::base::reply::Reply;
use crate::base::table::HashSet;
use crate::base::tree::Cursor;
use crate::source::Source;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// What a model is asked to do. A string does wherever a `Task` does.
///
/// ```
/// use llm_json_core::model::{Attachment, Message, Role};
/// use llm_json_core::{Extractor, Task};
///
/// let task = Task::new("What is the total?")
///     .with_id("inv-17")
///     .with_history([Message::user("Our year ends in June."), Message::assistant("Noted.")])
///     .with_attachment(Attachment::bytes("application/pdf", b"%PDF-1.7"));
/// Extractor::<u32>::new().system("You read invoices.").run(task, |request| {
///     assert_eq!((request.messages()[0].role, request.attachments().count()), (Role::System, 1));
///     "120"
/// })?;
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub(crate) text: String,
    pub(crate) id: Option<String>,
    /// Whether it came with no id, and a job gave it its place in the input as one.
    pub(crate) is_id_its_place: bool,
    pub(crate) history: Vec<Message>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) sources: Vec<Source>,
    pub(crate) reply: Option<Box<Reply>>,
    pub(crate) expected: Option<Expected>,
    pub(crate) ungraded: Vec<String>,
    /// The JSON of the value to update, or why it has none.
    pub(crate) current: Option<Result<String, String>>,
    data: Vec<Data>,
}

impl Task {
    /// A task in the caller's words. The schema is added to it.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            id: None,
            is_id_its_place: false,
            history: Vec::new(),
            attachments: Vec::new(),
            sources: Vec::new(),
            reply: None,
            expected: None,
            ungraded: Vec::new(),
            current: None,
            data: Vec::new(),
        }
    }

    /// A task with no words of its own: the model is to go on from `history`, as after the results
    /// of its tool calls.
    pub fn from_history(history: impl IntoIterator<Item = Message>) -> Self {
        Self::new("").with_history(history)
    }

    /// Names it in requests, logs, the [cache](crate::cache) and the results of a [job](crate::batch::Job).
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), is_id_its_place: false, ..self }
    }

    /// Adds the turns that came before it.
    #[must_use]
    pub fn with_history(mut self, history: impl IntoIterator<Item = Message>) -> Self {
        self.history.extend(history);
        self
    }

    /// Adds a file, which is sent whenever the task's text is.
    #[must_use]
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// Adds a document to take the answer from: a string, or a [`Source`] with a name. It goes into
    /// the prompt unchanged and fenced, and the result says where each value stands in it. A second
    /// source with no name is named `2`, and so on.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let text = "Total due: 1.250,50 EUR";
    /// let done = Extractor::<f64>::new().run(Task::new("The total?").with_source(text), |_| "1250.5")?;
    /// assert_eq!(&text[done.evidence("").unwrap().spans()[0].range.clone()], "1.250,50");
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    #[cfg(feature = "sources")]
    pub fn with_source(mut self, source: impl Into<Source>) -> Self {
        let mut source: Source = source.into();
        if source.name().is_empty() && !self.sources.is_empty() {
            source = source.named((self.sources.len() + 1).to_string());
        }
        self.sources.push(source);
        self
    }

    /// Adds a value for [checks](crate::Extractor::check_with) to read with [`Self::data`]. It is
    /// never sent or logged.
    #[must_use]
    pub fn with_data(mut self, data: impl Any + Send + Sync) -> Self {
        self.data.push(Data(Arc::new(data)));
        self
    }

    /// Gives the right answer, so that a [report](crate::report) can measure accuracy. The answer
    /// is read as a `U` too, so that defaults and spellings make no difference. It is never sent.
    ///
    /// ```
    /// use llm_json_core::report::Report;
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let report = Report::new();
    /// let extractor = Extractor::<u32>::new().label("sums").report_to(&report);
    /// extractor.run(Task::new("What is 6 × 7?").with_expected(&42), |_| "41")?;
    /// assert_eq!(report.summary("sums").unwrap().accuracy.rate(), Some(0.0));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    #[cfg(feature = "report")]
    pub fn with_expected<U: Serialize + DeserializeOwned>(self, answer: &U) -> Self {
        let value = serde_json::to_value(answer).map_err(|error| error.to_string());
        let normalize =
            |answer: Cursor<'_>| serde_json::to_value(U::deserialize(answer).ok()?).ok();
        Self { expected: Some(Expected { value, normalize }), ..self }
    }

    /// Starts from a reply that the caller already has. It stands for the first call.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Status, Task};
    ///
    /// let task = Task::new("List the ages.").with_reply("[4, 300]");
    /// let done = Extractor::<Vec<u8>>::new().run(task, |_| "[4, 30]")?;
    /// assert_eq!((done.value, done.status), (vec![4, 30], Status::Retried));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    pub fn with_reply(self, reply: impl Into<Reply>) -> Self {
        Self { reply: Some(Box::new(reply.into())), ..self }
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its id, if it has one.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Its sources, in order.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The last value of type `D` that [`Self::with_data`] added.
    pub fn data<D: Any>(&self) -> Option<&D> {
        self.data.iter().rev().find_map(|data| data.0.downcast_ref())
    }

    /// Whether it says anything that an answer could be redone from.
    pub(crate) fn has_content(&self) -> bool {
        !(self.text.trim().is_empty() && self.is_text_alone())
    }

    pub(crate) fn is_text_alone(&self) -> bool {
        self.history.is_empty()
            && self.attachments.is_empty()
            && self.sources.is_empty()
            && self.current.is_none()
    }

    /// Why it cannot be run.
    pub(crate) fn fault(&self) -> Option<String> {
        if let Some(Expected { value: Err(cause), .. }) = &self.expected {
            return Some(format!("the expected value is not JSON: {cause}"));
        }
        if let Some(Err(cause)) = &self.current {
            return Some(format!("the current value is not JSON: {cause}"));
        }
        let mut names = HashSet::default();
        for source in &self.sources {
            if !names.insert(source.name()) {
                return Some(format!("two sources are named {:?}; rename one", source.name()));
            }
        }
        for source in &self.sources {
            if let Err(error) = source.check() {
                return Some(error.to_string());
            }
        }
        None
    }
}

impl<S: AsRef<str>> From<S> for Task {
    fn from(text: S) -> Self {
        Self::new(text.as_ref())
    }
}

/// A task's right answer.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    /// Or why it cannot be written as JSON.
    pub(crate) value: Result<Value, String>,
    /// Reads an answer as the expected value's type, and writes it again.
    pub(crate) normalize: fn(Cursor<'_>) -> Option<Value>,
}

impl PartialEq for Expected {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Eq for Expected {}

#[derive(Clone)]
struct Data(Arc<dyn Any + Send + Sync>);

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Data {}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data").finish_non_exhaustive()
    }
}
