//! A judgement, with the words that it rests on.

use llm_json_derive::LlmOutput;
use serde::{Deserialize, Serialize};

/// A value that is judged and not copied, with a quote that must stand in the
/// [source](crate::source).
///
/// The model writes `{"quote": …, "value": …}`, the quote first. That the quote is there does not
/// prove that the value follows from it.
///
/// ```
/// use llm_json_core::{Cited, LlmOutput};
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// struct Bill {
///     paid: Cited<bool>,
/// }
///
/// let reply = r#"{"paid": {"quote": "paid in cash", "value": true}}"#;
/// let read = Bill::decoder().decode_with_sources(reply, ["Total: 9.00\nPaid in cash."])?;
/// assert!(read.value.paid.value);
/// assert!(Bill::decoder().decode_with_sources(reply, ["Total: 9.00"]).is_err());
/// # Ok::<(), llm_json_core::read::Rejection>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, LlmOutput)]
#[llm(crate = crate, description = "")]
pub struct Cited<T> {
    /// The passage that shows it, as the model copied it.
    #[llm(sourced, not_blank, description = "one unbroken passage that shows the value")]
    pub quote: String,
    /// What the model concluded.
    #[llm(sourced = false, description = "")]
    pub value: T,
}
