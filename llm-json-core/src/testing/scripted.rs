//! A model that plays canned replies.

use crate::base::reply::Reply;
use crate::model::ModelError;
use crate::model::conversation::{CallPurpose, Request};
use crate::run::Record;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Plays canned replies and errors in order, and keeps the requests. Clones share both.
///
/// A call past the end of the script gets a permanent error that says so.
#[derive(Clone, Debug, Default)]
pub struct ScriptedModel(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    /// What each call writes, and how it then fails.
    /// A logged call is for its own piece and opinion, since those end in any order.
    script: VecDeque<(Option<CallPurpose>, Reply, Option<ModelError>)>,
    requests: Vec<Request>,
}

impl ScriptedModel {
    /// A model that gives these replies: strings or [`Reply`]s.
    pub fn new(replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        replies.into_iter().fold(Self::default(), Self::then)
    }

    /// A model that does what the real one did in a [logged](crate::report::AttemptLog) run.
    pub fn replaying(record: &Record) -> Self {
        let model = Self::default();
        for attempt in &record.attempts {
            let purpose = CallPurpose { opinion: attempt.opinion, piece: attempt.piece };
            let call = (Some(purpose), attempt.reply.clone(), attempt.error.clone());
            model.state().script.push_back(call);
        }
        model
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a reply to the script.
    #[must_use]
    pub fn then(self, reply: impl Into<Reply>) -> Self {
        self.state().script.push_back((None, reply.into(), None));
        self
    }

    /// Adds a failed call to the script.
    #[must_use]
    pub fn then_fail(self, error: ModelError) -> Self {
        self.state().script.push_back((None, Reply::default(), Some(error)));
        self
    }

    fn play(&self, request: &Request) -> (Reply, Option<ModelError>) {
        let mut state = self.state();
        state.requests.push(request.clone());
        let is_for_request = |purpose: CallPurpose| purpose == request.purpose;
        let next = state.script.iter().position(|(purpose, ..)| purpose.is_none_or(is_for_request));
        let Some((_, reply, error)) = next.and_then(|next| state.script.remove(next)) else {
            let message = format!("the script has no reply for call {}", state.requests.len());
            return (Reply::default(), Some(ModelError::permanent(message)));
        };
        (reply, error)
    }

    /// Plays the next call. For an async run, wrap it in `std::future::ready`.
    ///
    /// # Errors
    ///
    /// The scripted error, or that the script is over.
    pub fn reply(&self, request: &Request) -> Result<Reply, ModelError> {
        let (reply, error) = self.play(request);
        error.map_or(Ok(reply), Err)
    }

    /// Plays the next call in chunks of `chars` characters (at least one): its text, and then the
    /// arguments of its tool calls.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    /// use llm_json_core::testing::ScriptedModel;
    ///
    /// let model = ScriptedModel::new(["[4, 30]"]);
    /// let done = Extractor::<Vec<u8>>::new().run_stream("Ages?", |r| model.stream(r, 2), |_, _| {})?;
    /// assert_eq!(done.value, [4, 30]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stream(
        &self,
        request: &Request,
        chars: usize,
    ) -> impl Iterator<Item = Result<Reply, ModelError>> + use<> {
        let (mut end, error) = self.play(request);
        let mut chunks = Vec::new();
        for text in split(&std::mem::take(&mut end.text), chars) {
            chunks.push(Ok(Reply { constraint: end.constraint, ..Reply::new(text) }));
        }
        for (index, call) in end.tool_calls.iter().enumerate() {
            for fragment in split(&call.arguments, chars) {
                chunks.push(Ok(Reply::default().with_call_fragment(index, &call.name, fragment)));
            }
        }
        chunks.push(Ok(end));
        if let Some(error) = error {
            chunks.push(Err(error));
        }
        chunks.into_iter()
    }

    /// The requests so far, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// Asserts that exactly `calls` calls were made.
    ///
    /// # Panics
    ///
    /// If there were more or fewer.
    #[track_caller]
    pub fn assert_calls(&self, calls: usize) {
        let made = self.state().requests.len();
        assert!(made == calls, "expected {calls} model calls, but there were {made}");
    }

    /// Asserts that the prompt of call number `call`, from 1, holds `text`.
    ///
    /// # Panics
    ///
    /// If it does not, or there was no such call.
    #[track_caller]
    pub fn assert_prompt_contains(&self, call: usize, text: &str) {
        let requests = self.requests();
        let Some(prompt) = requests.get(call.wrapping_sub(1)).map(Request::prompt) else {
            panic!("there is no call {call}: the calls are numbered 1 to {}", requests.len());
        };
        assert!(prompt.contains(text), "expected {text:?} in the prompt of call {call}:\n{prompt}");
    }
}

/// `text` in parts of `chars` characters (at least one). The last may be shorter.
fn split(text: &str, chars: usize) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for (index, c) in text.chars().enumerate() {
        match parts.last_mut() {
            Some(part) if index % chars.max(1) > 0 => part.push(c),
            _ => parts.push(c.to_string()),
        }
    }
    parts
}
