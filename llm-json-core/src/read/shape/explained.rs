//! Takes the answer out of the `{"explanation": …, "value": …}` that `think_first` asks for. A model
//! may also write the bare answer, but its explanation must never pass for a part of that.

use super::Fitter;
use super::findings::At;
use crate::base::names::fold;
use crate::base::outcome::{Code, RepairKind};
use crate::base::tree::{Cursor, Kind, NodeId};
use crate::schema::{Encoding, Form, Object, ROOT, Ty};

/// The member of `reply` whose key is some spelling of `key`.
fn member<'t>(reply: Cursor<'t>, key: &str) -> Option<Cursor<'t>> {
    reply.members().find(|member| fold(member.key()) == key)
}

/// Whether the explanation and its value are one level down in `reply`, or in its text.
fn is_buried(reply: Cursor<'_>) -> bool {
    let has_both = |inner: Cursor<'_>| {
        member(inner, Encoding::EXPLANATION).is_some() && member(inner, Encoding::VALUE).is_some()
    };
    let text = reply.as_str().and_then(|text| text.trim_start().strip_prefix('{'));
    let first_key = text.and_then(|text| text.split('"').nth(1));
    first_key == Some(Encoding::EXPLANATION) || reply.only_child().is_some_and(has_both)
}

impl Fitter<'_> {
    /// Leaves the answer alone at `root`, or refuses the reply. Gives whether there is an answer.
    pub(super) fn drop_explanation(&mut self, root: NodeId) -> bool {
        let has_answer = self.find_answer(root);
        if !has_answer {
            self.reject(Code::Malformed, root, &At::root(), &|this| {
                let expected =
                    r#"only the keys "explanation" and "value", with the answer under "value""#;
                (expected.to_owned(), this.value(root).describe())
            });
        }
        has_answer
    }

    fn find_answer(&mut self, root: NodeId) -> bool {
        let reply = self.value(root);
        let count = reply.children().len();
        let value = member(reply, Encoding::VALUE);
        let Some(explanation) = member(reply, Encoding::EXPLANATION) else {
            if count == 1 && value.is_some() && self.settings.encoding.wraps_root(self.graph) {
                self.unwrap_encoded_root(root);
                return true;
            }
            // A lone "value" may be the answer's wrapper, or its one entry.
            let is_unclear = count == 1 && value.is_some() && self.keeps_any_key();
            return !is_unclear && !is_buried(reply);
        };
        match value {
            Some(value) if count == 2 => self.take_value(root, explanation.id, value.id),
            Some(_) if !self.graph.declares(ROOT, Encoding::VALUE) => false,
            _ if count == 1 => false,
            _ if self.graph.declares(ROOT, Encoding::EXPLANATION) => true,
            _ => self.take_fields(root, explanation.id),
        }
    }

    fn take_value(&mut self, root: NodeId, explanation: NodeId, value: NodeId) -> bool {
        for (node, key) in [(explanation, Encoding::EXPLANATION), (value, Encoding::VALUE)] {
            if !self.value(node).has_key(key) {
                if !self.may_repair() {
                    return false;
                }
                self.repair(RepairKind::KeySpelling, self.value(node).key_span(), &At::root());
            }
        }
        self.adopt(root, value);
        true
    }

    /// Takes the answer's fields from beside the explanation, if they can be told from it.
    fn take_fields(&mut self, root: NodeId, explanation: NodeId) -> bool {
        let mut fields = Vec::new();
        let mut has_field = false;
        for member in self.value(root).members() {
            if member.id != explanation {
                has_field |= self.graph.declares(ROOT, member.key());
                fields.push(*member.node());
            }
        }
        let is_words = self.tree[explanation].kind.is_text();
        if !has_field || !is_words || self.keeps_any_key() || !self.may_repair() {
            return false;
        }
        let at = At::root();
        let at = at.key(self.tree[explanation].key);
        self.repair(RepairKind::UnknownKey, self.whole_member(explanation), &at);
        let answer = self.tree.build(Kind::Object, &fields, self.tree[root].span);
        self.adopt(root, answer);
        true
    }

    /// Whether the answer would take a key that it does not declare for one of its own.
    fn keeps_any_key(&self) -> bool {
        let is_open =
            |ty: &Ty| matches!(ty.form, Form::Any) || ty.object().is_some_and(Object::is_map);
        self.graph.oracle.is_some() || self.graph.any_branch(ROOT, &is_open)
    }
}
