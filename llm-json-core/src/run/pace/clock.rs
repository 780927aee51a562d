//! Time and chance, which tests can take over.

use futures_timer::Delay;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant, SystemTime};

/// Longer waits overflow an `Instant`.
const FOREVER: Duration = Duration::from_secs(1 << 30);

/// A clock that moves only when told to, or when an extractor waits on it. Clones share their time.
///
/// ```
/// use llm_json_core::model::ModelError;
/// use llm_json_core::testing::{ManualClock, ScriptedModel};
/// use llm_json_core::Extractor;
/// use std::time::Duration;
///
/// let busy = ModelError::transient("busy").with_retry_after(Duration::from_secs(30));
/// let model = ScriptedModel::default().then_fail(busy).then("true");
/// let clock = ManualClock::default();
/// Extractor::<bool>::new().clock(&clock).run("Is 7 prime?", |request| model.reply(request))?;
/// assert_eq!(clock.waits(), [Duration::from_secs(30)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<Mutex<Timeline>>);

#[derive(Debug, Default)]
struct Timeline {
    now: Duration,
    waits: Vec<Duration>,
}

impl ManualClock {
    fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves the time on.
    pub fn advance(&self, by: Duration) {
        let mut timeline = self.timeline();
        timeline.now = timeline.now.saturating_add(by);
    }

    /// Each wait that an extractor has made, in order.
    pub fn waits(&self) -> Vec<Duration> {
        self.timeline().waits.clone()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Clock {
    #[default]
    System,
    Manual(ManualClock),
}

impl Clock {
    /// Whether there is none, as in WebAssembly with no operating system. Time then stands still.
    pub(crate) fn is_absent(&self) -> bool {
        cfg!(all(target_family = "wasm", target_os = "unknown")) && matches!(self, Self::System)
    }

    /// The time since some fixed moment.
    pub(crate) fn now(&self) -> Duration {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            _ if self.is_absent() => Duration::ZERO,
            Self::System => EPOCH.elapsed(),
            Self::Manual(clock) => clock.timeline().now,
        }
    }

    /// The date and time. A manual clock starts in 1970.
    pub(crate) fn timestamp(&self) -> SystemTime {
        match self {
            _ if self.is_absent() => SystemTime::UNIX_EPOCH,
            Self::System => SystemTime::now(),
            Self::Manual(_) => SystemTime::UNIX_EPOCH + self.now().min(FOREVER),
        }
    }

    pub(crate) fn rng(&self) -> fastrand::Rng {
        match self {
            Self::System => fastrand::Rng::new(),
            Self::Manual(_) => fastrand::Rng::with_seed(1),
        }
    }

    pub(crate) fn sleep(&self, duration: Duration) {
        match self {
            _ if self.is_absent() => {}
            Self::System => std::thread::sleep(duration),
            Self::Manual(clock) => {
                clock.timeline().waits.push(duration);
                clock.advance(duration);
            }
        }
    }

    pub(crate) async fn sleep_async(&self, duration: Duration) {
        match self {
            _ if self.is_absent() => {}
            Self::System => self.alarm(Some(duration)).await,
            Self::Manual(_) => self.sleep(duration),
        }
    }

    /// Sleeps for `pause`, or with none for ever.
    pub(crate) async fn sleep_if(&self, pause: Option<Duration>) {
        match pause {
            Some(pause) => self.sleep_async(pause).await,
            None => std::future::pending().await,
        }
    }

    /// Completes once `after` has really passed, and otherwise never.
    pub(crate) async fn alarm(&self, after: Option<Duration>) {
        match (self, after) {
            (Self::System, Some(after)) if !self.is_absent() => {
                Delay::new(after.min(FOREVER)).await
            }
            _ => std::future::pending().await,
        }
    }
}

/// What `work` gives, unless `alarm` completes first.
pub(crate) async fn unless<F: Future>(
    alarm: impl Future<Output = ()>,
    work: F,
) -> Option<F::Output> {
    let mut alarm = pin!(alarm);
    let mut work = pin!(work);
    let first = poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => alarm.as_mut().poll(context).map(|()| None),
    });
    first.await
}
