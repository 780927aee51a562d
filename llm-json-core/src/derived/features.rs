//! Makes an attribute whose feature is off a compile error.
//!
//! A `cfg` in the derive's output would test the features of the user's crate. So the derive calls
//! `needs_sources!("message")`, which is `compile_error!` unless this crate has that feature.

#[doc(hidden)]
#[macro_export]
macro_rules! __llm_discard {
    ($($tokens:tt)*) => {};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __llm_keep {
    ($($tokens:tt)*) => { $($tokens)* };
}

#[cfg(feature = "pattern")]
pub use __llm_discard as needs_pattern;
#[cfg(not(feature = "pattern"))]
pub use core::compile_error as needs_pattern;

#[cfg(feature = "sources")]
pub use __llm_discard as needs_sources;
#[cfg(not(feature = "sources"))]
pub use core::compile_error as needs_sources;

// `if_stream!` drops a partial form that could only add more errors.
#[cfg(feature = "stream")]
pub use {__llm_discard as needs_stream, __llm_keep as if_stream};
#[cfg(not(feature = "stream"))]
pub use {__llm_discard as if_stream, core::compile_error as needs_stream};
