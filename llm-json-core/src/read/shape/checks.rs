//! Applying a type's rules, its custom checks and its own parsing to a fitted value.

use super::Fitter;
use super::findings::At;
use crate::base::outcome::{Code, Issue};
use crate::base::text::{clip, excerpt};
use crate::base::tree::{Cursor, DeError, Kind, NodeId};
use crate::read::rules;
use crate::schema::hooks::Parse;
use crate::schema::{Attached, Rule, Ty};

/// A message from a check or a parser may quote the whole value.
const MAX_MESSAGE_CHARS: usize = 300;

/// The issue for serde's refusal of `value`, which is at `path`, or of something within it.
pub(crate) fn refusal(error: &DeError, value: Cursor<'_>, mut path: String) -> Issue {
    let inner = error.node().filter(|&node| value.trace(node, &mut path));
    let value = Cursor { id: inner.unwrap_or(value.id), ..value };
    invalid(value, path, &error.to_string(), "a value that its type can parse")
}

/// The issue for serde's refusal of a map's key.
pub(super) fn refusal_of_key(error: &DeError, key: &str) -> Issue {
    let message = format!("the key is not valid: {}", clip(&error.to_string(), MAX_MESSAGE_CHARS));
    let expected = "a key that its type can parse".to_owned();
    Issue::refusal(Code::InvalidValue, &message, expected, excerpt(key))
}

fn invalid(value: Cursor<'_>, path: String, message: &str, expected: &str) -> Issue {
    let message = clip(message, MAX_MESSAGE_CHARS);
    Issue::refusal(Code::InvalidValue, &message, expected.to_owned(), value.describe())
        .at(path, value.span())
}

impl Fitter<'_> {
    /// Applies the rules and checks of `ty`. `sound` says that nothing inside `node` is at fault.
    #[inline(always)]
    pub(super) fn conclude(&mut self, node: NodeId, ty: &Ty, at: &At<'_>, sound: bool) {
        if !ty.rules.is_empty() && !rules::all_hold(ty, self.value(node)) && !self.respell(node, ty)
        {
            self.report_rules(node, ty, at);
        } else if !ty.checks.is_empty() && !self.in_trial && self.settings.runs_checks {
            for check in &ty.checks {
                self.run_check(node, check, at, sound);
            }
        }
    }

    /// Puts a date in the spelling that its type reads, and gives whether it did. The model wrote
    /// what it was asked for, so this is no repair.
    #[cold]
    fn respell(&mut self, node: NodeId, ty: &Ty) -> bool {
        let [Rule::OwnFormat(format)] = ty.rules[..] else { return false };
        let Some(text) = format.respelled(self.value(node).text()) else { return false };
        if !self.in_trial {
            self.tree[node].body = self.tree.own(&text);
        }
        true
    }

    #[cold]
    fn report_rules(&mut self, node: NodeId, ty: &Ty, at: &At<'_>) {
        for rule in &ty.rules {
            if rules::is_kept(rule, ty, self.value(node)) {
                continue;
            }
            self.report(rules::code(rule), self.value(node).span(), at, &|this| {
                rules::issue(rule, ty, this.value(node))
            });
        }
    }

    #[inline(never)]
    fn run_check(&mut self, node: NodeId, attached: &Attached, at: &At<'_>, sound: bool) {
        let Attached { check, foreign_keys } = attached;
        let subject =
            if foreign_keys.is_empty() { node } else { self.without_keys(node, foreign_keys) };
        match (check.run)(self.value(subject)) {
            Ok(Ok(())) => {}
            Ok(Err(message)) => self.report(Code::Check, self.value(node).span(), at, &|this| {
                let expected = format!("a value that passes {}", check.name);
                Issue::refusal(
                    Code::Check,
                    &clip(&message, MAX_MESSAGE_CHARS),
                    expected,
                    this.value(node).describe(),
                )
            }),
            Err(error) if sound => self.refused(&error, subject, at),
            // The fault inside it, which is already listed, is why it cannot be read.
            Err(_) => {}
        }
    }

    fn without_keys(&mut self, node: NodeId, keys: &[String]) -> NodeId {
        let mut own = Vec::new();
        for member in self.value(node).members() {
            if !keys.iter().any(|key| key == member.key()) {
                own.push(*member.node());
            }
        }
        self.tree.build(Kind::Object, &own, self.tree[node].span)
    }

    /// Applies the assertions of a lenient schema that its types leave out.
    #[cold]
    pub(super) fn consult_oracle(&mut self, root: NodeId) {
        let Some(oracle) = &self.graph.oracle else { return };
        for (node, message) in oracle.faults(self.value(root)) {
            self.record(Code::InvalidValue, &|this| {
                let mut path = String::new();
                this.value(root).trace(node, &mut path);
                invalid(this.value(node), path, &message, "a value that is valid under the schema")
            });
        }
    }

    /// Runs a field's own `Deserialize`, when a full list of issues is wanted.
    pub(super) fn probe(&mut self, node: NodeId, parse: Option<Parse>, at: &At<'_>) {
        if !self.in_trial
            && let Some(parse) = parse
            && let Err(error) = parse(self.value(node))
        {
            self.refused(&error, node, at);
        }
    }

    #[cold]
    fn refused(&mut self, error: &DeError, node: NodeId, at: &At<'_>) {
        self.record(Code::InvalidValue, &|this| refusal(error, this.value(node), this.path(at)));
    }
}
