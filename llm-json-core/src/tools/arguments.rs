//! Reads a call's arguments, in whatever form, with the reader of all other replies.

use super::written::Arguments;
use crate::basics::number;
use crate::basics::path;
use crate::basics::text::{excerpt, quoted};
use crate::decode::Options;
use crate::dialect::Tool;
use crate::outcome::{Code, Issue, Repair, RepairKind};
use crate::reply::{Finish, View};
use crate::schema::{Encoding, ROOT};
use crate::tree::Kind;
use std::borrow::Cow;
use std::ops::Range;

/// Arguments as JSON, and where each piece of that stands in the reply.
struct PlacedJson<'a> {
    text: Cow<'a, str>,
    finish: Option<Finish>,
    /// Each piece's start in `text`, and its place in the reply, which is exact if it is as long.
    pieces: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> PlacedJson<'a> {
    fn of(arguments: &Arguments, reply: &'a str, tool: &Tool) -> Self {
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

    fn in_reply(&self, span: Range<usize>, reply: &str) -> Option<Range<usize>> {
        let (own, place) = self
            .pieces
            .get(self.pieces.partition_point(|(own, _)| own.start <= span.start).checked_sub(1)?)?;
        let exact = place.start + (span.start - own.start)..place.start + (span.end - own.start);
        let is_exact =
            own.len() == place.len() && span.end <= own.end && reply.get(exact.clone()).is_some();
        Some(if is_exact { exact } else { place.clone() })
    }
}

/// Reads `arguments` as JSON that fits `tool`. Paths start at `path`, and spans point into `reply`.
pub(super) fn read(
    arguments: &Arguments,
    reply: &str,
    tool: &Tool,
    options: &Options,
    path: &str,
) -> Result<(String, Vec<Repair>), Vec<Issue>> {
    let json = PlacedJson::of(arguments, reply, tool);
    let is_python = matches!(arguments, Arguments::Python(_));
    let options = Options {
        schema: Cow::Owned(tool.arguments.clone()),
        encoding: Some(Encoding::SELF_EVIDENT),
        is_rereading: matches!(arguments, Arguments::Parameters(_)),
        ..options.clone()
    };
    let placed = |issue: Issue| {
        let (path, span) = (
            path::joined(path, issue.path()),
            issue.span().and_then(|span| json.in_reply(span, reply)),
        );
        match span {
            Some(span) => issue.at(path, span),
            None => issue.with_path(path).unplaced(),
        }
    };
    let view = View { text: &json.text, finish: json.finish, constraint: None };
    let answer = options
        .answer(view, None)
        .map_err(|rejection| rejection.issues().iter().cloned().map(placed).collect::<Vec<_>>())?;
    let fitted = answer.value(&json.text).to_json();

    let mut repairs = Vec::new();
    for repair in answer.into_repairs(&json.text) {
        match repair.kind() {
            RepairKind::BareValue if is_python && number::respell(repair.found()).is_none() => {
                let issue =
                    Issue::mismatch(Code::Malformed, "a literal value", excerpt(repair.found()));
                return Err(vec![placed(issue.at(String::new(), repair.span()))]);
            }
            RepairKind::BareKey
            | RepairKind::Quotes
            | RepairKind::Punctuation
            | RepairKind::Literal
                if is_python => {}
            kind => {
                let span = json.in_reply(repair.span(), reply).unwrap_or_default();
                let path = repair.path().map(|inner| path::joined(path, inner));
                repairs.push(Repair::new(kind, span.clone(), path.as_deref(), &reply[span]));
            }
        }
    }
    Ok((fitted, repairs))
}
