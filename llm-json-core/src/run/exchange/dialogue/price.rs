//! Which way of asking for some fields costs least, by an estimate in tokens of plain input.

use super::Dialogue;
use crate::base::reply::{Constraint, Dialect, Reply};
use crate::model::prompt::passage_section;
use crate::run::exchange::asked::Scope;
use crate::run::retry::Targets;

/// The usual prices of a token of output, and of one that is read from a cache.
const OUTPUT: f64 = 5.0;
const CACHED: f64 = 0.1;
/// Most providers cache no shorter prefix.
const LEAST_CACHED: u64 = 1024;
/// A passage may lack something, so it must save this many bytes of the sources at least.
const LEAST_SAVED: usize = 1024;

/// What a reply to the whole question has shown of its provider.
#[derive(Clone, Copy, Default)]
pub(super) struct Tariff {
    /// Whether the schema is sent natively. It then leads the cached prefix, so another forfeits the cache.
    pub(super) is_native: bool,
    /// How many tokens of the request are known to be in the cache.
    cached: u64,
    /// Whether only what was marked is cached.
    needs_marks: bool,
}

impl Tariff {
    pub(super) fn shown_by(reply: &Reply) -> Self {
        let usage = reply.usage.unwrap_or_default();
        let dialect = match reply.constraint {
            Some(Constraint::Schema(dialect) | Constraint::Tool(dialect)) => Some(dialect),
            _ => None,
        };
        Self {
            is_native: dialect.is_some(),
            cached: usage.cached_tokens.saturating_add(usage.cache_write_tokens),
            needs_marks: dialect == Some(Dialect::Anthropic) || usage.cache_write_tokens > 0,
        }
    }

    /// What a cache takes off the price of `repeated` tokens. One that needs no marks promises nothing,
    /// so a hit that it has not shown counts at even odds.
    fn discount(self, repeated: u64) -> f64 {
        let known = repeated.min(self.cached);
        let hoped = if self.needs_marks || repeated < LEAST_CACHED { 0 } else { repeated - known };
        (1.0 - CACHED) * (known as f64 + hoped as f64 / 2.0)
    }

    /// The price of `input` tokens under a new schema, of which the first `repeated` were sent before.
    fn of_parts(self, input: u64, repeated: u64) -> f64 {
        input as f64 - if self.is_native { 0.0 } else { self.discount(repeated) }
    }
}

impl Dialogue {
    /// The question and the fields themselves cost the same in each scope, and are not counted.
    pub(super) fn cheapest_scope(&self, fields: &Targets) -> Scope {
        let Self { prompter, tariff, .. } = self;
        if prompter.has_own_words() || self.asks_only_parts {
            return Scope::Fields;
        }
        let schema = &self.reader.options.schema;
        let tokens = |sources| prompter.request(schema, sources, "").estimated_tokens();
        let all = tokens(Some(&prompter.sources));
        let price = tariff.of_parts(all, all);

        let sources = &prompter.task.sources;
        if tariff.is_native && fields.can_be_asked_in_whole(!sources.is_empty()) {
            let output = OUTPUT * fields.tokens_of_whole() as f64;
            if all as f64 - tariff.discount(all) + output < price {
                return Scope::WholeAnswer;
            }
        }
        #[cfg(feature = "sources")]
        if self.shows_sources
            && prompter.sources.len() > LEAST_SAVED
            && let Some(stretches) = fields.passage(sources)
        {
            let passage = passage_section(&stretches);
            let is_short = passage.len() + LEAST_SAVED <= prompter.sources.len();
            if is_short && tariff.of_parts(tokens(Some(&passage)), tokens(None)) < price {
                return Scope::Passage(passage);
            }
        }
        Scope::Fields
    }
}
