//! A model keeps to one form for its calls. Where it changes form for the same tool, it may have
//! shown a call and then made it.

use super::known::Known;
use super::written::Written;
use std::collections::HashMap;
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
    /// Takes out each call whose form is not that of the last call to its tool, and gives its place.
    pub(super) fn take_shown(
        &self,
        calls: &mut Vec<Written>,
        text: &str,
        known: Known<'_>,
    ) -> Vec<usize> {
        let tool_and_form = |call: &Written| {
            if call.arguments.is_err() {
                return None;
            }
            let (tool, _) = known.named(&call.name)?;
            Some((tool, (self.setting(call.span.start), notation(call, text)?)))
        };
        let last_forms: HashMap<_, _> = calls.iter().filter_map(tool_and_form).collect();
        let is_shown = |call: &mut Written| {
            tool_and_form(call).is_some_and(|(tool, form)| last_forms.get(&tool) != Some(&form))
        };
        calls.extract_if(.., is_shown).map(|call| call.span.start).collect()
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
