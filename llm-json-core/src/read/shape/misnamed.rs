//! Whether an unknown key was meant for one of the answer's fields.

use super::Fitter;
use super::findings::At;
use super::survey::{Filling, is_blank, survey};
use super::unknown_keys::{UnknownKey, did_you_mean};
use crate::base::names::{fold, words};
use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue, Mark, RepairKind};
use crate::base::suspect::{self, Suspicion};
use crate::base::text::{self, excerpt, quoted};
use crate::base::tree::{Cursor, Kind, Node, NodeId, Slice};
use crate::schema::{Field, Form, Rest, Rule, Ty, TyId};
use llm_json_formats::Format;

impl Fitter<'_> {
    /// Queries each dropped key that may have been meant for a field of the answer at `root`.
    #[cold]
    pub(super) fn query_unknown_keys(&mut self, root: NodeId) {
        let fields = survey(self.graph, self.value(root));
        let mut aliases = Vec::new();
        for unknown in std::mem::take(&mut self.unknown_keys) {
            let meant = match &unknown.near {
                Some(near) if !is_blank(self.value(unknown.member)) => Some(near.clone()),
                _ => self.first_meant(&unknown, fields.as_deref().unwrap_or_default()),
            };
            let suspicion = self.suspicion_of(&unknown);
            let is_harmless = meant.is_none()
                && suspicion.is_none()
                && !unknown.is_attempt
                && fields.is_some()
                && self.may_compare(0);
            if is_harmless || self.is_alias(&unknown, root, &mut aliases) {
                continue;
            }
            if self.settings.mode == Mode::Salvage {
                let loss = Mark::new(RepairKind::DroppedField, self.whole_member(unknown.member));
                self.findings.repairs.marks.push((loss, unknown.path));
                continue;
            }
            let value = self.value(unknown.member);
            let hint = match (&unknown.near, meant) {
                (Some(near), _) => Some(did_you_mean(near)),
                (None, Some(name)) => Some(format!(
                    "if its value belongs in a field such as {}, move it there",
                    quoted(&name)
                )),
                (None, None) => None,
            };
            let query = match suspicion {
                Some(suspicion) => Issue::suspect(
                    suspicion,
                    format!("{}: {}", excerpt(value.key()), value.describe()),
                ),
                None => Issue::mismatch(
                    Code::Query,
                    "only the keys of the answer format",
                    excerpt(value.key()),
                ),
            };
            let query = query
                .hint(hint)
                .at(self.findings.repairs.paths.spell(unknown.path), value.key_span());
            self.findings.query(&self.settings, query);
        }
    }

    /// How `unknown` bears on the answer, other than as one of its fields.
    fn suspicion_of(&self, unknown: &UnknownKey) -> Option<Suspicion> {
        let member = self.value(unknown.member);
        if unknown.is_of_other_variant && member.kind() != Kind::Null {
            return Some(Suspicion::OtherVariant);
        }
        suspect::in_key(member, self.value(unknown.host))
    }

    /// The name of the first of `fields` that `unknown` may be for.
    fn first_meant(
        &mut self,
        unknown: &UnknownKey,
        fields: &[(&Field, Filling)],
    ) -> Option<String> {
        for &(field, filling) in fields {
            if self.may_be_for(unknown, field, filling) {
                return Some(field.name.clone());
            }
        }
        None
    }

    /// Whether `unknown` may be the vacant `field` by another name, or a new value for a given one,
    /// as `final_answer` may be for `answer`.
    fn may_be_for(&mut self, unknown: &UnknownKey, field: &Field, filling: Filling) -> bool {
        if !self.may_compare(1) {
            return false;
        }
        let value = self.value(unknown.member);
        if filling != Filling::Given {
            return !is_blank(value)
                && (fold(value.key()) == fold(&field.name)
                    || self.could_fill(unknown.member, field.ty));
        }
        let given = self.value(unknown.host).get_among_first(&field.name).map(|given| given.id);
        self.revises(unknown.member, field, given)
    }

    /// Whether `node`, or a member within it, is named after `field` and has a value for it that is
    /// not the `given` one.
    fn revises(&mut self, node: NodeId, field: &Field, given: Option<NodeId>) -> bool {
        let value = self.value(node);
        let name = fold(&field.name);
        let its_words = words(&field.name);
        let own_words = words(value.key());
        let has_name = !its_words.is_empty()
            && its_words.iter().all(|word| own_words.contains(word))
            || (name.len() > 3 || !name.is_ascii()) && fold(value.key()).contains(&name);
        let children = value.children().ids();
        // `"final_tags": []` takes them all back.
        let is_emptied = is_blank(value)
            && value.kind() != Kind::String
            && self.graph[field.ty].takes(value.kind());
        has_name
            && given.is_none_or(|given| self.value(given) != value)
            && (is_emptied || self.could_fill(node, field.ty))
            || children
                .iter()
                .any(|&child| self.may_compare(8) && self.revises(child, field, given))
    }

    /// Whether `node`, or anything in it, could be a value of `id` or one of its items or entries.
    pub(super) fn could_fill(&mut self, node: NodeId, id: TyId) -> bool {
        let graph = self.graph;
        let cost = 1 + self.value(node).text().len() / 256;
        if !self.may_compare(cost) || is_blank(self.value(node)) {
            return false;
        }
        let item = match &graph[graph.present(id)].form {
            Form::List(list) => Some(list.item),
            Form::Object(map) => match map.rest {
                Rest::Keep(entry) => Some(entry),
                _ => None,
            },
            _ => None,
        };
        let value = self.value(node);
        let types: &[TyId] = match item {
            Some(item) => &[id, item],
            None => &[id],
        };
        if !value.kind().is_container() {
            // A postcode may be written as a number, but a score such as 5 or 0.9 is no text.
            let is_score = value.kind() == Kind::Float
                || value.kind() == Kind::Integer && value.text().len() < 3;
            for &id in types {
                let ty = &graph[graph.present(id)];
                if is_score && matches!(ty.form, Form::String) {
                    continue;
                }
                if is_of_kind(self.value(node), ty)
                    || self.trial(node, id, &At::part(true, None)).faults() == 0
                {
                    return true;
                }
            }
            return false;
        }
        let children = value.children().ids();
        types.iter().any(|&id| graph[id].takes(value.kind()))
            || children.iter().any(|&child| self.could_fill(child, id))
    }

    /// Whether the Rust type reads `unknown` as one of its fields. `known` keeps each verdict.
    fn is_alias(
        &mut self,
        unknown: &UnknownKey,
        root: NodeId,
        known: &mut Vec<((usize, String), bool)>,
    ) -> bool {
        /// Each verdict costs a reading of the whole answer.
        const MAX_VERDICTS: usize = 32;
        let (Some(parse), Some(host)) = (self.graph.parse, unknown.alias_in) else {
            return false;
        };
        let member = unknown.member;
        let question = (host, self.value(member).key().to_owned());
        if let Some(&(_, verdict)) = known.iter().find(|(asked, _)| *asked == question) {
            return verdict;
        }
        if known.len() == MAX_VERDICTS {
            return false;
        }
        let node = self.tree[member];
        let mut is_read_under = |key: Slice| {
            self.tree[member] = Node { key, must_be_ignored: true, ..node };
            parse(self.value(root)).is_err_and(|error| error.node() == Some(member))
        };
        // A flattened type reads the value under any key, and may drop it afterwards.
        let verdict = is_read_under(node.key) && !is_read_under(Slice::default());
        self.tree[member] = node;
        known.push((question, verdict));
        verdict
    }
}

/// Whether the scalar `value` is a figure or a date where `ty` is one, however it is written and
/// whatever rule it would break: `"$12.50"`, `"3 May"`, or 8 stars out of 5.
fn is_of_kind(value: Cursor<'_>, ty: &Ty) -> bool {
    /// `Monday, 3 May 2027 at 14:30 CEST` is no longer.
    const MAX_BYTES: usize = 48;
    let text = value.text();
    if text.len() > MAX_BYTES {
        return false;
    }
    let mut figures = 0;
    let mut others = 0;
    for word in text::words(text) {
        if word.starts_with(char::is_numeric) {
            figures += 1;
        } else {
            others += 1;
        }
    }
    let is_dated =
        |rule: &Rule| matches!(rule, Rule::Format(Format::Date | Format::DateTime | Format::Time));
    // A bare fraction is likely the model's confidence.
    let is_score = value.kind() == Kind::Float && text.starts_with("0.");
    match ty.form {
        Form::Integer | Form::Number | Form::Decimal => figures > 0 && others <= 2 && !is_score,
        Form::String => figures > 0 && value.kind().is_text() && ty.rules.iter().any(is_dated),
        _ => false,
    }
}
