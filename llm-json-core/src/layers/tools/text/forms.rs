//! A model keeps to one form for its calls. Where it changes form for the same tool, it may have
//! shown a call and then made it.

use super::known::Known;
use super::written::Written;
use std::ops::Range;

/// Where the unmarked calls of a reply stand.
#[derive(Default)]
pub(super) struct Layout {
    /// Any call after this is marked.
    pub(super) unmarked_end: usize,
    /// In order.
    pub(super) fences: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Bare,
    Fenced,
    Marked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    /// `f(a=1)`
    Program,
    /// `<function=f>`
    Tag,
    /// `f {"a": 1}`
    NameFirst,
    /// `{"name": "f", …}`
    Envelope,
}

impl Layout {
    /// For each call, whether its form is not that of the last call to its tool.
    pub(super) fn shown(&self, calls: &[Written], text: &str, known: Known<'_>) -> Vec<bool> {
        let mut is_shown = vec![false; calls.len()];
        let mut last_forms = vec![None; known.tools.len()];
        for (index, call) in calls.iter().enumerate().rev() {
            if call.arguments.is_ok()
                && let Some((tool, _)) = known.named(&call.name)
                && let Some(notation) = notation(call, text)
            {
                let form = (self.setting(call.span.start), notation);
                is_shown[index] = *last_forms[tool].get_or_insert(form) != form;
            }
        }
        is_shown
    }

    fn setting(&self, at: usize) -> Setting {
        let fence = self.fences.get(self.fences.partition_point(|fence| fence.end <= at));
        match fence {
            Some(fence) if fence.contains(&at) => Setting::Fenced,
            _ if at < self.unmarked_end => Setting::Bare,
            _ => Setting::Marked,
        }
    }
}

fn notation(call: &Written, text: &str) -> Option<Notation> {
    let name = call.name_span.as_ref()?;
    Some(if text.get(name.end..)?.trim_start().starts_with('(') {
        Notation::Program
    } else if text.get(call.span.start..)?.starts_with('<') {
        Notation::Tag
    } else if name.start == call.span.start {
        Notation::NameFirst
    } else {
        Notation::Envelope
    })
}
