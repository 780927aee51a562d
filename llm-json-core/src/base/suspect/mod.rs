//! What is valid JSON of the right shape, and may still be no answer: `"N/A"`, `"... and 40 more"`,
//! `"truncated": true`, or a value after "for example:".
//!
//! All of it is judged by words, which are in [`tables`]. A table is never complete or always right,
//! so what it finds is only ever a query: it can cost a call, and cannot change a value.

#[cfg(feature = "tools")]
mod calls;
mod cues;
mod damage;
mod remarks;
mod strings;
mod tables;

#[cfg(feature = "tools")]
pub(crate) use calls::{comment_disowns_call, disowns_call, withdraws_call};
pub(crate) use damage::{REPEATS, loop_unit};
pub(crate) use remarks::{Said, in_comment, in_key, in_prose, is_aside};
pub(crate) use strings::{Sign, echoes, is_filler, may_be_suspect, says_no_items, sign};

/// Why something is queried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Suspicion {
    /// A required string says that there is no value.
    NoValue,
    /// A string that can be done without says so.
    NullInWords,
    /// A list's only item says that there are none.
    NoItems,
    /// A string is a template's slot, a type's name, or its own key or description.
    Placeholder,
    /// An item stands for more items, or a string says that it was cut short.
    Elision,
    /// A string or list ends in one thing, over and over.
    Loop,
    /// A string has a special token, or characters that were decoded wrongly.
    Garbled,
    /// A string has run on into what should follow it.
    RunOn,
    /// The reply says that the answer is only a part.
    Incomplete,
    /// The reply says that the task was not done, or that the answer is only an example.
    Disclaimed,
    /// The reply takes the answer back.
    Retracted,
    /// A key belongs to another variant of its union, or may be meant for one.
    OtherVariant,
    /// A key that nobody asked for multiplies a figure.
    Scaled,
}

impl Suspicion {
    /// What the model is told to write.
    pub(crate) fn expected(self) -> &'static str {
        match self {
            Self::NoValue | Self::NullInWords => "a real value, or null if the task gives none",
            Self::NoItems => "real items, or [] if there are none",
            Self::Placeholder => "a real value, and no placeholder",
            Self::Elision => "every item to be written out, and no text to be cut short",
            Self::Incomplete => "every item to be written out",
            Self::Loop => "each thing only as often as it is meant",
            Self::Garbled => "plain text, with no special token or damaged character",
            Self::RunOn => "each field and item in quotes of its own",
            Self::Disclaimed => "a real answer, or null if the task cannot be answered",
            Self::Retracted => "one final answer, and no words that take it back",
            Self::OtherVariant => "all the keys of one variant, and none of another",
            Self::Scaled => "each figure in the unit that was asked for, with no scale beside it",
        }
    }

    /// Whether asking for one string again can settle it.
    pub(crate) fn is_of_one_string(self) -> bool {
        matches!(self, Self::NoValue | Self::NullInWords | Self::Placeholder)
    }

    /// Whether it comes of something beside the answer, which a retry could merely leave out.
    pub(crate) fn is_beside_answer(self) -> bool {
        matches!(
            self,
            Self::Incomplete
                | Self::Disclaimed
                | Self::Retracted
                | Self::OtherVariant
                | Self::Scaled
        )
    }
}

/// Knows what a model was given, since what it has copied from there is not suspect.
pub(crate) trait Witness: Send + Sync {
    /// Whether the task accounts for `text`, which would otherwise raise `suspicion`.
    fn vouches_for(&self, text: &str, suspicion: Suspicion) -> bool;
}

impl std::fmt::Debug for dyn Witness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Witness")
    }
}
