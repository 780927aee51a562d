//! Why a calibration or a person's decisions cannot be used.

use crate::basics::text::{clip, excerpt, one_line};
use crate::outcome::Rejection;
use serde::Deserialize;

/// Why a [`Calibration`](super::Calibration) or [`Decisions`](super::Decisions) cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not what it should be, or a later release wrote it.
    #[error("{0}")]
    Format(String),
    /// The target is not between 0 and 1.
    #[error("the target {0} is not a share between 0 and 1, as 0.01 is for 1%")]
    Target(f64),
    /// The calibration had no target, or did not meet it.
    #[error("the calibration has not met a target, so it cannot say which fields may go unchecked")]
    NotMet,
    /// The calibration's runs were made in several ways, so its rate is that of none of them.
    #[error(
        "the calibration applies to no new run, since fewer than nine in ten of its own share a \
         schema, model, opinions and use of a source: calibrate each setup apart"
    )]
    Mixed,
    /// The run's answer is far larger than any that was measured.
    #[error("the answer has {fields} fields, and the largest in the calibration had {most}")]
    TooLarge {
        /// How many fields it has.
        fields: usize,
        /// How many the largest measured answer had.
        most: usize,
    },
    /// The run has another schema than the calibration's runs.
    #[error("the schema has changed since the calibration")]
    SchemaChanged,
    /// This model answered in the run, and in too few of the calibration's.
    #[error("the model has changed since the calibration, which did not measure {}", excerpt(.0))]
    ModelChanged(String),
    /// The run has other second opinions than the calibration's runs, or differs in having a source.
    #[error(
        "the second opinions, or whether there is a source, have changed since the calibration"
    )]
    SignalsChanged,
    /// A correction is of this path, which does not name one place in the answer.
    #[error("the correction of {} has no one place in the answer", excerpt(.0))]
    NoPlace(String),
    /// The corrected value breaks the type's rules.
    #[error("the corrected value breaks a rule: {}", first_issues(.0))]
    Rejected(Rejection),
}

/// A rejection's own text speaks of a reply, which a correction is not.
fn first_issues(rejection: &Rejection) -> String {
    rejection.issues().iter().take(5).map(ToString::to_string).collect::<Vec<_>>().join("; ")
}

/// Reads a stored file of `what`, once it is known to have no later version than `latest`.
pub(super) fn read_versioned<'a, T: Deserialize<'a>>(
    json: &'a str,
    what: &str,
    latest: u32,
) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let json = json.trim_start_matches('\u{feff}');
    let bad = |error: serde_json::Error| {
        Error::Format(format!("this is not {what}: {}", one_line(&clip(&error.to_string(), 300))))
    };
    match serde_json::from_str::<Versioned>(json).map_err(bad)?.version {
        version if (1..=latest).contains(&version) => serde_json::from_str(json).map_err(bad),
        version => Err(Error::Format(format!(
            "this is {what} of format version {version}, and this release reads up to {latest}"
        ))),
    }
}
