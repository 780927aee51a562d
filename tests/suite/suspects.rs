//! Valid JSON that is no answer.
