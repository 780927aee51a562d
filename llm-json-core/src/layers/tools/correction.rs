//! What a model is told about a turn that was rejected.

use super::entry::Entry;
use crate::base::outcome::{Code, Issue};
use crate::base::text::{clip, one_line};
use crate::model::conversation::Message;
use crate::model::prompt::{self, BE_BRIEF};

/// What the model is asked to do next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// Its faulty calls again, while any good ones wait.
    Fixes,
    /// The whole turn again.
    All,
}

/// The result of the call `id`, which is `entry` unless the call was not taken in.
pub(super) fn result(id: &str, entry: Option<&Entry>, wanted: Wanted) -> Message {
    match entry.and_then(|entry| faults(entry, wanted)) {
        Some(words) => Message::tool_error(id, words),
        None if wanted == Wanted::All => Message::tool_error(id, "This call was not run."),
        None => Message::tool_result(
            id,
            "This call is accepted, and will run once the others are corrected. Do not send it again.",
        ),
    }
}

/// The same for a faulty call from an earlier reply, which has had its one result already.
pub(super) fn reminder(entry: &Entry, wanted: Wanted) -> Option<String> {
    Some(format!("About your call {}: {}", one_line(&entry.call.id), faults(entry, wanted)?))
}

/// The request for the whole turn again, after the `issues` that are about no one call.
pub(super) fn all_again(issues: &[Issue]) -> String {
    let is_cut_off = issues.iter().any(|issue| issue.code() == Code::CutOff);
    let words = format!(
        "That reply was not used. None of the calls of this turn has run, not even one that was accepted.{}\nReply again, in full, with every call that is to run. {}",
        listed(issues),
        if is_cut_off { BE_BRIEF } else { "" },
    );
    words.trim_end().to_owned()
}

fn faults(entry: &Entry, wanted: Wanted) -> Option<String> {
    if entry.is_good() {
        return None;
    }
    let mut words = format!("This call was not run.{}", listed(&entry.faults));
    if let Some(written) = &entry.unreadable {
        words += &prompt::block("\nYou wrote:", written);
    }
    if entry.faults.iter().any(|fault| fault.code() == Code::UnknownKey) {
        words +=
            "\nThe tool has no such option. Sent without it, the call will really run without it.";
    }
    if wanted == Wanted::Fixes {
        words += "\nSend it again with that corrected, and all else unchanged. If it should not be made after all, say so, with no call.";
    }
    if entry.faults.iter().any(prompt::is_gap) {
        words += &format!("\n{}", prompt::NULL_IF_NOT_GIVEN);
    }
    Some(words)
}

fn listed(issues: &[Issue]) -> String {
    let mut lines = String::new();
    for issue in issues.iter().take(prompt::MAX_ISSUES) {
        lines += &format!("\n- {}", clip(&issue.to_string(), prompt::MAX_ISSUE_CHARS));
    }
    lines
}
