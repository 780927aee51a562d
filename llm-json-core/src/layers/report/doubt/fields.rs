//! The fields of a finished run, with no type at hand.

use crate::base::names::Vocabulary;
use crate::base::options::Limits;
use crate::base::path::{Segment, joined, key_step, split_first};
use crate::base::syntax::{self, Parser};
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::read::answer::{Kind, Node};
use serde::de::IgnoredAny;

/// Reads JSON with its keys in their order and its numbers as written.
pub(super) fn parse(json: &str) -> Option<Node> {
    // In a list, a scalar is parsed like any other value.
    let text = format!("[{json}]");
    let parser = Parser::new(Limits::default().depth + 1, true);
    let (parser, list) = syntax::lone_value(&text, &Vocabulary::default(), parser)?;
    let mut values = parser.tree.at(&text, list).children();
    let value = values.next()?;
    values.next().is_none().then(|| Node::of(value, 0))
}

/// The value that a model gave. A turn's tool calls are none.
pub(crate) fn answer_of(record: &Record) -> Option<Node> {
    if record.tools.is_empty() { parse(record.answer.as_ref()?) } else { None }
}

/// The JSON in a failed run's first reply, whatever rules it breaks. A later reply, or one about a
/// piece, may hold only a part of the answer.
pub(crate) fn draft_of(record: &Record) -> Option<Node> {
    let reply = record.attempts.first().filter(|first| first.piece.is_none())?.text_read();
    let json = reply.get(reply.find(['{', '['])?..=reply.rfind(['}', ']'])?)?;
    // What needs a repair may have two readings.
    serde_json::from_str::<IgnoredAny>(json).ok()?;
    parse(json)
}

/// Names a run in a file of decisions. The answer is part of it, since accepting one value says
/// nothing of what the same task gives another time.
pub(crate) fn key_of(record: &Record) -> Fingerprint {
    key_with(record, record.answer.as_deref())
}

/// The key that the run would have with this answer.
pub(crate) fn key_with(record: &Record, answer: Option<&str>) -> Fingerprint {
    let mut hasher = Hasher::default();
    hasher
        .add("label", &record.label)
        .add_some("id", record.id.as_ref())
        .add_some("task", record.fingerprint)
        .add_some("answer", answer);
    hasher.finish()
}

/// The path under which the page shows a doubt about `path`: that of a value, of a key that an
/// object lacks, or else of the nearest holder, since a check may name any path.
pub(crate) fn shown_at(answer: &Node, path: &str) -> String {
    let (place, rest) = answer.locate(path);
    let holder = answer.spell(&place);
    match split_first(rest) {
        Some((Segment::Key(key), ""))
            if answer.at(&place).kind == Kind::Object && !key.contains('…') =>
        {
            joined(&holder, &key_step(&key))
        }
        _ => holder,
    }
}

/// `path` and all that it lies in: the empty path, `lines`, `lines[3]` and `lines[3].qty`.
pub(super) fn lineage(path: &str) -> impl Iterator<Item = &str> {
    let rests = std::iter::successors(Some(path), |rest| Some(split_first(rest)?.1));
    rests.map(move |rest| &path[..path.len() - rest.len()])
}
