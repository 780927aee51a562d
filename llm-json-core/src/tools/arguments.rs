//! A call's arguments, in whatever form they were written, as JSON.

use super::written::Arguments;
use crate::basics::text::quoted;
use crate::dialect::Tool;
use crate::reply::{Finish, View};
use crate::schema::ROOT;
use crate::tree::Kind;
use std::borrow::Cow;
use std::ops::Range;

/// Arguments as JSON, and where each piece of that stands in the reply.
pub(super) struct PlacedJson<'a> {
    text: Cow<'a, str>,
    finish: Option<Finish>,
    /// Each piece's start in `text`, and its place in the reply, which is exact if it is as long.
    pieces: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> PlacedJson<'a> {
    pub(super) fn of(arguments: &Arguments, reply: &'a str, tool: &Tool) -> Self {
        let (text, finish, place): (Cow<'a, str>, _, _) = match arguments {
            Arguments::Json(span, finish)
                if *finish != Some(Finish::Length)
                    && matches!(reply[span.clone()].trim(), "" | "null" | "\"\"") =>
            {
                ("{}".into(), None, span.start..span.start)
            }
            Arguments::Json(span, finish) => (reply[span.clone()].into(), *finish, span.clone()),
            // The tolerant reader takes `=` for a colon, and Python's quotes and literals.
            Arguments::Python(span) => {
                (format!("{{{}}}", &reply[span.start + 1..span.end - 1]).into(), None, span.clone())
            }
            Arguments::Parameters(members) => return Self::of_parameters(members, reply, tool),
        };
        Self { pieces: vec![(0..text.len(), place)], text, finish }
    }

    /// A value has no quotes, so only its field's type says whether `12` is text.
    fn of_parameters(members: &[(Range<usize>, Range<usize>)], reply: &str, tool: &Tool) -> Self {
        let (graph, mut text, mut pieces) = (&*tool.arguments.0, "{".to_owned(), Vec::new());
        for (key, value) in members {
            let (name, written) = (&reply[key.clone()], &reply[value.clone()]);
            let field = graph[ROOT]
                .object()
                .and_then(|object| Some(&object.fields[object.spellings.find(name)?.0]));
            let ty = field.map(|field| &graph[field.ty]);
            let is_null = matches!(written.trim(), "null" | "None")
                && ty.is_some_and(|ty| ty.takes(Kind::Null));
            let is_json = !ty.is_some_and(|ty| ty.takes(Kind::String))
                && serde_json::from_str::<serde::de::IgnoredAny>(written).is_ok();
            let value_json = if is_null {
                "null".to_owned()
            } else if is_json {
                written.to_owned()
            } else {
                quoted(written)
            };
            let joint = if pieces.is_empty() { "" } else { "," };
            for (json, place) in [(format!("{joint}{}:", quoted(name)), key), (value_json, value)] {
                pieces.push((text.len()..text.len() + json.len(), place.clone()));
                text.push_str(&json);
            }
        }
        Self { text: (text + "}").into(), finish: None, pieces }
    }

    pub(super) fn view(&self) -> View<'_> {
        View { text: &self.text, finish: self.finish, constraint: None }
    }

    pub(super) fn in_reply(&self, span: Range<usize>, reply: &str) -> Option<Range<usize>> {
        let (own, place) = self
            .pieces
            .get(self.pieces.partition_point(|(own, _)| own.start <= span.start).checked_sub(1)?)?;
        let exact = place.start + (span.start - own.start)..place.start + (span.end - own.start);
        let is_exact =
            own.len() == place.len() && span.end <= own.end && reply.get(exact.clone()).is_some();
        Some(if is_exact { exact } else { place.clone() })
    }
}
