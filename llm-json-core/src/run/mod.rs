//! One run, step by step, and what is kept of it.
//!
//! The manual's page on retries has the main rules. These are the finer ones.
//!
//! # What a retry asks
//!
//! A faulty field is asked for without its old value, unless that was of the wrong type. In an answer of under 512 bytes,
//! a free text is asked for after the texts that come before it, since where it begins depends on those. They *lead in* only if
//! the task gives them, they take at most 128 bytes, and no schema is sent natively. A field for which the model wrote
//! `null` or a filler is asked for alone, with `null` offered in its format. A reply that leaves that key out says that there
//! is no value, unless it has an unknown key, which may hold the value. Then the model is asked again.
//!
//! # When a retry's value gets a doubt
//!
//! A value that the task gives has none, but in two cases. One is a value that fills a gap, and overlaps the only place of another.
//! The other is a cut or padded form of a text which the task gives, and which was too long or too short.
//! An empty text in place of a faulty one has a doubt too.
//! The doubt's reason is [`NotGiven`](crate::doubt::Reason::NotGiven).
//!
//! | the first reply | the new value has a doubt if |
//! | --- | --- |
//! | has a score out of range, or a text that is too long | it is the bound, a part of the old value, padding, or replaces a value that was given |
//! | has a wrong choice | the task has the old word, a source lacks the new one, or the old one was a denial such as `"not stated here"` |
//! | breaks another rule, is malformed, or fits several variants | the old reply did not have it, since `"see above"`, `-1` or `"total": }` may mean that there is none |
//! | has no answer, and the task has no source | always |
//!
//! A number of the task that breaks a bound may not become the bound, which a task often states too. If its field is
//! optional, it may be withdrawn, with a doubt. After `...` or `and 40 more`, a retry must add something.
//!
//! # What a retry may change
//!
//! Each retry is compared with what passed before it, by type: `20` is `20.0`, and neither the order of keys nor that
//! of a set counts.
//!
//! | a retry that | is |
//! | --- | --- |
//! | lacks a value that passed | rejected as `items_lost`, unless an issue such as `max_len` asked for less |
//! | changes what passed within a part that was asked for alone, or gives a copy of another item | rejected as `changed` |
//! | changes a text that only [leads in](#what-a-retry-asks), or changes another field and stops short of the whole answer | accepted with that field as it passed, a warning and a doubt |
//! | moves words from a text that leads in to one that was asked for | accepted, with a doubt for each |
//! | changes, adds or reorders anything else that passed | accepted, with a warning and a doubt |
//! | leaves out a faulty item, or changes the value under a refused or repeated key | the same |
//! | does not go on with the value that a cut-off reply stopped in | the same |
//! | replaces a value that is not in the source, by more than a respelling | the same |
//! | seems to swap two corrections, as when `[300, 400]` becomes `[40, 30]` | the same |
//!
//! A model that the run escalates to has not seen the earlier reply. It may leave out a field, with a doubt, but not an item.
//!
//! # A reply that is cut off
//!
//! The retry doubles the rung's `max_tokens`. It asks for the rest of the list from the last few items that were kept,
//! or else for a briefer whole. An overlap that fits at only one place shows that no item is lost or doubled.
//! Any other join gets a [`Seam`](crate::doubt::Reason::Seam) doubt.
//!
//! # WebAssembly
//!
//! The default features run on `wasm32-unknown-unknown`, with no JavaScript glue. That target has no clock, so a deadline,
//! a timeout, a rate limit, a circuit breaker or a job is a `Setup` error. So is a wait after a transient error: set
//! [`backoff`](crate::Extractor::backoff) to zero, or serve each [`Step::Wait`] with your host's timer.

// The page of `Extractor` lists its methods in the order of the modules that add them.
pub(crate) mod extractor;

mod drive;
#[cfg(feature = "stream")]
mod streaming;
#[cfg(feature = "stream")]
pub(crate) mod updates;

mod settings;

mod answer_loop;
mod candidate;
mod checks;
mod config;
pub(crate) mod error;
pub(crate) mod exchange;
pub(crate) mod extraction;
#[cfg(feature = "jobs")]
mod in_job;
mod likelihood;
pub(crate) mod pace;
#[cfg(feature = "jobs")]
mod progress;
pub(crate) mod retry;
mod retry_state;
mod state;
mod stepper;
mod subtasks;
#[cfg_attr(not(feature = "tracing"), path = "no_trace.rs")]
mod trace;

pub use crate::base::outcome::Absence;
pub use crate::model::fingerprint::Fingerprint;
pub use crate::model::record::{Attempt, ErrorKind, Outcome, Record};
pub use crate::read::answer::Change;
pub use crate::schema::Choice;
pub use extraction::Unverified;
#[cfg(feature = "jobs")]
pub use progress::Progress;
pub use stepper::{Step, Stepper};

#[cfg(feature = "store")]
pub(crate) use config::ReplyCache;
pub(crate) use config::{Observer, Recalled, ReplyStore, RunConfig};
pub(crate) use error::ExtractError;
pub(crate) use extraction::Extraction;
#[cfg(feature = "update")]
pub(crate) use extractor::BeginUpdate;
pub(crate) use extractor::{Extractor, Values, Workflow};
#[cfg(feature = "jobs")]
pub(crate) use in_job::Lapse;
