//! What reading a reply gives: a value with its repairs, or a rejection with its issues.

mod absence;
mod doubt;
mod issue;
mod parsed;
mod rejection;
mod repair;
mod span;

pub use absence::Absence;
pub use doubt::{Doubt, Other, Probability, Reason};
pub(crate) use issue::Cause;
pub use issue::{Code, Issue, Layer};
pub use parsed::{Parsed, Status};
pub use rejection::Rejection;
pub(crate) use repair::{Mark, Marks, ShapeRepairs};
pub use repair::{Repair, RepairKind};
pub use span::Span;

/// Declares an enum whose variants have stable names, shared by `as_str`, `Display` and serde.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize)]
        #[cfg_attr(feature = "store", derive(serde::Deserialize))]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            /// The stable name, as printed and serialized.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use named_enum;
