//! Stores replies by the [fingerprint](crate::Request::fingerprint) of their request and the
//! [id](crate::Task::with_id) of their task, so that you pay for a question once. It stores no
//! values, so the current rules and checks always run. It works in every driver, and for turns,
//! opinions and pieces.
//!
//! - A hit counts in no budget, cost or rate limit. Two opinions from one model are stored apart,
//!   and equal requests that are under way together are each paid for.
//! - Errors, empty replies, aborted streams and replies that a budget cut short are not stored.
//!   Rejected replies are, so a failed run fails again for free, unless you set
//!   [`ask_afresh`](Extractor::ask_afresh).
//! - Any change to the prompt makes a new request, be it a rule or a new release's wording.
//! - An entry holds a version, the fingerprint, the reply and a checksum, but no prompt or key.
//!
//! ```
//! use llm_json_core::Extractor;
//!
//! let folder = std::env::temp_dir().join(format!("cache-{}", std::process::id()));
//! let extractor = Extractor::<bool>::new().model("small").cache_in(&folder);
//! extractor.run("Is 7 prime?", |_| "true")?;
//!
//! let again = extractor.run("Is 7 prime?", |_| -> &str { unreachable!() })?;
//! assert!(again.value && again.attempts[0].cached);
//! # std::fs::remove_dir_all(folder)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entry;
mod folder;

pub use folder::Folder;

use crate::base::reply::Reply;
use crate::model::conversation::{Request, Task};
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::run::{Extractor, ReplyCache};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// A place for a cache's entries, which are opaque bytes. A damaged entry is a miss. An error is a
/// `tracing` warning, the run goes on, and a reply that could not be stored is marked
/// [`uncached`](crate::run::Attempt::uncached). The methods are called on the run's own thread, in
/// the async drivers too.
///
/// ```
/// use llm_json_core::cache::Store;
/// use llm_json_core::{Extractor, run::Fingerprint};
/// use std::{collections::HashMap, io, sync::Mutex};
///
/// #[derive(Default)]
/// struct InMemory(Mutex<HashMap<Fingerprint, Vec<u8>>>);
///
/// impl Store for InMemory {
///     fn get(&self, key: Fingerprint) -> io::Result<Option<Vec<u8>>> {
///         Ok(self.0.lock().unwrap().get(&key).cloned())
///     }
///
///     fn put(&self, key: Fingerprint, entry: &[u8]) -> io::Result<()> {
///         self.0.lock().unwrap().insert(key, entry.to_vec());
///         Ok(())
///     }
/// }
///
/// let extractor = Extractor::<u8>::new().model("small").cache_with(InMemory::default());
/// extractor.run("Pick a byte.", |_| "7")?;
/// assert_eq!(extractor.run("Pick a byte.", |_| "9")?.value, 7);
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
pub trait Store: Send + Sync {
    /// The entry under `key`, if there is one.
    fn get(&self, key: Fingerprint) -> io::Result<Option<Vec<u8>>>;

    /// Stores `entry` under `key`, in place of any other.
    fn put(&self, key: Fingerprint, entry: &[u8]) -> io::Result<()>;
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn get(&self, key: Fingerprint) -> io::Result<Option<Vec<u8>>> {
        (**self).get(key)
    }

    fn put(&self, key: Fingerprint, entry: &[u8]) -> io::Result<()> {
        (**self).put(key, entry)
    }
}

struct Cache {
    store: Box<dyn Store>,
    /// The caller's closure can tell tasks apart by their ids, and send something else for each.
    heeds_ids: bool,
}

impl Cache {
    fn key(&self, request: &Request, task: &Task) -> Fingerprint {
        let Some(id) = task.id().filter(|_| self.heeds_ids && !task.is_id_its_place) else {
            return request.fingerprint();
        };
        let mut hasher = Hasher::default();
        hasher.add("request", request.fingerprint().0).add("id", id);
        hasher.finish()
    }
}

impl ReplyCache for Cache {
    fn get(&self, request: &Request, task: &Task) -> Option<Reply> {
        let key = self.key(request, task);
        match self.store.get(key) {
            Ok(stored) => entry::read(key, &stored?),
            Err(error) => {
                tracing::warn!(target: "llm_json_core", %error, "the cache could not be read");
                None
            }
        }
    }

    fn put(&self, request: &Request, task: &Task, reply: &Reply) -> bool {
        let key = self.key(request, task);
        let kept = entry::write(key, reply).and_then(|entry| self.store.put(key, &entry));
        if let Err(error) = &kept {
            tracing::warn!(target: "llm_json_core", %error, "a reply could not be cached");
        }
        kept.is_ok()
    }
}

/// # The cache
impl<T> Extractor<T> {
    /// Stores each reply in `folder`, and reuses it for the same request. See the
    /// [`cache`](crate::cache) module. The cache cannot see your closure, so every
    /// [`model`](Self::model) needs a name; otherwise each run ends in a
    /// [`Setup`](crate::run::ErrorKind::Setup) error.
    pub fn cache_in(self, folder: impl AsRef<Path>) -> Self {
        self.cache_with(Folder::new(folder))
    }

    /// As [`cache_in`](Self::cache_in), with a [`Store`] of your own.
    pub fn cache_with(mut self, store: impl Store + 'static) -> Self {
        self.config_mut().caches.push(Arc::new(Cache { store: Box::new(store), heeds_ids: true }));
        self
    }

    /// As [`cache_with`](Self::cache_with), but a task's id makes no difference, so a document that
    /// is renamed costs nothing. Your closure must send the request alone, whichever task it is of.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task, cache::Folder};
    ///
    /// let folder = std::env::temp_dir().join(format!("any-id-{}", std::process::id()));
    /// let extractor = Extractor::<u8>::new().model("small").cache_across_ids(Folder::new(&folder));
    /// extractor.run(Task::new("Pick a byte.").with_id("a"), |_| "7")?;
    /// assert_eq!(extractor.run(Task::new("Pick a byte.").with_id("b"), |_| "9")?.value, 7);
    /// # std::fs::remove_dir_all(folder)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn cache_across_ids(mut self, store: impl Store + 'static) -> Self {
        self.config_mut().caches.push(Arc::new(Cache { store: Box::new(store), heeds_ids: false }));
        self
    }
}
