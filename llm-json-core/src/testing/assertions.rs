//! Assertions about one reply, whose failures say what happened instead.

use crate::base::outcome::{Code, Parsed, Rejection, Repair, RepairKind};
use crate::base::reply::AsReply;
use crate::output::LlmOutput;
use std::collections::BTreeSet;

#[track_caller]
fn parsed<T: LlmOutput>(reply: impl AsReply) -> Parsed<T> {
    match T::from_reply(reply) {
        Ok(parsed) => parsed,
        Err(rejection) => panic!("expected a value, but got this: {rejection}"),
    }
}

/// The value that `reply` is read as, with whatever repairs it takes.
///
/// # Panics
///
/// If the reply is rejected.
#[track_caller]
pub fn assert_accepts<T: LlmOutput>(reply: impl AsReply) -> T {
    parsed(reply).value
}

/// The value that `reply` is read as, with repairs of exactly these kinds, in any order. With none,
/// the reply must be clean.
///
/// # Panics
///
/// If the reply is rejected, or takes other repairs.
///
/// ```
/// use llm_json_core::read::RepairKind::TrailingComma;
///
/// llm_json_core::testing::assert_repairs::<Vec<u8>>("[4,]", &[TrailingComma]);
/// ```
#[track_caller]
pub fn assert_repairs<T: LlmOutput>(reply: impl AsReply, kinds: &[RepairKind]) -> T {
    let Parsed { value, repairs } = parsed(reply);
    let made: BTreeSet<RepairKind> = repairs.iter().map(Repair::kind).collect();
    assert!(
        made == kinds.iter().copied().collect(),
        "expected the repairs {kinds:?}, but got {repairs:#?}"
    );
    value
}

/// The rejection of `reply`, which has an issue with this `path` and `code`.
///
/// # Panics
///
/// If the reply is accepted, or has no such issue.
#[track_caller]
pub fn assert_rejects<T: LlmOutput>(reply: impl AsReply, path: &str, code: Code) -> Rejection {
    let wanted = format!("expected the issue {code} at {path:?}");
    let rejection = match T::from_reply(reply) {
        Ok(parsed) => panic!("{wanted}, but the reply was accepted as {}", parsed.status()),
        Err(rejection) => rejection,
    };
    let has_it =
        rejection.issues().iter().any(|issue| (issue.path(), issue.code()) == (path, code));
    assert!(has_it, "{wanted}, but got this: {rejection}");
    rejection
}
