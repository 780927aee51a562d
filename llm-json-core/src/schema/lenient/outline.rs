//! As much of a schema as our own compiler understands. Whatever is left out only loosens it.

use super::annotations::{Holds, holds};
use super::steps;
use crate::base::text::{clip, quoted};
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::schema::{audit, hooks};
use jsonschema::Draft;
use llm_json_formats::{Format, Pattern};
use std::collections::HashMap;

/// How much of the assertions that are left out a description shows.
const MAX_REMARK_CHARS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// With no `allOf`, `anyOf`, `oneOf` or key patterns, which can multiply.
    NoCombinations,
}

pub(super) fn of(root: Cursor<'_>, draft: Draft, detail: Detail) -> String {
    let mut outliner = Outliner { root, draft, detail, names: HashMap::new(), pending: Vec::new() };
    let body = outliner.schema(root, false);
    let mut definitions = Vec::new();
    while let Some((name, schema, has_own_base)) = outliner.pending.pop() {
        definitions.push(format!("{}: {}", quoted(&name), outliner.schema(schema, has_own_base)));
    }
    format!(r#"{{"allOf": [{body}], "$defs": {{{}}}}}"#, definitions.join(", "))
}

struct Outliner<'t> {
    root: Cursor<'t>,
    draft: Draft,
    detail: Detail,
    /// The name of each schema that is referred to.
    names: HashMap<NodeId, String>,
    pending: Vec<(String, Cursor<'t>, bool)>,
}

impl<'t> Outliner<'t> {
    /// Below a nested `$id`, which `has_own_base` says, a pointer does not start at the root.
    fn schema(&mut self, schema: Cursor<'t>, has_own_base: bool) -> String {
        if schema.kind() != Kind::Object {
            return (schema.kind() != Kind::False).to_string();
        }
        let has_own_base = has_own_base || self.sets_base(schema);
        // Up to draft 7, a `$ref` voids the keywords beside it.
        let is_only_ref = self.draft <= Draft::Draft7 && schema.get("$ref").is_some();
        let mut kept: Vec<(&str, String)> = Vec::new();
        let mut left_out = Vec::new();
        for member in schema.members().filter(|member| !is_only_ref || member.key() == "$ref") {
            match (self.keyword(schema, member, has_own_base), holds(member.key(), self.draft)) {
                (Some((keyword, value)), _) if kept.iter().all(|earlier| earlier.0 != keyword) => {
                    kept.push((keyword, value))
                }
                (_, None | Some(Holds::Remarks)) => {}
                _ if ["definitions", "$defs", "$ref", "format"].contains(&member.key())
                    || member.kind() == Kind::True => {}
                _ => left_out.push(format!("{}: {}", quoted(member.key()), member.to_json())),
            }
        }
        let description = schema.get("description").and_then(Cursor::as_str);
        let mut words = Vec::from_iter(description.map(str::to_owned));
        if !left_out.is_empty() {
            words.push(format!("Also: {{{}}}", clip(&left_out.join(", "), MAX_REMARK_CHARS)));
        }
        if !words.is_empty() {
            kept.push(("description", quoted(&words.join(" "))));
        }
        let members: Vec<String> =
            kept.iter().map(|(keyword, value)| format!("\"{keyword}\": {value}")).collect();
        format!("{{{}}}", members.join(", "))
    }

    fn sets_base(&self, schema: Cursor<'_>) -> bool {
        let id = schema
            .get(if self.draft == Draft::Draft4 { "id" } else { "$id" })
            .and_then(Cursor::as_str);
        schema.id != self.root.id && id.is_some_and(|id| !id.starts_with('#'))
    }

    /// The keyword and value that stand for `member` in the outline, if any do.
    fn keyword(
        &mut self,
        schema: Cursor<'t>,
        member: Cursor<'t>,
        has_own_base: bool,
    ) -> Option<(&'t str, String)> {
        let keyword = member.key();
        let is_full = self.detail == Detail::Full;
        if ["title", hooks::VERBATIM, hooks::SOURCED, hooks::KEY, hooks::COMPLETE]
            .contains(&keyword)
        {
            return Some((keyword, member.to_json()));
        }
        let held = holds(keyword, self.draft)?;
        if !audit::is_well_formed(member) {
            return None;
        }
        let is_set = |flag: &str| schema.get(flag).is_some_and(|flag| flag.kind() == Kind::True);
        let has_usable_patterns = || {
            let patterns = schema.get("patternProperties");
            patterns.is_none_or(|patterns| {
                is_full && patterns.members().all(|entry| Pattern::ecma(entry.key()).is_ok())
            })
        };
        let value = match keyword {
            "$ref" if has_own_base => return None,
            "$ref" => self.reference(member.text())?,
            "format" if Format::named(member.text()).is_none() => return None,
            "pattern" if Pattern::ecma(member.text()).is_err() => return None,
            "minimum" if is_set("exclusiveMinimum") => {
                return Some(("exclusiveMinimum", member.to_json()));
            }
            "maximum" if is_set("exclusiveMaximum") => {
                return Some(("exclusiveMaximum", member.to_json()));
            }
            "patternProperties" | "additionalProperties" if !has_usable_patterns() => return None,
            "allOf" | "anyOf" | "oneOf" if !is_full => return None,
            _ if held == Holds::Data => member.to_json(),
            _ if held == Holds::Named => {
                let entry = |inner: Cursor<'t>| {
                    format!("{}: {}", quoted(inner.key()), self.schema(inner, has_own_base))
                };
                format!("{{{}}}", member.members().map(entry).collect::<Vec<_>>().join(", "))
            }
            _ if member.kind() == Kind::Array => {
                let items = member.children().map(|inner| self.schema(inner, has_own_base));
                format!("[{}]", items.collect::<Vec<_>>().join(", "))
            }
            _ => self.schema(member, has_own_base),
        };
        // Loosened branches may match twice where the real ones match once.
        Some((if keyword == "oneOf" { "anyOf" } else { keyword }, value))
    }

    fn reference(&mut self, reference: &str) -> Option<String> {
        let pointer = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))?;
        let steps =
            steps(self.root, &percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())?;
        let Some(&target) = steps.last() else { return Some(quoted("#")) };
        if !self.names.contains_key(&target.id) {
            let name = format!(
                "{}_{}",
                target.key().replace(|c: char| !c.is_ascii_alphanumeric(), ""),
                self.names.len()
            );
            self.pending.push((
                name.clone(),
                target,
                steps.iter().any(|&step| self.sets_base(step)),
            ));
            self.names.insert(target.id, name);
        }
        Some(quoted(&format!("#/$defs/{}", self.names[&target.id])))
    }
}
