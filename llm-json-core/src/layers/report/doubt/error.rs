//! Why a calibration or a person's decisions cannot be used.

use crate::base::outcome::Rejection;
use crate::base::text::{clip, excerpt, one_line};
use serde::Deserialize;
use std::fmt;

/// Why a [`Calibration`](super::Calibration) or [`Decisions`](super::Decisions) cannot be used.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The text is not what it should be, or a later release wrote it.
    Format(String),
    /// The target is not between 0 and 1.
    Target(f64),
    /// The calibration had no target, or did not meet it.
    NotMet,
    /// The calibration's runs were made in several ways, so its rate is that of none of them.
    Mixed,
    /// The run's answer is far larger than any that was measured.
    TooLarge {
        /// How many fields it has.
        fields: usize,
        /// How many the largest measured answer had.
        most: usize,
    },
    /// The run has another schema than the calibration's runs.
    SchemaChanged,
    /// This model answered in the run, and in too few of the calibration's.
    ModelChanged(String),
    /// The run has other second opinions than the calibration's runs, or differs in having a source.
    SignalsChanged,
    /// A correction is of this path, which does not name one place in the answer.
    NoPlace(String),
    /// The corrected value breaks the type's rules.
    Rejected(Rejection),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message: &str = match self {
            Self::Format(cause) => cause,
            Self::Target(target) => {
                &format!("the target {target} is not a share between 0 and 1, as 0.01 is for 1%")
            }
            Self::NotMet => {
                "the calibration has not met a target, so it cannot say which fields may go \
                 unchecked"
            }
            Self::Mixed => {
                "the calibration applies to no new run, since fewer than nine in ten of its own \
                 share a schema, model, opinions and use of a source: calibrate each setup apart"
            }
            Self::TooLarge { fields, most } => &format!(
                "the answer has {fields} fields, and the largest in the calibration had {most}"
            ),
            Self::SchemaChanged => "the schema has changed since the calibration",
            Self::ModelChanged(model) => &format!(
                "the model has changed since the calibration, which did not measure {}",
                excerpt(model)
            ),
            Self::SignalsChanged => {
                "the second opinions, or whether there is a source, have changed since the \
                 calibration"
            }
            Self::NoPlace(path) => {
                &format!("the correction of {} has no one place in the answer", excerpt(path))
            }
            Self::Rejected(rejection) => {
                &format!("the corrected value breaks a rule: {}", first_issues(rejection))
            }
        };
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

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
