//! The whole of the value so far.

use crate::base::outcome::{Code, Issue};
use crate::base::reply::{Reply, View, Viewable};
use crate::base::syntax::{Parser, decode_prefix};
use crate::base::tree::{Kind, Node, Slice, Tree};
use crate::read::decode::Options;
use crate::read::shape::{self, Settings};
use crate::schema::Encoding;
use serde::Deserialize;
use serde_json::Value;
use std::fmt;

/// A view of the value so far, which costs nothing until it is asked for.
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// let mut reader = Vec::<String>::decoder().stream();
/// let _ = reader.push(r#"["one", "tw"#);
/// assert_eq!(reader.snapshot().to_value(), serde_json::json!(["one", "tw"]));
/// ```
#[derive(Clone, Copy)]
pub struct Snapshot<'a>(Source<'a>);

#[derive(Clone, Copy)]
enum Source<'a> {
    Nothing,
    Unfinished(&'a Options, &'a Reply, &'a Parser),
    Accepted(&'a Options, View<'a>),
}

impl<'a> Snapshot<'a> {
    pub(crate) const EMPTY: Self = Self(Source::Nothing);

    pub(super) fn new(options: &'a Options, reply: &'a Reply, parser: &'a Parser) -> Self {
        Self(Source::Unfinished(options, reply, parser))
    }

    pub(crate) fn of_answer(options: &'a Options, reply: View<'a>) -> Self {
        Self(Source::Accepted(options, reply))
    }

    /// Copies the value so far, repaired but not checked. It includes an unfinished string but no
    /// unfinished number. It is null before the value starts, and is the accepted answer at
    /// [`Event::Finished`](crate::streaming::Event::Finished). To look after every event, keep a
    /// [`Partial`](crate::streaming::Partial) instead.
    pub fn to_value(&self) -> Value {
        match self.0 {
            Source::Nothing => None,
            Source::Unfinished(options, reply, parser) => unfinished(options, reply.view(), parser),
            Source::Accepted(options, reply) => Options { takes_queries: true, ..options.clone() }
                .answer(reply, None)
                .ok()
                .and_then(|answer| Value::deserialize(answer.value(reply.text)).ok()),
        }
        .unwrap_or_default()
    }
}

fn unfinished(options: &Options, reply: View<'_>, parser: &Parser) -> Option<Value> {
    let text = reply.text;
    let settings = Settings { runs_checks: false, ..options.settings(reply) };
    let mut tree = Tree::default();
    let latest = parser.tree.at(text, parser.latest_root()?);
    // What follows an answer does not replace it.
    if parser.candidates.first().is_some_and(|first| first.root != latest.id)
        && let Some(answer) = options.answer_so_far(&text[..latest.span().start], settings)
    {
        return Value::deserialize(answer.value(text)).ok();
    }
    let root = tree.graft(latest, None);
    let mut open = Vec::new();
    let mut last = Some(tree.at(text, root));
    while let Some(value) = last
        && open.len() < parser.depth()
    {
        open.push(value.id);
        last = value.children().last();
    }

    if let (Some(content), Some(&holder)) = (parser.open_content(), open.last()) {
        let mut so_far = String::new();
        decode_prefix(&text[content.clone()], 0, &mut so_far);
        let string = Node {
            key: tree.own(parser.open_key(text)),
            ..Node::new(Kind::String, tree.own(&so_far), Slice::new(content))
        };
        let mut members = tree.at(text, holder).children().ids();
        members.push(tree.push(string));
        tree.relink(holder, &members);
    }
    // A map's entry that has no value yet would keep the rest from being read as a map.
    if let [.., list, entry] = open[..]
        && settings.encoding.closed_objects
        && (tree[list].kind, tree[entry].kind) == (Kind::Array, Kind::Object)
        && tree.at(text, entry).members().all(|member| member.key() == Encoding::KEY)
    {
        tree[list].body.len -= 1;
    }
    if settings.encoding.may_wrap_root(options.graph())
        && tree[root].kind == Kind::Object
        && tree[root].body.len as usize <= usize::from(settings.encoding.is_explained)
    {
        return None;
    }
    let findings = shape::fit(options.graph(), settings, text, &mut tree, root);
    // The explanation is then still in the tree.
    let lacks_answer = |issue: &Issue| issue.code() == Code::Malformed && issue.path().is_empty();
    if settings.encoding.is_explained && findings.issues.iter().any(lacks_answer) {
        return None;
    }
    Value::deserialize(tree.at(text, root)).ok()
}

impl fmt::Debug for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.to_value()).finish()
    }
}
