//! A lenient schema's outline only guides repairs. What the schema itself allows needs none.

use super::options::{Answer, Options};
use super::select::Faults;
use crate::base::options::Mode;
use crate::base::outcome::{Code, RepairKind};
use crate::base::reply::View;
use crate::read::shape;
use crate::schema::{Encoding, Schema};
use std::borrow::Cow;

impl Options {
    /// The reply's value untouched, if it is a valid instance and `read` changed or rejected it.
    #[cold]
    pub(super) fn valid_as_written(
        &self,
        reply: View<'_>,
        read: &Result<Answer, Faults>,
    ) -> Option<Answer> {
        let graph = self.graph();
        let encoding = Encoding::of(reply.constraint);
        // Among a tool's arguments, an unknown key or raw TeX is a slip however valid it is.
        let is_second_look_due = match read {
            Ok(answer) => {
                let has_raw =
                    answer.marks.syntax.iter().any(|mark| mark.kind == RepairKind::RawBackslash);
                let is_changed =
                    has_raw || answer.repair_kinds().next().is_some() || !answer.queries.is_empty();
                is_changed && encoding == Encoding::PLAIN && !(has_raw && self.denies_unknown_keys)
            }
            Err(faults) => {
                let is_slip = faults
                    .issues
                    .iter()
                    .any(|issue| matches!(issue.code(), Code::UnknownKey | Code::Query));
                !(encoding.wraps_root(graph) || is_slip && self.denies_unknown_keys)
            }
        };
        if !is_second_look_due {
            return None;
        }
        let anything = Self {
            schema: Cow::Borrowed(Schema::of::<serde_json::Value>()),
            mode: if self.mode == Mode::Strict { Mode::Strict } else { Mode::Safe },
            encoding: Some(Encoding::PLAIN),
            is_rereading: true,
            ..self.clone()
        };
        let answer = anything.answer(reply, None).ok()?;
        let value = answer.value(reply.text);
        // Amid prose, a loose schema would allow any aside, and its own echo.
        let is_attempt =
            || value.has_key_within(&|key| graph.keys.knows(key)) && !shape::is_echo(graph, value);
        let is_plain_json = answer.marks.shape.marks.is_empty()
            && answer.marks.syntax.iter().all(|mark| match mark.kind {
                RepairKind::CodeFence => true,
                RepairKind::SurroundingText => is_attempt(),
                _ => false,
            });
        (is_plain_json && graph.oracle.as_ref()?.faults(value).is_empty()).then_some(answer)
    }
}
