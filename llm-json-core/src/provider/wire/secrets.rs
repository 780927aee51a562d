//! What no message may show. A server may echo any of it.

use crate::base::text::{clip, one_line};
use percent_encoding::percent_decode_str;
use url::Url;

/// Hiding a value such as `1` would garble the message.
const SHORTEST_GUESS: usize = 8;

/// The longest first, so that no end of one is left when another is its start.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn in_url(url: &str) -> Self {
        let mut secrets = Self::default();
        let Ok(url) = Url::parse(url) else { return secrets };
        for part in [url.query(), url.password(), Some(url.username())].into_iter().flatten() {
            secrets.add_parts(part);
            secrets.add_parts(&percent_decode_str(part).decode_utf8_lossy());
        }
        secrets
    }

    pub(crate) fn add(&mut self, secret: &str) {
        if !secret.is_empty() {
            self.0.push(secret.to_owned());
            self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        }
    }

    /// Adds what may be secret in a text such as `Bearer abc` or `Credential=abc/2026, Signature=def`.
    pub(crate) fn add_parts(&mut self, text: &str) {
        let words = text.split_whitespace().chain(text.split([' ', '&', '=', ',', ';']));
        for part in words.chain(text.split([' ', '=', '/']).take(3)) {
            if part.len() >= SHORTEST_GUESS {
                self.add(part);
            }
        }
    }

    pub(crate) fn hide(&self, message: &str) -> String {
        // A body that is shown as it came may have JSON's `\/`.
        let hide = |text: String, secret: &String| text.replace(secret, "[hidden]");
        one_line(&clip(&self.0.iter().fold(message.replace("\\/", "/"), hide), 500))
    }
}
