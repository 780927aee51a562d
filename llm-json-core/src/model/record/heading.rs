//! What a record says of its task.

use super::run::Record;
use crate::model::conversation::{Attachment, Message, Question, Role, Rung, Task, Transcript};

impl Record {
    /// Describes `task`, which was first put as `opening`.
    pub(crate) fn describe(&mut self, task: &Task, opening: &Question, opinions: &[Rung]) {
        let Transcript { messages, shared, .. } = &opening.transcript;
        self.task = task.text.clone();
        self.id = task.id.clone();
        self.ungraded = task.ungraded.clone();
        self.sources = task.sources.clone();
        self.current = task.current.clone().and_then(Result::ok);
        self.history = task.history.iter().map(Message::without_attached_content).collect();
        self.attachments = task.attachments.iter().map(Attachment::without_content).collect();
        self.system = (*shared > task.history.len()).then(|| messages[0].content.clone());
        self.user_prompt = match messages.get(*shared) {
            Some(own) if own.role == Role::User => Some(own.content.clone()),
            _ => Some(String::new()),
        };
        self.tools = opening.tools.as_ref().map(|tools| tools.for_log()).unwrap_or_default();
        self.opinions = opinions.iter().map(|rung| rung.name.clone().unwrap_or_default()).collect();
    }
}
