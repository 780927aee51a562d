//! The values that a caller allows at run time.

/// A value for [`Extractor::choices`](crate::Extractor::choices): a string, or a pair of a string
/// and its description.
///
/// `Form` only tells the implementations apart, and is always inferred.
pub trait Choice<Form> {
    /// The string that the model must write.
    fn value(&self) -> &str;

    /// What the model is told that it means.
    fn description(&self) -> Option<&str> {
        None
    }
}

impl<V: AsRef<str>> Choice<String> for V {
    fn value(&self) -> &str {
        self.as_ref()
    }
}

impl<V: AsRef<str>, D: AsRef<str>> Choice<(String, String)> for (V, D) {
    fn value(&self) -> &str {
        self.0.as_ref()
    }

    fn description(&self) -> Option<&str> {
        Some(self.1.as_ref())
    }
}

impl<V: AsRef<str>, D: AsRef<str>> Choice<(String, String)> for &(V, D) {
    fn value(&self) -> &str {
        self.0.as_ref()
    }

    fn description(&self) -> Option<&str> {
        Some(self.1.as_ref())
    }
}
