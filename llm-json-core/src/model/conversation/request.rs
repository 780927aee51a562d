//! What goes out to a model.

use super::attachment::Attachment;
use super::message::Message;
use super::rung::Rung;
use super::transcript::Transcript;
use crate::model::prompt::{ONE_OBJECT, Wording};
use crate::schema::Schema;
use crate::schema::dialect::ToolSet;
use std::sync::Arc;
use std::time::Duration;

/// What a request asks, whichever model gets it.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub(crate) transcript: Transcript,
    /// The schema of the answer, with all its rules.
    pub(crate) schema: Schema,
    /// Whether the schema that is sent lets each required string and number be null.
    pub(crate) offers_null: bool,
    pub(crate) tools: Option<ToolSet>,
}

impl Question {
    /// The same question, for a reply that has an explanation before its answer.
    pub(crate) fn explained(&self) -> Self {
        let mut question = self.clone();
        let layout = &self.transcript.layout;
        // A small model follows the format that it is shown, and no remark about it.
        let format = |schema: &Schema| schema.explained().section(Wording::default());
        if !layout.format.is_empty() {
            let whole = layout.whole.as_ref().unwrap_or(&self.schema);
            question.transcript.replace_format(&format!("{}\n", format(whole)));
        }
        // It also follows what it saw last, and examples have no explanation.
        if layout.format.is_empty() || layout.has_own_schema || layout.has_examples {
            question.transcript.append(&format!("{}\n{ONE_OBJECT}", format(&self.schema)));
        }
        question
    }
}

/// Which part of a run a call is for. The default is the answer itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CallPurpose {
    pub(crate) opinion: Option<usize>,
    pub(crate) piece: Option<usize>,
}

/// One call to a model, for the caller's closure to make.
///
/// ```
/// use llm_json_core::{Extractor, Request};
///
/// Extractor::<bool>::new().model("small").run("Is 7 prime?", |request: &Request| {
///     assert!(request.prompt().contains("Is 7 prime?"));
///     assert_eq!((request.attempt(), request.model()), (1, Some("small")));
///     "true"
/// })?;
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) question: Arc<Question>,
    /// If that asks for an explanation, the question without it, for a model that thinks in its own way.
    pub(crate) unexplained: Option<Arc<Question>>,
    pub(crate) task_id: Option<String>,
    pub(crate) attempt: usize,
    pub(crate) rung: Rung,
    pub(crate) time_left: Option<Duration>,
    /// How many output tokens the budgets leave, for a provider that insists on a limit.
    #[cfg_attr(not(feature = "wire"), allow(dead_code))]
    pub(crate) affordable_tokens: Option<u32>,
    /// The limit on the reply's tokens before the budgets lowered it.
    pub(crate) wanted_tokens: Option<u32>,
    /// Tells it from the other calls of its run.
    pub(crate) serial: usize,
    pub(crate) purpose: CallPurpose,
    /// How often this model has answered this very question for this purpose.
    pub(crate) repeat: usize,
    pub(crate) wants_probabilities: bool,
}

impl Request {
    /// All of the text to send, as one string: the system prompt, any tools, the history and the
    /// prompt. [Attachments](Self::attachments) are not in it.
    pub fn prompt(&self) -> String {
        self.question.transcript.text.clone()
    }

    /// The same as messages, with their attachments and without the [tools](Self::tools).
    pub fn messages(&self) -> &[Message] {
        &self.question.transcript.messages
    }

    /// The files of all its messages, in order.
    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.messages().iter().flat_map(|message| &message.attachments)
    }

    /// The schema of the answer, to [lower](Schema::lower) for a provider's structured output. In a
    /// [targeted retry](crate::Extractor::targeted_retries) it is that of the parts asked for, and
    /// in a turn with tools it takes anything.
    ///
    /// It enforces only types, keys and choices, and has the other rules in its descriptions. If the task
    /// has a source, each required string and number in it may be null.
    pub fn schema(&self) -> &Schema {
        let schema = self.question.schema.for_sending(self.question.offers_null);
        if self.asks_for_explanation() { schema.explained() } else { schema }
    }

    pub(crate) fn asks_for_explanation(&self) -> bool {
        self.unexplained.is_some()
    }

    /// The tools that the model may call, in a [turn](crate::tools::Toolbox::extractor).
    pub fn tools(&self) -> Option<&ToolSet> {
        self.question.tools.as_ref()
    }

    /// The [id](crate::Task::with_id) of its task.
    pub fn task_id(&self) -> Option<&str> {
        self.task_id.as_deref()
    }

    /// Which attempt this is, from 1. Each piece and each opinion counts its own.
    pub fn attempt(&self) -> usize {
        self.attempt
    }

    /// Which [piece](crate::Extractor::piece_size) of a long source it is about, from 0.
    pub fn piece(&self) -> Option<usize> {
        self.purpose.piece
    }

    /// Which [second opinion](crate::Extractor::second_opinions) it is for, from 0.
    pub fn opinion(&self) -> Option<usize> {
        self.purpose.opinion
    }

    /// Whether the reply should [carry](crate::Reply::with_tokens) the probabilities of its tokens.
    pub fn wants_probabilities(&self) -> bool {
        self.wants_probabilities
    }

    /// The name of the model that this call is for, if its [`Rung`] has one.
    pub fn model(&self) -> Option<&str> {
        self.rung.name.as_deref()
    }

    /// The temperature to send, if one was asked for.
    pub fn temperature(&self) -> Option<f64> {
        self.rung.temperature
    }

    /// The limit on the reply's tokens, if one was asked for. It is doubled after a cut-off reply,
    /// and lowered to what is left of the budgets.
    pub fn max_tokens(&self) -> Option<u32> {
        self.rung.max_tokens
    }

    /// An estimate of its input tokens: four ASCII characters, or one other character, to a token, and
    /// what [`Attachment`] gives for each file.
    pub fn estimated_tokens(&self) -> u64 {
        self.question.transcript.estimated_tokens()
    }

    /// The time until the deadline or the rung's [timeout](Rung::timeout), whichever comes first.
    /// Use it as the call's timeout.
    pub fn time_left(&self) -> Option<Duration> {
        self.time_left
    }
}
