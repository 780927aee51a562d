//! The schema that is sent for enforcement.
//!
//! A grammar that enforces `max = 100` turns a true 250 into 25, and one that allows no null makes a
//! model invent. So a grammar gets only types, keys and choices, and all else is checked on reading.

use super::graph::{Form, ROOT, Rule, Ty, TypeGraph, Types};
use super::{Encoding, Schema};

impl Schema {
    /// This schema with its other rules in words. If it `offers_null`, each required string and number
    /// may be null.
    pub(crate) fn for_sending(&self, offers_null: bool) -> &Self {
        self.0.memo.sent[usize::from(offers_null)].get_or_init(|| {
            // A lenient schema is left with its outline.
            let mut graph = TypeGraph { oracle: None, ..TypeGraph::clone(&self.0) };
            for ty in &mut graph.types {
                put_rules_in_words(ty);
            }
            if offers_null { with_null_offered(graph).into() } else { graph.into() }
        })
    }

    /// The schema of an explanation that is followed by a value of this schema.
    pub(crate) fn explained(&self) -> &Self {
        self.0.memo.explained.get_or_init(|| {
            let mut graph = TypeGraph::clone(&self.0);
            let mut text = Ty { form: Form::String, takes: Types::STRING, ..Ty::default() };
            // Anthropic may refuse a request for "step-by-step reasoning", so this asks for less.
            text.notes.description = Some("A sentence or two on how you reach the value".into());
            let text = graph.add(text);
            let explanation = (Encoding::EXPLANATION.to_owned(), text);
            let root = graph.add_record(vec![explanation, (Encoding::VALUE.to_owned(), ROOT)]);
            graph.rooted_at(root).into()
        })
    }

    /// This schema with no null where one was only offered, if it has any such field.
    pub(crate) fn without_offers_of_null(&self) -> Option<Self> {
        let mut graph = TypeGraph::clone(&self.0);
        let mut has_offer = false;
        for ty in &mut graph.types {
            let Form::Object(object) = &mut ty.form else { continue };
            for field in object.fields.iter_mut().filter(|field| field.is_offered_null) {
                field.ty = self.0.present(field.ty);
                field.is_offered_null = false;
                has_offer = true;
            }
        }
        if has_offer { Some(graph.into()) } else { None }
    }
}

impl Rule {
    /// Some rules of `ty` in words. Two bounds make one range.
    pub(super) fn phrases(rules: &[&Self], ty: &Ty) -> Vec<String> {
        match rules {
            [Self::Min(min), Self::Max(max)] if !min.exclusive && !max.exclusive => {
                vec![format!("{} to {}", min.text, max.text)]
            }
            _ => rules.iter().map(|rule| rule.phrase(ty)).collect(),
        }
    }

    /// Whether a grammar can hold a value of `ty` to it without bending the value.
    pub(crate) fn is_of_form(&self, ty: &Ty) -> bool {
        matches!(self, Self::OneOf(_)) || self.is_length() && ty.tuple().is_some()
    }
}

fn put_rules_in_words(ty: &mut Ty) {
    let mut kept = Vec::new();
    let mut stated = Vec::new();
    for rule in &ty.rules {
        if rule.is_of_form(ty) {
            kept.push(rule.clone());
        } else if !rule.is_remote() {
            stated.push(rule);
        }
    }
    let phrases = Rule::phrases(&stated, ty);
    ty.rules_in_words.extend(phrases);
    ty.rules = kept;
    // Its branches may have differed only in their rules.
    if let Form::Union(union) = &mut ty.form {
        union.exclusive = false;
    }
}

fn with_null_offered(mut graph: TypeGraph) -> TypeGraph {
    for id in 0..graph.types.len() {
        let Some(mut object) = graph[id].object().cloned() else { continue };
        for field in &mut object.fields {
            if field.required && is_string_or_number(&graph[field.ty]) {
                field.ty = graph.add_optional(field.ty);
                field.is_offered_null = true;
                field.parse = None;
            }
        }
        graph.types[id].form = Form::Object(Box::new(object));
    }
    if is_string_or_number(&graph[ROOT]) {
        let root = graph.add_optional(ROOT);
        return graph.rooted_at(root);
    }
    graph
}

fn is_string_or_number(ty: &Ty) -> bool {
    matches!(ty.form, Form::String | Form::Integer | Form::Number | Form::Decimal)
        && !ty.is_choice()
}
