//! E-mail addresses, URLs and hosts. Each is one token, with its punctuation.

use super::words::is_unspaced;
use crate::base::text::leading;
use std::ops::Range;

/// A bare name that ends in one of these is a host. With another end it may be `node.js`.
const DOMAINS: &[&str] = &["com", "org", "net", "edu", "gov", "info", "io", "eu", "uk", "de", "fr"];

pub(super) struct Address {
    /// Without a scheme or `www.`, which a value may leave out.
    pub(super) range: Range<usize>,
    /// Whether it can be nothing else.
    pub(super) is_certain: bool,
}

/// Those of `text`, in order.
pub(super) fn addresses(text: &str) -> Vec<Address> {
    let is_of_name = |c: char| c.is_alphanumeric() && !is_unspaced(c) || ".-_+%@".contains(c);
    let mut found = Vec::new();
    let mut from = 0;
    for at in memchr::memchr2_iter(b'.', b'/', text.as_bytes()) {
        let (before, after) = text.split_at(at + 1);
        let is_start = before.ends_with("://")
            || before.ends_with('.') && after.starts_with(char::is_alphabetic);
        if at < from || !is_start {
            continue;
        }
        let start = from + before[from..].trim_end_matches(|c| is_of_name(c) || c == '\'').len();
        from = text.len() - after.trim_start_matches(is_of_name).len();
        if let Some(address) = address(text, start..from) {
            from = from.max(address.range.end);
            found.push(address);
        }
    }
    found
}

/// The address whose host, or whose mailbox and host, stand at `name`.
fn address(text: &str, name: Range<usize>) -> Option<Address> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let mut start = name.end - text[name.clone()].trim_start_matches(is_mark).len();
    let mut end = start + text[start..name.end].trim_end_matches(is_mark).len();
    let name = &text[start..end];
    let domain = name.rsplit_once('.').map_or("", |(_, domain)| domain);
    let is_host = domain.len() >= 2 && domain.chars().all(char::is_alphabetic);
    let has_scheme = text[..start].ends_with("://");
    let has_www = name.len() > 4 && name.as_bytes()[..4].eq_ignore_ascii_case(b"www.");
    let is_mail = name.contains('@') && !has_scheme;
    if name.is_empty() || !is_host && !has_scheme {
        return None;
    }
    // `Amazon.com` is a company as well.
    let is_bare_host = DOMAINS.contains(&domain) && !name.contains(char::is_uppercase);
    let is_certain = has_scheme || has_www || is_mail || is_bare_host;
    let has_port = has_scheme && text[end..].starts_with(':');
    if is_certain && !is_mail && (has_port || text[end..].starts_with(['/', '?', '#'])) {
        let ends_path =
            |c: char| c.is_whitespace() || "\"<>|)]".contains(c) || !c.is_ascii() && is_mark(c);
        let path = leading(&text[end..], usize::MAX, |c| !ends_path(c));
        end += path.trim_end_matches(is_mark).len();
    }
    if has_www && !is_mail {
        start += 4;
    }
    Some(Address { range: start..end, is_certain })
}

/// Those of `all` that have a byte in `range`.
pub(super) fn touching<'a>(all: &'a [Address], range: &Range<usize>) -> &'a [Address] {
    let later = &all[all.partition_point(|one| one.range.end <= range.start)..];
    &later[..later.partition_point(|one| one.range.start < range.end)]
}

/// What the addresses in a value ask of its places.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Addressed {
    /// The certain ones, in small letters.
    pub(super) names: Vec<String>,
    has_any: bool,
    /// The value, if it is one token that may be an address.
    whole: Option<String>,
}

impl Addressed {
    pub(super) fn of(value: &str) -> Self {
        let all = addresses(value);
        let mut addressed = Self { has_any: !all.is_empty(), ..Self::default() };
        for address in &all {
            let name = &value[address.range.clone()];
            if address.is_certain {
                addressed.names.push(name.to_lowercase());
            }
            if all.len() == 1 && !value.contains(char::is_whitespace) {
                addressed.whole = Some(name.to_lowercase());
            }
        }
        addressed
    }

    /// Whether the value, whose words stand at `place` of `text`, cuts and changes no address there.
    pub(super) fn fits(&self, text: &str, all: &[Address], place: &Range<usize>) -> bool {
        let is_kept = |one: &Address| {
            if one.is_certain {
                return self.has_any
                    && place.start <= one.range.start
                    && one.range.end <= place.end;
            }
            self.whole.as_ref().is_none_or(|whole| {
                text[one.range.clone()].chars().flat_map(char::to_lowercase).eq(whole.chars())
            })
        };
        if !touching(all, place).iter().all(is_kept) {
            return false;
        }
        if self.names.is_empty() {
            return true;
        }
        // A line may break within an address.
        let written = text[place.clone()].replace(char::is_whitespace, "").to_lowercase();
        let after = |rest: &'_ str, name: &str| rest.find(name).map(|at| at + name.len());
        self.names.iter().try_fold(0, |at, name| Some(at + after(&written[at..], name)?)).is_some()
    }
}
