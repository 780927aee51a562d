//! The open-ended search. `tests/suite/mutations.rs` runs the same checks from a seed.

#![no_main]

#[path = "../checks.rs"]
mod checks;

libfuzzer_sys::fuzz_target!(|data: &[u8]| checks::check(data));
