//! What a calibration's runs were made with, so that a change is noticed.

use crate::base::table::{HashMap, HashSet};
use crate::layers::report::doubt::error::Error;
use crate::layers::report::doubt::fields::answer_of;
use crate::model::fingerprint::Fingerprint;
use crate::model::record::{Attempt, Outcome, Record};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The settings of a run, as far as its record shows them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Settings {
    schema: Option<Fingerprint>,
    /// The one that was asked first, so that an escalation is not another setting.
    model: String,
    opinions: Vec<String>,
    has_source: bool,
}

impl Settings {
    fn of(record: &Record) -> Self {
        Self {
            schema: record.schema,
            model: record.attempts.first().map(rung_of).unwrap_or_default(),
            opinions: record.opinions.clone(),
            has_source: !record.sources.is_empty(),
        }
    }
}

/// What nine in ten of the runs had. One run of another model among thousands measures nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Setup {
    settings: Settings,
    /// By the name that was asked for and by the one that answered, since an alias may move on.
    models: BTreeSet<String>,
    /// The same, for those that gave opinions.
    opinion_models: BTreeSet<String>,
    /// The size of the largest answer.
    most_fields: usize,
}

impl Setup {
    pub(super) fn check(&self, record: &Record) -> Result<(), Error> {
        let own = Settings::of(record);
        if own.schema.is_none() || own.schema != self.settings.schema {
            return Err(Error::SchemaChanged);
        }
        if own.model != self.settings.model {
            return Err(Error::ModelChanged(own.model));
        }
        for attempt in answered(record) {
            let known = if attempt.opinion.is_some() { &self.opinion_models } else { &self.models };
            let rung = rung_of(attempt);
            if !known.contains(&rung) {
                return Err(Error::ModelChanged(rung));
            }
            if let Some(name) = &attempt.reply.model
                && !known.contains(name)
            {
                return Err(Error::ModelChanged(name.clone()));
            }
        }
        if own != self.settings {
            return Err(Error::SignalsChanged);
        }
        let fields = fields_in(record);
        if fields > self.most_fields.saturating_mul(2) {
            return Err(Error::TooLarge { fields, most: self.most_fields });
        }
        Ok(())
    }
}

/// The runs so far, by their settings.
#[derive(Default)]
pub(super) struct Census(HashMap<Settings, Seen>);

#[derive(Default)]
struct Seen {
    runs: usize,
    most_fields: usize,
    /// For each rung, and whether it gave opinions, how many replies bore each model's name.
    replies: HashMap<(String, bool), HashMap<String, usize>>,
}

impl Census {
    pub(super) fn add(&mut self, record: &Record) {
        let seen = self.0.entry(Settings::of(record)).or_default();
        seen.runs += 1;
        seen.most_fields = seen.most_fields.max(fields_in(record));
        for attempt in answered(record) {
            let rung = rung_of(attempt);
            let name = attempt.reply.model.clone().unwrap_or_else(|| rung.clone());
            let names = seen.replies.entry((rung, attempt.opinion.is_some())).or_default();
            *names.entry(name).or_default() += 1;
        }
    }

    pub(super) fn schemas(&self) -> usize {
        let mut schemas = HashSet::default();
        for settings in self.0.keys() {
            if let Some(schema) = settings.schema {
                schemas.insert(schema.to_string());
            }
        }
        schemas.len()
    }

    /// The setup that the runs measure, unless they are a mix.
    pub(super) fn finish(self) -> Option<Setup> {
        let mut runs = 0;
        for seen in self.0.values() {
            runs += seen.runs;
        }
        for (settings, seen) in &self.0 {
            if 10 * seen.runs >= 9 * runs {
                return Some(seen.setup(settings));
            }
        }
        None
    }
}

impl Seen {
    fn setup(&self, settings: &Settings) -> Setup {
        let mut models = BTreeSet::new();
        let mut opinion_models = BTreeSet::new();
        for ((rung, is_opinion), names) in &self.replies {
            let known = if *is_opinion { &mut opinion_models } else { &mut models };
            known.insert(rung.clone());
            let replies: usize = names.values().sum();
            for (name, count) in names {
                // A gateway may serve one rung under several names, so here a tenth will do.
                if 10 * count >= replies {
                    known.insert(name.clone());
                }
            }
        }
        Setup { settings: settings.clone(), models, opinion_models, most_fields: self.most_fields }
    }
}

fn answered(record: &Record) -> impl Iterator<Item = &Attempt> {
    record.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Failed)
}

fn rung_of(attempt: &Attempt) -> String {
    attempt.model.clone().unwrap_or_else(|| "unnamed".to_owned())
}

fn fields_in(record: &Record) -> usize {
    let mut fields = 0;
    if let Some(answer) = answer_of(record) {
        answer.for_each_leaf(&mut |_, _| fields += 1);
    }
    fields
}
