//! The extractor's settings for naming, watching and testing its runs.

use crate::model::conversation::Task;
use crate::model::fingerprint::Fingerprint;
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::run::Extractor;
use crate::run::pace::{Clock, ManualClock};
use std::sync::Arc;

/// # Measuring and testing
impl<T> Extractor<T> {
    /// Names `task` as this extractor would put it: its words, history, attachments and sources, the
    /// system prompt, the examples, the type's fields, choices and descriptions, and the models that are asked
    /// first and for opinions. A [job](crate::batch::Job) resumes a task only if this is the same.
    ///
    /// Rules and checks are not in it, since they run again, nor are limits or this crate's own words.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let (extractor, task) = (Extractor::<bool>::new(), Task::new("Is 7 prime?"));
    /// assert_eq!(extractor.fingerprint(&task), extractor.clone().max_retries(5).fingerprint(&task));
    /// assert_ne!(extractor.fingerprint(&task), extractor.clone().system("Be brief.").fingerprint(&task));
    /// ```
    #[cfg(feature = "store")]
    pub fn fingerprint(&self, task: &Task) -> Fingerprint {
        let mut hasher = self.identify(task);
        if self.workflow.cuts(task) {
            hasher.add_keys(&self.schema().0);
        }
        hasher.finish()
    }

    /// The same without the type's keys, which change no request. Batches have it, and logs before version 4.
    #[cfg(feature = "jobs")]
    pub(crate) fn fingerprint_less_keys(&self, task: &Task) -> Fingerprint {
        self.identify(task).finish()
    }

    #[cfg(feature = "store")]
    fn identify(&self, task: &Task) -> Hasher {
        let mut hasher = Hasher::default();
        task.identify(&mut hasher);
        self.prompts.identify(hasher.add_shape(&self.schema().0));
        hasher.add_some("tables", self.schema().0.has_table.then_some(true));
        self.config.identify(&mut hasher);
        self.workflow.identify(task, &mut hasher);
        hasher
    }

    /// Sets the name of its runs in reports, logs and spans: the type's name by default.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.config_mut().label = label.into();
        self
    }

    /// Adds a function that is shown each run as it ends, or is dropped after a call. That is
    /// before any [`verify`](crate::Extraction::verify), which only reports and logs hear of.
    pub fn on_finish(self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observed_by(observer)
    }

    /// Sets whether `tracing` spans hold prompts, replies and error messages. By default they
    /// hold only names and counts.
    #[cfg(feature = "tracing")]
    pub fn trace_text(mut self, on: bool) -> Self {
        self.config_mut().trace_text = on;
        self
    }

    /// Takes the time from `clock` and waits on it, so that a test takes no real time.
    pub fn clock(mut self, clock: &ManualClock) -> Self {
        let config = self.config_mut();
        // What the throttle remembers is in the times of the other clock.
        config.throttle = Arc::new(config.throttle.afresh());
        config.clock = Clock::Manual(clock.clone());
        self
    }
}
