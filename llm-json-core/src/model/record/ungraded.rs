//! The fields that are left out of grading.

use super::run::Record;
use crate::base::order::Order;
use crate::base::path::{Segment, split_first};
use crate::model::conversation::{Expected, Task};
use crate::read::answer::Node;
use crate::schema::{Form, ROOT, TyId, TypeGraph};
use std::borrow::Cow;

impl Task {
    /// Leaves a field out when the answer is compared with the [expected value](Self::with_expected),
    /// as a summary must be, since no two are alike. Reports and calibrations then ignore it.
    ///
    /// The path is in JSON names, with `[]` for each item of a list or map, as in `lines[].note`. If
    /// it names no field, the run ends at once with [`ErrorKind::Setup`](crate::run::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::{Extractor, LlmOutput, Task, report::Report};
    ///
    /// #[derive(serde::Deserialize, LlmOutput)]
    /// struct Ticket {
    ///     priority: u8,
    ///     summary: String,
    /// }
    ///
    /// let report = Report::new();
    /// let expected = serde_json::json!({"priority": 5});
    /// let task = Task::new("Nobody can log in.").with_expected(&expected).with_ungraded("summary");
    /// let extractor = Extractor::<Ticket>::new().label("triage").report_to(&report);
    /// extractor.run(task, |_| r#"{"priority": 5, "summary": "Logins fail."}"#)?;
    /// assert_eq!(report.summary("triage").unwrap().accuracy.right, 1);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    pub fn with_ungraded(mut self, path: impl Into<String>) -> Self {
        self.ungraded.push(path.into());
        self
    }

    /// Why it cannot be graded as an answer of the type `graph`.
    pub(crate) fn grading_fault(&self, graph: &TypeGraph) -> Option<String> {
        let path = self.ungraded.iter().find(|path| !self.has_field(path, graph))?;
        Some(format!(
            "the ungraded path {path:?} names no field; write it in JSON names, as in `lines[].note`"
        ))
    }

    fn has_field(&self, path: &str, graph: &TypeGraph) -> bool {
        let Some(steps) = steps_of(path) else { return false };
        if is_declared(graph, &steps) {
            return true;
        }
        // An expected value can have more than the type declares, as a turn's tool calls do.
        let Some(Expected { value: Ok(value), .. }) = &self.expected else { return false };
        remove(&mut Node::from(value), &steps)
    }
}

impl Record {
    /// `answer`, less the fields that this run leaves out of grading.
    pub(crate) fn graded_part(&self, mut answer: Node) -> Node {
        for path in &self.ungraded {
            if let Some(steps) = steps_of(path) {
                remove(&mut answer, &steps);
            }
        }
        answer
    }
}

enum Step<'a> {
    Key(Cow<'a, str>),
    EachItem,
}

/// The steps of `path`, if it has no index and ends in a key.
fn steps_of(mut path: &str) -> Option<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        if let Some(rest) = path.strip_prefix("[]") {
            steps.push(Step::EachItem);
            path = rest;
        } else {
            let (Segment::Key(key), rest) = split_first(path)? else { return None };
            steps.push(Step::Key(key));
            path = rest;
        }
    }
    matches!(steps.last()?, Step::Key(_)).then_some(steps)
}

/// Removes the fields that `steps` lead to, and gives whether there were any.
fn remove(node: &mut Node, steps: &[Step<'_>]) -> bool {
    let Some((step, rest)) = steps.split_first() else { return false };
    let is_list = node.is_list();
    let mut found = false;
    node.children.retain_mut(|child| {
        if matches!(step, Step::Key(key) if is_list || **key != *child.key) {
            return true;
        }
        found |= rest.is_empty() || remove(child, rest);
        !rest.is_empty()
    });
    found
}

/// Whether a value of the type can have a field where `steps` lead.
fn is_declared(graph: &TypeGraph, steps: &[Step<'_>]) -> bool {
    let mut types = vec![ROOT];
    for step in steps {
        let mut next = Vec::new();
        for &id in &types {
            add_types_after(graph, id, step, &mut next);
        }
        next.order_by(Ord::cmp);
        next.dedup();
        types = next;
    }
    !types.is_empty()
}

fn add_types_after(graph: &TypeGraph, id: TyId, step: &Step<'_>, types: &mut Vec<TyId>) {
    match (&graph[id].form, step) {
        (Form::Any, _) => types.push(id),
        (Form::Optional { some, .. }, _) => add_types_after(graph, *some, step, types),
        (Form::Union(union), _) => {
            for &branch in &union.branches {
                add_types_after(graph, branch, step, types);
            }
        }
        (Form::List(list), Step::EachItem) => match graph[id].tuple() {
            Some(items) => types.extend_from_slice(items),
            None => {
                types.extend_from_slice(&list.prefix);
                types.push(list.item);
            }
        },
        (Form::Object(map), _) if map.fields.is_empty() => {
            for entry in map.entry_types() {
                types.push(entry);
            }
        }
        (Form::Object(object), Step::Key(key)) => {
            if let Some(field) = object.field(key) {
                types.push(field.ty);
            }
        }
        _ => {}
    }
}
