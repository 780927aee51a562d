//! Three ways to answer a faulty reply: this crate's retry, the next turn of a chat, and a new sample.

use crate::documents::{Document, Placement};
use llm_json_core::backend::Backend;
use llm_json_core::model::Message;
use llm_json_core::read::Decoder;
use llm_json_core::run::Attempt;
use llm_json_core::{Extraction, Extractor, LlmOutput, Rung, Task};
use serde_json::Value;
use std::error::Error;
use std::path::PathBuf;

const RETRIES: usize = 2;

/// A live model whose replies are kept, so that a second run pays only for new questions.
pub struct Model {
    pub backend: Backend,
    pub rung: Rung,
    pub cache: PathBuf,
    /// Whether the chat is measured too.
    pub has_chat: bool,
}

/// What came of the retries.
pub struct Outcome {
    /// The value that was accepted, if any was.
    pub value: Option<Value>,
    pub has_doubt: bool,
    pub output_tokens: u64,
}

impl Model {
    async fn run(
        &self,
        extractor: Extractor<Value>,
        task: Task,
    ) -> Result<(Option<Extraction<Value>>, Vec<Attempt>), Box<dyn Error>> {
        let extractor = extractor.model(self.rung.clone()).cache_in(&self.cache);
        match extractor.run_async(task, |request| self.backend.call(request)).await {
            Ok(done) => {
                let attempts = done.attempts.clone();
                Ok((Some(done), attempts))
            }
            Err(error) if error.model_error().is_some() => Err(error.into()),
            Err(error) => Ok((None, error.attempts().to_vec())),
        }
    }

    /// The model's own first attempt. It is also what a new sample gives at temperature 0.
    pub async fn first_attempt(
        &self,
        document: &Document,
        placement: Placement,
    ) -> Result<Attempt, Box<dyn Error>> {
        let extractor = Extractor::from_schema(document.schema()?).max_retries(0);
        let (_, mut attempts) = self.run(extractor, document.task(placement)).await?;
        Ok(attempts.pop().ok_or("no call was made")?)
    }

    /// This crate's retries, with its default settings.
    pub async fn retry(
        &self,
        document: &Document,
        placement: Placement,
        faulty: &str,
    ) -> Result<Outcome, Box<dyn Error>> {
        let task = document.task(placement).with_reply(faulty);
        let (done, attempts) = self.run(Extractor::from_schema(document.schema()?), task).await?;
        for attempt in &attempts[1..] {
            eprintln!("    retry: {:?}", attempt.reply.text);
        }
        Ok(Outcome {
            has_doubt: done.as_ref().is_some_and(|done| !done.doubts().is_empty()),
            value: done.map(|done| done.value),
            output_tokens: attempts[1..].iter().map(output_tokens).sum(),
        })
    }

    /// The faults as the next turn of the chat that `first_prompt` began, as other libraries send them.
    pub async fn chat(
        &self,
        document: &Document,
        first_prompt: &str,
        faulty: &str,
    ) -> Result<Outcome, Box<dyn Error>> {
        let decoder = Decoder::from_schema(document.schema()?);
        let mut history = vec![Message::user(first_prompt)];
        let mut reply = faulty.to_owned();
        let mut tokens = 0;
        for _ in 0..RETRIES {
            let Err(rejection) = decoder.decode(&reply) else { break };
            let issues: Vec<String> = rejection.issues().iter().map(ToString::to_string).collect();
            let feedback = format!(
                "That reply has these errors:\n{}\nReply with the complete, corrected JSON only.",
                issues.join("\n")
            );
            history.extend([Message::assistant(&reply), Message::user(feedback)]);
            let as_it_is = Extractor::new().first_wording(|_| String::new()).max_retries(0);
            let (_, attempts) = self.run(as_it_is, Task::from_history(history.clone())).await?;
            reply.clone_from(&attempts[0].reply.text);
            tokens += output_tokens(&attempts[0]);
            eprintln!("    chat: {reply:?}");
        }
        let value = decoder.decode(&reply).ok().map(|parsed| parsed.value);
        Ok(Outcome { value, has_doubt: false, output_tokens: tokens })
    }
}

/// The JSON in an attempt's reply, whatever rules it breaks.
pub fn as_written(attempt: &Attempt) -> Value {
    Value::from_reply(&attempt.reply.text).map(|parsed| parsed.value).unwrap_or_default()
}

/// As the server counted them, even if the reply now came from the cache.
pub fn output_tokens(attempt: &Attempt) -> u64 {
    attempt.reply.usage.unwrap_or(attempt.usage).output_tokens
}
