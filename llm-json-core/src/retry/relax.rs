//! No laundering: a grammar that enforces `max = 100` turns a model's `999` into `99`, which passes.
//! A rule that was broken is therefore left out of the schema that a retry sends.

use crate::answer::{Kind, Node};
use crate::outcome::{Code, Issue};
use crate::rules;
use crate::schema::{Form, Rule, Schema, TyId, TypeGraph};
use std::collections::HashSet;

/// A schema less the rules that a run's answers have broken. Its types keep their numbers.
#[derive(Default)]
pub(crate) struct Relaxed(Option<Schema>);

impl Relaxed {
    /// Leaves out the rules of `schema` that `root` broke, going by `issues`.
    pub(crate) fn note(&mut self, schema: &Schema, root: &Node, issues: &[Issue]) {
        let (mut relaxed, mut seen) = (None::<TypeGraph>, HashSet::new());
        for issue in issues {
            let Some((node, id)) = root.get(issue.path()).and_then(|node| Some((node, node.ty?)))
            else {
                continue;
            };
            let known = &self.0.as_ref().unwrap_or(schema).0;
            let ty = &relaxed.as_ref().unwrap_or(known)[id];
            let kept = kept_rules(ty, node);
            let frees_choice = issue.code() == Code::NotAChoice && ty.choices().is_some();
            if (kept.len() < ty.rules.len() || frees_choice) && seen.insert((id, issue.path())) {
                let ty = &mut relaxed.get_or_insert_with(|| unenforced(known)).types[id];
                ty.rules = kept;
                if frees_choice {
                    ty.form = Form::String;
                }
            }
        }
        self.0 = relaxed.map(Schema::from).or(self.0.take());
    }

    /// The schema to send in place of `schema`.
    pub(crate) fn of<'a>(&'a self, schema: &'a Schema) -> &'a Schema {
        self.0.as_ref().unwrap_or(schema)
    }

    /// The same, with no limit on the length of the list `id`.
    pub(crate) fn with_any_length(&self, schema: &Schema, id: TyId) -> Schema {
        let mut graph = unenforced(&self.of(schema).0);
        graph.types[id].rules.retain(|rule| !matches!(rule, Rule::MinLen(_) | Rule::MaxLen(_)));
        graph.into()
    }
}

/// A lenient schema is sent as it was given, with every rule, unless only its outline is left.
fn unenforced(graph: &TypeGraph) -> TypeGraph {
    TypeGraph { oracle: None, ..graph.clone() }
}

fn kept_rules(ty: &crate::schema::Ty, node: &Node) -> Vec<Rule> {
    // Rules see a decimal as a number.
    let kind = if node.kind == Kind::Decimal { Kind::Number } else { node.kind };
    let laid_out = Node { kind, ..node.clone() }.laid_out();
    let broken = rules::broken(ty, laid_out.value());
    ty.rules
        .iter()
        .filter(|rule| !broken.iter().any(|one| std::ptr::eq(*one, *rule)))
        .cloned()
        .collect()
}
