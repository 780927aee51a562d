//! A run as a line of fine-tuning data.

use crate::base::outcome::Status;
use crate::base::reply::Reply;
use crate::model::conversation::{Message, Role};
use crate::model::record::Record;
use serde_json::{Value, json};

impl Record {
    /// The first request and the final, checked answer, as a line of chat-format fine-tuning data.
    /// A run that failed, was salvaged, fell back, failed verification or missed its expected
    /// value has none. Nor has one that was made of [pieces](crate::Extractor::piece_size), or an update,
    /// since no one request had that answer. Second opinions are left out.
    ///
    /// A record lacks the content of attachments. A message that had any lists their types and
    /// sizes under `attachments`, to be replaced before training.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<u8>>::new().on_finish(|record| {
    ///     let line = record.fine_tuning_line().unwrap();
    ///     assert!(line.starts_with(r#"{"messages":["#) && line.contains(r#""content":"[4]""#));
    /// });
    /// extractor.run("List the ages.", |_| "Sure: ['4',]")?;
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn fine_tuning_line(&self) -> Option<String> {
        if !self.is_sound() || self.is_in_pieces() || self.current.is_some() {
            return None;
        }
        let answer = self.answer.as_ref()?;
        let answer = if self.tools.is_empty() {
            Message::assistant(answer)
        } else {
            let Reply { text, tool_calls, .. } = serde_json::from_slice(answer.as_bytes()).ok()?;
            Message { tool_calls, ..Message::assistant(text) }
        };
        let first = self.attempts.iter().find(|attempt| attempt.opinion.is_none())?;
        let prompt = self.user_prompt.as_ref().unwrap_or(&first.prompt);
        let own = Message { attachments: self.attachments.clone(), ..Message::user(prompt) };
        let mut messages = Vec::new();
        if let Some(system) = &self.system {
            messages.push(Message::new(Role::System, system));
        }
        messages.extend_from_slice(&self.history);
        if !own.content.is_empty() || !own.attachments.is_empty() {
            messages.push(own);
        }
        messages.push(answer);
        let mut chat = Vec::new();
        for message in messages {
            chat.push(in_chat_form(message)?);
        }
        let mut line = json!({ "messages": chat });
        if !self.tools.is_empty() {
            line["tools"] = json!(self.tools);
        }
        Some(line.to_string())
    }

    /// Whether its answer is not known to be partial or wrong.
    pub(super) fn is_sound(&self) -> bool {
        self.status != Some(Status::Salvaged) && self.grades.get("") != Some(&false)
    }

    pub(super) fn is_in_pieces(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.piece.is_some())
    }
}

fn in_chat_form(mut message: Message) -> Option<Value> {
    let attachments = std::mem::take(&mut message.attachments);
    let mut json = serde_json::to_value(message).ok()?;
    if !attachments.is_empty() {
        json["attachments"] = json!(attachments);
    }
    Some(json)
}
