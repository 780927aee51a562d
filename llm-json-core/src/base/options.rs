//! How much a reply may be repaired, and how large it may be.

/// Which local repairs are allowed.
///
/// ```
/// use llm_json_core::read::Mode;
/// use llm_json_core::LlmOutput;
///
/// let read = |mode| Vec::<u8>::decoder().mode(mode).decode(r#"[1, "2", "many"]"#);
/// assert!(read(Mode::Safe).is_err());
/// assert_eq!(read(Mode::Salvage).unwrap().value, [1, 2]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// RFC 8259 JSON with exactly the declared keys. No repairs.
    Strict,
    /// Every repair that has one reading.
    #[default]
    Safe,
    /// Where [`Mode::Safe`] rejects, also drop bad list items and optional fields, and close a
    /// cut-off reply. Such a value has [`Status::Salvaged`](crate::Status::Salvaged).
    Salvage,
}

/// The largest and deepest reply that is read. Anything past them is refused at once.
///
/// ```
/// use llm_json_core::read::{Code, Limits};
/// use llm_json_core::LlmOutput;
///
/// let decoder = Vec::<u8>::decoder().limits(Limits::default().max_bytes(4));
/// assert_eq!(decoder.decode("[1, 2]").unwrap_err().issues()[0].code(), Code::TooLarge);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Limits {
    pub(crate) bytes: usize,
    pub(crate) depth: usize,
}

impl Limits {
    /// Sets the reply's size: 16 MiB by default. Offsets have 32 bits, so more than 256 MiB counts
    /// as 256 MiB.
    pub fn max_bytes(self, bytes: usize) -> Self {
        Self { bytes: bytes.min(256 << 20), ..self }
    }

    /// Sets how deep arrays and objects may nest: 128 by default. serde recurses on the caller's
    /// stack, so more than 256 counts as 256.
    pub fn max_depth(self, depth: usize) -> Self {
        Self { depth: depth.min(256), ..self }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 16 << 20, depth: 128 }
    }
}
