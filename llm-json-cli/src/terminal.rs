//! What is said to the person at the terminal.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes one line to standard error. A document or a server may have had a hand in it, so control
/// characters are left out.
pub fn say(message: impl Display) {
    let line = message.to_string().replace(char::is_control, " ");
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Writes to standard output. Unlike `println!`, it does not panic at a closed pipe.
pub fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// `1 document`, or `2 documents`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
