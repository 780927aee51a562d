//! The regex engines behind a pattern.

use crate::ecma;
use crate::portable::portable;
use regex::{Regex, RegexBuilder};
use std::sync::Arc;

/// `\p{L}{1,300}` compiles to more than the engine's default allows.
const MAX_COMPILED_BYTES: usize = 64 << 20;
/// Look-around can take quadratic time, so a longer text does not match such a pattern.
const MAX_BACKTRACKED_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub(crate) enum Engine {
    Linear(Regex),
    /// For look-around and back-references. It gives up after a bounded number of steps.
    Backtracking(Arc<fancy_regex::Regex>),
}

impl Engine {
    pub(crate) fn ecma(source: &str) -> Result<Self, String> {
        let engine = ecma_engine(source, false).or_else(|_| rust_engine(source));
        engine.or_else(|cause| ecma_engine(source, true).or(Err(cause)))
    }

    pub(crate) fn rust(source: &str) -> Result<Self, String> {
        rust_engine(source).or_else(|cause| ecma_engine(source, false).or(Err(cause)))
    }

    #[inline]
    pub(crate) fn is_match(&self, text: &str) -> bool {
        match self {
            Self::Linear(regex) => regex.is_match(text),
            Self::Backtracking(regex) => {
                text.len() <= MAX_BACKTRACKED_BYTES && regex.is_match(text).unwrap_or(false)
            }
        }
    }

    pub(crate) fn portable(&self) -> Option<String> {
        let Self::Linear(regex) = self else { return None };
        portable(regex.as_str())
    }
}

fn linear(pattern: &str) -> Result<Engine, String> {
    let regex = RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build();
    regex.map(Engine::Linear).map_err(|error| {
        let message = error.to_string();
        message.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

fn rust_engine(source: &str) -> Result<Engine, String> {
    let classes =
        [(r"\d", "[0-9]"), (r"\D", "[^0-9]"), (r"\w", "[0-9A-Za-z_]"), (r"\W", "[^0-9A-Za-z_]")];
    let narrow = |piece: &str| {
        classes.iter().fold(piece.to_owned(), |piece, (from, to)| piece.replace(from, to))
    };
    linear(&source.split(r"\\").map(narrow).collect::<Vec<_>>().join(r"\\"))
}

fn ecma_engine(source: &str, is_tolerant: bool) -> Result<Engine, String> {
    let (pattern, backtracks) =
        ecma::translate(source, is_tolerant).ok_or("it is not valid ECMA-262")?;
    if !backtracks {
        return linear(&pattern);
    }
    let regex =
        fancy_regex::RegexBuilder::new(&pattern).delegate_size_limit(MAX_COMPILED_BYTES).build();
    Ok(Engine::Backtracking(Arc::new(regex.map_err(|error| error.to_string())?)))
}

#[cfg(test)]
mod tests {
    use crate::Pattern;

    #[test]
    fn patterns_mean_what_ecma_262_says() {
        let table: [(&str, &[&str], &[&str]); 16] = [
            (r"^.+$", &["a b"], &["\r", "a\n", "\u{2028}"]),
            (r"\bfoo\b", &["éfoo", "a foo"], &["afoo"]),
            (r"^[+--]$", &[",", "-"], &["."]),
            (r"^[^]$", &["\n"], &["ab"]),
            (r"^[]?$", &[""], &["a"]),
            (r"^[a-z[]$", &["[", "a"], &["]"]),
            (r"^\0\cJ\x41\u00e9\ud83d\ude42$", &["\0\nAé🙂"], &[""]),
            (r"^\p{L}{1,300}$", &["été"], &["1"]),
            (r"^[\w.-]+$", &["a.b-c_1"], &["é"]),
            (r"^\s$", &["\u{feff}"], &["\u{85}"]),
            (r"^(?=.*\d)(?!.*\bx\b).{3}$", &["a1b"], &["abc", "1 x"]),
            (r"^(?<q>['*])a\k<q>\1$", &["*a**"], &["*a'*"]),
            (r"^\<a{,2}]\e$", &["<a{,2}]e"], &["a"]),
            (r"^[a&&b~~]$", &["&", "~"], &["c"]),
            (r"(?i)^abc\z", &["ABC"], &["abcd"]),
            (r"^[[:alpha:]]$", &["a"], &["1"]),
        ];
        for (source, good, bad) in table {
            let pattern = Pattern::ecma(source).unwrap_or_else(|cause| panic!("{source}: {cause}"));
            for text in good {
                assert!(pattern.is_match(text), "{source} on {text:?}");
            }
            for text in bad {
                assert!(!pattern.is_match(text), "{source} on {text:?}");
            }
        }
        assert!(Pattern::ecma("(a").is_err() && Pattern::ecma("[z-a]").is_err());
    }

    #[test]
    fn backtracking_is_bounded() {
        assert!(!Pattern::ecma(r"^(?=a)(a*)*\1b$").unwrap().is_match(&"a".repeat(5000)));
    }
}
