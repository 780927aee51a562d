//! Blocks that the text inside them cannot close.

/// `text` under a heading, in a fence longer than any run of backticks within it.
pub(crate) fn block(heading: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{heading}\n{fence}\n{text}\n{fence}")
}
