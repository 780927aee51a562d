//! Regular expressions, as JSON Schema writes them and as Rust does.

use crate::engine::Engine;

/// A compiled pattern. `\d` and `\w` are ASCII in it, whichever way it was written.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    matcher: Matcher,
}

/// schemars describes a map's integer keys by two patterns. They are matched by hand, so that such
/// maps work without the `pattern` feature.
#[derive(Clone, Debug)]
enum Matcher {
    Unsigned,
    Signed,
    Regex(Engine),
}

impl Pattern {
    /// A pattern of a JSON Schema, which means what ECMA-262 says. One that only Rust's syntax
    /// allows, such as `(?i)a`, means what that says.
    ///
    /// # Errors
    ///
    /// Why it is valid in neither, or that it needs the `pattern` feature.
    pub fn ecma(source: &str) -> Result<Self, String> {
        Self::new(source, Engine::ecma)
    }

    /// A pattern in Rust code. One that only ECMA-262 allows, such as `(?!a)`, means what that says.
    ///
    /// # Errors
    ///
    /// Why it is valid in neither, or that it needs the `pattern` feature.
    pub fn rust(source: &str) -> Result<Self, String> {
        Self::new(source, Engine::rust)
    }

    fn new(source: &str, compile: fn(&str) -> Result<Engine, String>) -> Result<Self, String> {
        let matcher = match source {
            r"^\d+$" => Matcher::Unsigned,
            r"^-?\d+$" => Matcher::Signed,
            _ => Matcher::Regex(compile(source)?),
        };
        Ok(Self { source: source.to_owned(), matcher })
    }

    /// The pattern as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether it matches anywhere in `text`.
    #[inline]
    pub fn is_match(&self, text: &str) -> bool {
        match &self.matcher {
            Matcher::Unsigned => is_digits(text),
            Matcher::Signed => is_digits(text.strip_prefix('-').unwrap_or(text)),
            Matcher::Regex(engine) => engine.is_match(text),
        }
    }

    /// The same pattern in the syntax that all engines share, if it can be written so.
    pub fn portable(&self) -> Option<String> {
        match &self.matcher {
            Matcher::Unsigned => Some("^[0-9]+$".to_owned()),
            Matcher::Signed => Some("^(-)?[0-9]+$".to_owned()),
            Matcher::Regex(engine) => engine.portable(),
        }
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    #[cfg(feature = "pattern")]
    fn integer_patterns_agree_with_the_engines() {
        use super::Engine;

        for source in [r"^\d+$", r"^-?\d+$"] {
            let by_hand = Pattern::rust(source).unwrap();
            for engine in [Engine::rust(source).unwrap(), Engine::ecma(source).unwrap()] {
                assert_eq!(by_hand.portable(), engine.portable());
                for text in
                    ["", "-", "0", "007", "-12", "--1", "+1", "1-", "1\n", "\n1", "1.0", "١"]
                {
                    assert_eq!(
                        by_hand.is_match(text),
                        engine.is_match(text),
                        "{source} on {text:?}"
                    );
                }
            }
        }
    }

    #[test]
    #[cfg(not(feature = "pattern"))]
    fn only_integer_patterns_work_without_the_feature() {
        assert!(Pattern::ecma(r"^-?\d+$").unwrap().is_match("-12"));
        assert!(Pattern::ecma("a").unwrap_err().contains("`pattern` feature"));
    }
}
