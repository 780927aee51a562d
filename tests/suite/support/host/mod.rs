//! Hosted providers on loopback. Each signs what its model says, and refuses what the real one does.

mod rules;
mod writing;

use super::server::{Received, Server, events, json};
use llm_json_core::backend::Backend;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A model that always reasons, on both of its APIs.
    OpenAi,
    Anthropic,
    Gemini,
    DeepSeek,
    /// Gemini's OpenAI-compatible endpoint.
    GeminiChat,
    OpenRouter,
    /// A server with no state, which refuses any field that it does not know.
    Plain,
}

use Kind::*;

pub const KINDS: [Kind; 7] = [OpenAi, Anthropic, Gemini, DeepSeek, GeminiChat, OpenRouter, Plain];

/// One reply: words, and calls as their tool and arguments.
#[derive(Clone)]
pub struct Said {
    text: &'static str,
    calls: Vec<(&'static str, &'static str)>,
}

pub fn words(text: &'static str) -> Said {
    Said { text, calls: Vec::new() }
}

/// A call to `get_order` with each of `arguments`.
pub fn orders(arguments: &[&'static str]) -> Said {
    Said { text: "", calls: arguments.iter().map(|&arguments| ("get_order", arguments)).collect() }
}

impl Said {
    pub fn after(self, text: &'static str) -> Self {
        Self { text, ..self }
    }
}

pub struct Host {
    pub kind: Kind,
    pub server: Server,
    refusals: Arc<Mutex<Vec<String>>>,
}

impl Host {
    pub fn start(kind: Kind, script: impl IntoIterator<Item = Said>) -> Self {
        let mut script = script.into_iter().collect::<Vec<_>>().into_iter().enumerate();
        let refusals = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&refusals);
        let server = Server::answering(move |request| {
            let signer = Signer::of(kind, request);
            if let Err(message) = rules::check(&signer, request) {
                log.lock().unwrap().push(message.clone());
                return json(
                    400,
                    json!({"error": {"type": "invalid_request_error", "message": message}}),
                );
            }
            let Some((turn, said)) = script.next() else {
                return json(418, "the script is over".into());
            };
            let (whole, frames) = writing::write(&signer, request, turn, &said);
            let is_streamed = request.body["stream"] == true || request.path.contains("alt=sse");
            if is_streamed { events(&frames) } else { json(200, whole) }
        });
        Self { kind, server, refusals }
    }

    /// A client that has learnt nothing yet, as in a new process.
    pub fn backend(&self) -> Backend {
        let backend = match self.kind {
            OpenAi => Backend::openai("m"),
            Anthropic => Backend::anthropic("m"),
            Gemini => Backend::gemini("m"),
            DeepSeek | GeminiChat | OpenRouter | Plain => Backend::compatible("", "m"),
        };
        backend.url(&self.server.url).key("sk-test-key")
    }

    pub fn refusals(&self) -> Vec<String> {
        self.refusals.lock().unwrap().clone()
    }

    pub fn last_body(&self) -> Value {
        self.server.received().pop().unwrap().body
    }
}

/// Makes signatures that no other server takes, not even one of the same kind.
struct Signer {
    kind: Kind,
    mark: String,
}

impl Signer {
    fn of(kind: Kind, request: &Received) -> Self {
        let host = request.headers.lines().find(|line| line.starts_with("host:")).unwrap();
        Self { kind, mark: format!("SIGNED-{}-", host.rsplit(':').next().unwrap()) }
    }

    fn sign(&self, what: impl std::fmt::Display) -> String {
        format!("{}{what}", self.mark)
    }

    fn made(&self, signature: &Value) -> bool {
        signature.as_str().is_some_and(|signature| signature.starts_with(&self.mark))
    }

    /// Anthropic's signature, which binds thinking to the blocks before it.
    fn bind(&self, before: &[Value]) -> String {
        use std::hash::{DefaultHasher, Hash, Hasher};
        let mut hasher = DefaultHasher::new();
        for mut block in before.iter().cloned() {
            block.as_object_mut().unwrap().remove("cache_control");
            block.sort_all_objects();
            block.to_string().hash(&mut hasher);
        }
        self.sign(hasher.finish())
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The blocks of a request to Anthropic, in order.
fn blocks(body: &Value) -> Vec<Value> {
    let said = list(&body["messages"]).iter().flat_map(|message| list(&message["content"]));
    list(&body["system"]).iter().chain(said).cloned().collect()
}
