//! The caller's choices about what is said, and about what is made of a bad reply.

#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::prompt::{Briefing, Example, FirstPrompt, RepairPrompt, Wording};
use crate::schema::Schema;
use std::sync::{Arc, OnceLock};

type FirstWording = Arc<dyn Fn(&FirstPrompt<'_>) -> String + Send + Sync>;
type RepairWording = Arc<dyn Fn(&RepairPrompt<'_>) -> String + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct PromptConfig {
    pub(crate) system: Option<String>,
    pub(crate) wording: Wording,
    pub(crate) examples: Vec<Example>,
    /// Each path that was held to values at run time, with those.
    pub(crate) choices: Vec<(String, Vec<String>)>,
    pub(crate) include_task: Option<bool>,
    pub(crate) replay: bool,
    pub(crate) targeted: Option<bool>,
    pub(crate) salvages_last: bool,
    pub(crate) reads_streams_out: bool,
    pub(crate) first_wording: Option<FirstWording>,
    pub(crate) repair_wording: Option<RepairWording>,
    /// Worked out by the first run. Any change to the settings clears it.
    pub(crate) briefing: OnceLock<Briefing>,
}

impl PromptConfig {
    pub(super) fn briefing(&self, schema: &Schema) -> &Briefing {
        self.briefing.get_or_init(|| Briefing::new(schema, self.wording, &self.examples))
    }

    /// Adds what the caller has the model told, and none of this crate's own words.
    #[cfg(feature = "store")]
    pub(crate) fn identify(&self, hasher: &mut Hasher) {
        hasher.add_some("system", self.system.as_ref());
        for example in &self.examples {
            hasher.add("example", example.input()).add("answer", &example.answer);
        }
        for (path, values) in &self.choices {
            for value in values {
                hasher.add(path, value);
            }
        }
        if let Some(wording) = &self.first_wording {
            let briefing = &Briefing::default();
            hasher.add(
                "wording",
                wording(&FirstPrompt { task: "", briefing, is_under_system: true }),
            );
        }
    }
}
