//! What a calibration's runs were made with, so that a change is noticed.

use crate::doubt::error::Error;
use crate::fingerprint::Fingerprint;
use crate::record::{Outcome, Record};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    pub(super) schemas: BTreeSet<Fingerprint>,
    /// By the name that was asked for and by the one that answered, since an alias may move on.
    models: BTreeSet<String>,
    /// The same, for those that gave opinions.
    opinion_models: BTreeSet<String>,
    /// Each list of opinions that was asked for, and whether that run had a source.
    signals: BTreeSet<(Vec<String>, bool)>,
}

impl Setup {
    pub(super) fn add(&mut self, record: &Record) {
        self.schemas.extend(record.schema);
        self.signals.insert((record.opinions.clone(), !record.sources.is_empty()));
        for attempt in record.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Failed) {
            let models =
                if attempt.opinion.is_some() { &mut self.opinion_models } else { &mut self.models };
            models.insert(attempt.model.clone().unwrap_or_else(|| "unnamed".to_owned()));
            models.extend(attempt.reply.model.clone());
        }
    }

    pub(super) fn check(&self, record: &Record) -> Result<(), Error> {
        if !record.schema.is_some_and(|schema| self.schemas.contains(&schema)) {
            return Err(Error::SchemaChanged);
        }
        let mut own = Self::default();
        own.add(record);
        let new_opinions = own.opinion_models.difference(&self.opinion_models);
        match own.models.difference(&self.models).chain(new_opinions).next() {
            Some(model) => Err(Error::ModelChanged(model.clone())),
            None if !own.signals.is_subset(&self.signals) => Err(Error::SignalsChanged),
            None => Ok(()),
        }
    }
}
