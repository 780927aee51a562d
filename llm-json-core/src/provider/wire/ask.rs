//! One request, and the way in which it is to be put to a server.

use super::json::given;
use super::provider::{Form, Provider};
use super::state::{self, Piece};
use crate::base::reply::{Constraint, Dialect};
use crate::model::conversation::{Message, Request};
use crate::schema::dialect::ToolSet;
use crate::schema::facts::Encoding;
use serde_json::{Value, json};
use url::Url;

/// The name of the schema, or of the tool that is forced.
pub(super) const ANSWER: &str = "answer";

/// All the ways in which a request can be put otherwise, for a server that objects to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    pub(crate) form: Form,
    pub(crate) constraint: Constraint,
    pub(crate) strict_tools: bool,
    /// Whether a call is demanded, and a second forbidden, where the request says so. The turn's
    /// own check holds the model to both anyway.
    pub(crate) forces_calls: bool,
    pub(crate) limits_calls: bool,
    /// Whether token probabilities are asked for, where the request wants them.
    pub(crate) probabilities: bool,
    /// Whether the request's temperature is sent.
    pub(crate) temperature: bool,
    /// Whether the model's own thinking takes the place of an explanation.
    pub(crate) thinks: bool,
    /// Whether the provider gets its state back.
    pub(crate) replays: bool,
    /// Whether a turn with calls that has no signature, or no reasoning, gets a stand-in.
    pub(crate) fills_signatures: bool,
    pub(crate) fills_reasoning: bool,
    /// Whether `max_tokens` goes by OpenAI's newer name.
    pub(crate) renames_limit: bool,
    /// Whether a stream may be as long as the newer models allow.
    pub(crate) long_streams: bool,
    /// Whether the server takes marks for its cache, and whether the task gets one.
    pub(crate) takes_marks: bool,
    pub(crate) caches_task: bool,
    /// Whether the server shows a native schema to the model. One that only makes a grammar of it does not.
    pub(crate) shows_schema: bool,
    /// Whether a turn that is held to one tool names it, and lists the others too.
    pub(crate) names_tool: bool,
    /// Whether each call's id is made nine letters and digits, as Mistral wants.
    pub(crate) shortens_ids: bool,
}

impl Plan {
    pub(super) fn thinks_for(self, request: &Request) -> bool {
        self.thinks && request.asks_for_explanation()
    }
}

pub(super) struct Ask<'a> {
    pub(super) provider: &'static Provider,
    pub(super) model: &'a str,
    /// The API's base.
    pub(super) url: Url,
    /// Who the provider's state in a reply is said to be from.
    pub(super) maker: String,
    pub(super) request: &'a Request,
    /// The model's turn so far, if the server paused it.
    pub(super) paused: Option<&'a Message>,
    pub(super) plan: Plan,
    pub(super) streamed: bool,
}

impl<'a> Ask<'a> {
    pub(super) fn messages(&self) -> impl Iterator<Item = &'a Message> + use<'a> {
        self.request.messages().iter().chain(self.paused)
    }

    /// Whether anything is marked for the cache. Nothing would read what follows a schema of its own.
    pub(super) fn marks_cache(&self) -> bool {
        let is_native = matches!(self.plan.constraint, Constraint::Schema(_) | Constraint::Tool(_));
        let has_own_schema = self.request.question.transcript.layout.has_own_schema;
        self.plan.takes_marks && !(is_native && has_own_schema)
    }

    /// The tools to define. They lead the provider's cache and are bound to the model's thinking, so
    /// they stay the same from turn to turn where a choice can name one of them.
    pub(super) fn listed_tools(&self) -> Option<&'a ToolSet> {
        let all = self.request.question.transcript.layout.listed_tools.as_ref();
        all.filter(|_| self.plan.names_tool && self.plan.forces_calls).or(self.request.tools())
    }

    /// See [`state::pieces`].
    pub(super) fn pieces<'m>(
        &self,
        message: &'m Message,
        is_known: impl Fn(&Value) -> bool,
    ) -> Vec<Piece<'m>> {
        state::pieces(message, self.plan.replays.then_some(&self.maker), is_known)
    }

    /// The answer's schema, if the constraint has one, or else null.
    pub(super) fn schema(&self) -> Result<Value, String> {
        let (Constraint::Schema(dialect) | Constraint::Tool(dialect)) = self.plan.constraint else {
            return Ok(Value::Null);
        };
        let encoding = Encoding::of(Some(self.plan.constraint));
        let lowered = self.request.schema().lower_with(dialect, encoding);
        Ok(lowered.map_err(|error| error.to_string())?.to_value())
    }

    /// The answer's schema under `key`, as OpenAI's APIs take it.
    ///
    /// Without `strict`, a host that copies them need neither enforce a schema nor refuse it. So it
    /// goes with any dialect where a refusal leads to OpenAI's own.
    pub(super) fn named_schema(&self, key: &str) -> Result<Value, String> {
        let is_openais = [Constraint::Schema(Dialect::OpenAi), Constraint::Tool(Dialect::OpenAi)];
        let is_strict =
            is_openais.contains(&self.plan.constraint) || self.provider.stricter_dialect.is_some();
        Ok(given(
            json!({ "name": ANSWER, "strict": is_strict.then_some(true), key: self.schema()? }),
        ))
    }

    /// No API gives them for a call's arguments.
    pub(super) fn wants_probabilities(&self) -> bool {
        let calls =
            self.request.tools().is_some() || matches!(self.plan.constraint, Constraint::Tool(_));
        self.plan.probabilities && self.request.wants_probabilities() && !calls
    }

    pub(super) fn choice(&self) -> Choice<'a> {
        let Some((tools, listed)) = self.request.tools().zip(self.listed_tools()) else {
            return Choice::Auto;
        };
        match tools.names().next() {
            _ if !tools.may_call() => Choice::None,
            Some(name) if tools.names().len() < listed.names().len() => Choice::Named(name),
            _ if tools.must_call() && self.plan.forces_calls => Choice::Any,
            _ => Choice::Auto,
        }
    }

    pub(super) fn is_one_at_a_time(&self) -> bool {
        self.plan.limits_calls && self.request.tools().is_some_and(|tools| tools.is_one_at_a_time())
    }
}

/// Which of the tools that are sent the model may call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice<'a> {
    Auto,
    None,
    Any,
    Named(&'a str),
}

impl Choice<'_> {
    /// As OpenAI's APIs have it. They differ in how a tool is `named`.
    pub(super) fn for_openai(self, named: fn(&str) -> Value) -> Value {
        match self {
            Self::Auto => Value::Null,
            Self::None => "none".into(),
            Self::Any => "required".into(),
            Self::Named(name) => named(name),
        }
    }
}
