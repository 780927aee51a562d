//! What one run in a log means for its task.

use super::job::Outcome;
use crate::base::options::Mode;
use crate::base::outcome::Status;
use crate::model::conversation::Task;
use crate::run::{ErrorKind, ExtractError, Extraction, Extractor, Record};

/// A log of version 1 or 2 has no fingerprint. It shows the task's text, the model's name and the
/// system prompt, with the schema after it, but not what an attachment held.
pub(super) fn is_same_text_alone<T>(
    record: &Record,
    task: &Task,
    extractor: &Extractor<T>,
) -> bool {
    /// How the schema began there, under a heading or bare.
    const SCHEMA_OPENINGS: [&str; 6] =
        ["Answer format:", "Answer with JSON", "{", "[", "<", "type "];
    let logged_model = record.attempts.first().and_then(|attempt| attempt.model.as_deref());
    if logged_model.zip(extractor.config.first_model()).is_some_and(|(then, now)| then != now) {
        return false;
    }
    let system = extractor.prompts.system.as_deref();
    let rest = record.system.as_deref().zip(system);
    let rest = rest.and_then(|(sent, system)| sent.strip_prefix(system)?.strip_prefix("\n\n"));
    let has_same_system = record.system.as_deref() == system
        || rest.is_some_and(|rest| SCHEMA_OPENINGS.iter().any(|start| rest.starts_with(start)));
    let was_text_alone = record.history.is_empty() && record.attachments.is_empty();
    record.task == task.text && has_same_system && was_text_alone && task.is_text_alone()
}

/// Whether running the task again would only cost the same again.
pub(super) fn is_final(record: &Record) -> bool {
    record.interruption.is_none() && record.failure.is_none_or(ErrorKind::would_recur)
}

pub(super) fn was_killed(record: &Record) -> bool {
    record.failure == Some(ErrorKind::Cancelled)
}

/// Whether it was stopped since another model answered than the log's. It is logged for its cost alone.
pub(super) fn is_of_stranger(record: &Record) -> bool {
    record.failure == Some(ErrorKind::Setup)
}

pub(super) fn restored<T, E>(
    record: Record,
    task: &Task,
    extractor: &Extractor<T>,
) -> Option<Outcome<T, E>> {
    let salvages =
        extractor.prompts.salvages_last || extractor.decoder.options.mode == Mode::Salvage;
    let (value, status) = match (record.failure, &record.answer) {
        (None, Some(_)) if record.status == Some(Status::Salvaged) && !salvages => return None,
        (None, Some(answer)) => (extractor.restore(task, answer)?, record.status?),
        (None, None) => return None,
        (Some(cause), _) => match extractor.fall_back(cause, &task.text, &record.attempts) {
            Some(value) => (value, Status::Fallback),
            None => return Some(Err(ExtractError::restored(cause, record))),
        },
    };
    Some(Ok(Extraction::restored(value, status, record)))
}
