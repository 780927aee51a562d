//! The caller's checks on a value that has passed its type's rules.

use crate::base::outcome::Issue;
use crate::model::conversation::Task;
use std::error::Error;
use std::pin::Pin;
use std::sync::Arc;

/// What a check found, or why it could not look.
pub(super) type Finding = Result<Vec<Issue>, Box<dyn Error + Send + Sync>>;

pub(super) type Pending<'a> = Pin<Box<dyn Future<Output = Finding> + Send + 'a>>;
type Check<T> = Arc<dyn Fn(&T, &Task) -> Finding + Send + Sync>;
type AsyncCheck<T> = Arc<dyn for<'a> Fn(&'a T, &'a Task) -> Pending<'a> + Send + Sync>;

pub(super) struct Checks<T> {
    pub(super) blocking: Vec<Check<T>>,
    pub(super) awaited: Vec<AsyncCheck<T>>,
}

impl<T> Default for Checks<T> {
    fn default() -> Self {
        Self { blocking: Vec::new(), awaited: Vec::new() }
    }
}

impl<T> Clone for Checks<T> {
    fn clone(&self) -> Self {
        Self { blocking: self.blocking.clone(), awaited: self.awaited.clone() }
    }
}
