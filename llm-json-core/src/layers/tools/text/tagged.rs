//! Arguments as tags, whose values have no quotes: `<parameter=city>Paris</parameter>`.

use super::marks::{self, Role};
use super::scan::{self, skip_spaces};
use super::written::{Arguments, malformed};
use crate::base::outcome::Issue;
use crate::base::text::quoted;
use crate::base::tree::Kind;
use crate::schema::Ty;
use std::ops::Range;

/// The arguments from `at` to the mark that ends their call, and where that starts. `type_of` gives
/// an argument's type. With no such mark they are whole only if the model `has_finished`.
pub(super) fn read<'t>(
    text: &str,
    mut at: usize,
    has_finished: bool,
    type_of: &dyn Fn(&str) -> Option<&'t Ty>,
) -> Result<(Arguments, usize), Issue> {
    let mut comma = "";
    let mut json = Arguments::default();
    json.is_exact = true;
    json.push("{", at..at);
    loop {
        at = skip_spaces(text, at);
        let (joint, closer, is_padded, key_start) = match marks::at(text, at) {
            Some((Role::Key { joint, closer, is_padded }, end)) => (joint, closer, is_padded, end),
            Some((Role::End | Role::Over, _)) => break,
            _ if at == text.len() && has_finished => break,
            _ => return Err(malformed("an argument, or the call's closing tag", text, at)),
        };
        let (key, tag_end) =
            key(text, key_start).ok_or_else(|| malformed("an argument's name", text, key_start))?;
        let start = match joint {
            "" => tag_end,
            _ => marks::end_of(joint, text, skip_spaces(text, tag_end))
                .ok_or_else(|| malformed(&format!("`{joint}`"), text, tag_end))?,
        };
        let (end, next) = value_end(text, start, closer)
            .map_err(|at| malformed(&format!("`{closer}`"), text, at))?;
        let is_padded = is_padded || end == next || text[start..].starts_with(['\r', '\n']);
        let value = if is_padded { unpadded(text, start..end) } else { start..end };

        let name = &text[key.clone()];
        let written = &text[value.clone()];
        json.has_cdata |=
            written.trim_start().starts_with("<![CDATA[") && written.trim_end().ends_with("]]>");
        let value_json = as_json(written, &text[key.end..tag_end], type_of(name));
        json.push(&format!("{comma}{}:", quoted(name)), key);
        json.push(&value_json, value);
        at = next;
        comma = ",";
    }
    json.push("}", at..at);
    Ok((json, at))
}

/// The key at `at`, and the end of the tag that holds or follows it.
fn key(text: &str, at: usize) -> Option<(Range<usize>, usize)> {
    let start = scan::skip_one(text, skip_spaces(text, at), &['"', '\'']);
    let near = scan::after(text, start);
    let key = near[..near.find(['"', '\'', '<', '>'])?].trim_end();
    Some((start..start + key.len(), start + near.find('>')? + 1))
}

/// Where the value from `start` ends, and where its closer does. The value may itself hold tags, so
/// a closer counts only if the call goes on as calls do. Else gives where one was due.
fn value_end(text: &str, start: usize, closer: &str) -> Result<(usize, usize), usize> {
    let role = |at: usize| marks::at(text, at).map(|(role, _)| role);
    let mut at = start;
    while let Some(len) = text[at..].find('<') {
        let tag = at + len;
        at = tag + 1;
        if let Some(end) = marks::end_of(closer, text, tag) {
            let next = skip_spaces(text, end);
            if next == text.len()
                || matches!(role(next), Some(Role::Key { .. } | Role::End | Role::Over))
            {
                return Ok((tag, end));
            }
        }
        match role(tag) {
            // A value that lacks its closer would take in the next argument, or the next call.
            Some(Role::Key { .. } | Role::Name) => return Err(tag),
            Some(Role::End) => {
                at = tag;
                while let Some((Role::End, end)) = marks::at(text, at) {
                    at = skip_spaces(text, end);
                }
                if at == text.len() || matches!(role(at), Some(Role::Calls | Role::Over)) {
                    return Ok((tag, tag));
                }
            }
            _ => {}
        }
    }
    Err(text.len())
}

/// `value` less the line break at either end.
fn unpadded(text: &str, value: Range<usize>) -> Range<usize> {
    let written = &text[value.clone()];
    let inner = written.strip_prefix("\r\n").or(written.strip_prefix('\n')).unwrap_or(written);
    let start = value.end - inner.len();
    start..start + inner.strip_suffix("\r\n").or(inner.strip_suffix('\n')).unwrap_or(inner).len()
}

/// Only the tag's `attributes` or the argument's type say whether `12` is text.
fn as_json(written: &str, attributes: &str, ty: Option<&Ty>) -> String {
    let takes = |kind| ty.is_some_and(|ty| ty.takes(kind));
    let may_be_json = attributes.contains("string=\"false\"") || !takes(Kind::String);
    if attributes.contains("string=\"true\"") {
        quoted(written)
    } else if matches!(written.trim(), "null" | "None") && takes(Kind::Null) {
        "null".to_owned()
    } else if may_be_json && serde_json::from_str::<serde::de::IgnoredAny>(written).is_ok() {
        written.to_owned()
    } else {
        quoted(written)
    }
}
