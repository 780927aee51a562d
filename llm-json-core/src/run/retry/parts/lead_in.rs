//! The texts that a model writes again before a text that it is asked for.
//!
//! Where a name begins and ends depends on the words that other fields took. A small model that
//! starts at a late one gives part of it, or the words of a field that it skipped. It reads a
//! number, a date or a choice best alone.

use super::Targets;
use crate::base::path::push_key;
use crate::run::retry::given::Given;
use crate::run::retry::objections::Search;
use crate::schema::{Field, Form, Rule};

/// About as much as the words of the question, so that a retry stays cheaper than the whole.
const MAX_LEAD_IN_BYTES: usize = 128;

impl Targets {
    /// Has the model write the texts before the last one asked for, if that costs little. Only those
    /// that the task gives are among them, since one that the model composed would come out differently.
    pub(crate) fn add_lead_in(&mut self, given: &Given) {
        // Beside a plain offer of null, more keys only make a small model take that more often.
        if self.whole_with_gaps.is_some() {
            return;
        }
        let root = &self.passed.root;
        let graph = self.whole.graph();
        let Some(ty) = root.ty else { return };
        let fields = graph[ty].fields();
        let is_asked_text = |field: &Field| self.is_asked(&field.name) && self.is_free_text(field);
        let Some(last) = fields.iter().rposition(is_asked_text) else { return };

        let search = Search::new(root, given, graph);
        let mut keys = Vec::new();
        let mut bytes = 0;
        for field in &fields[..last] {
            let mut path = String::new();
            push_key(&mut path, &field.name);
            if self.is_asked(&field.name) {
                keys.push(field.name.clone());
            } else if let Some(value) = root.member(&field.name)
                && self.is_free_text(field)
                && search.is_in_task(&path)
            {
                keys.push(field.name.clone());
                bytes += value.size();
            }
            if bytes > MAX_LEAD_IN_BYTES {
                return;
            }
        }
        for key in &self.keys {
            if !keys.contains(key) {
                keys.push(key.clone());
            }
        }
        self.keys = keys;
    }

    /// Whether the field `key` had passed, and the model is to write it only to find its place.
    pub(super) fn leads_in(&self, key: &str) -> bool {
        !self.is_asked(key) && self.keys.iter().any(|own| own == key)
    }

    fn is_free_text(&self, field: &Field) -> bool {
        let graph = self.whole.graph();
        let ty = &graph[graph.present(field.ty)];
        let is_form =
            |rule: &Rule| matches!(rule, Rule::Format(_) | Rule::OwnFormat(_) | Rule::Pattern(_));
        matches!(ty.form, Form::String) && !ty.rules.iter().any(is_form)
    }
}
