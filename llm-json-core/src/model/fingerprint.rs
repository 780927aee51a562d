//! A stable hash of all that can change a reply.

use serde::Serialize;
use std::fmt;

/// A SHA-256 hash that names a [request](crate::Request::fingerprint) or a
/// [task](crate::Extractor::fingerprint). It is the same in every process, and prints and
/// serializes as 64 hexadecimal digits.
///
/// ```
/// use llm_json_core::{Extractor, Task};
///
/// let (extractor, task) = (Extractor::<bool>::new(), Task::new("Is 7 prime?"));
/// assert_eq!(extractor.fingerprint(&task), extractor.fingerprint(&task.clone().with_id("7")));
/// assert_ne!(extractor.fingerprint(&task), extractor.model("large").fingerprint(&task));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[serde(try_from = "String", into = "String")]
pub struct Fingerprint(pub(crate) [u8; 32]);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for byte in &self.0 {
            write!(f, "{byte:02x}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const FAULT: &str = "a fingerprint is 64 hexadecimal digits";
        if text.len() != 64 {
            return Err(FAULT);
        }
        let mut bytes = [0; 32];
        for (at, digit) in text.chars().enumerate() {
            let digit = digit.to_digit(16).ok_or(FAULT)?;
            bytes[at / 2] = bytes[at / 2] << 4 | digit as u8;
        }
        Ok(Self(bytes))
    }
}
