//! Holds an answer to a second opinion.

use crate::base::outcome::{Doubt, Reason};
use crate::base::path::{joined, push_key};
use crate::read::answer::{Difference, Node, differences};
use crate::schema::TypeGraph;
use crate::source::reads_the_same;
use serde_json::Value;

/// A string that is not sought in the source is free text if it has so many words.
const PROSE_WORDS: usize = 4;

/// A doubt for each place where the `opinion` of the model `name` differs from `answer`.
pub(crate) fn disagreements(
    answer: &Node,
    opinion: &Node,
    name: &str,
    graph: &TypeGraph,
) -> Vec<Doubt> {
    // Two models that judge alike may well quote different words.
    let is_quote = |path: &str| path.ends_with("quote") && answer.is_quote(&answer.locate(path).0);
    // Nor do two word a summary alike.
    let is_prose = |node: &Node| {
        node.ty.is_some_and(|ty| graph[ty].sourced == Some(false) && graph[ty].choices().is_none())
            && &*node.key != "value"
            && node.text.split_whitespace().nth(PROSE_WORDS - 1).is_some()
    };
    let is_same = |a: &Node, b: &Node| is_prose(a) && is_prose(b) || reads_the_same(a, b, graph);
    let mut doubts = Vec::new();
    for Difference { path, own, other } in differences(answer, opinion, &is_same) {
        if is_quote(&path) {
            continue;
        }
        let doubt = |message: String| Doubt::new(path, Reason::OpinionDiffers, message);
        doubts.push(match (own, other) {
            (None, Some(item)) if item.is_item && item.key.is_empty() => {
                doubt(format!("{name} also has {}", item.shown()))
                    .with_other_item(name, item.to_value())
            }
            (_, Some(other)) => {
                doubt(format!("{name} has {}", other.shown())).with_other(name, other.to_value())
            }
            (_, None) => doubt(format!("{name} does not have it")).with_other(name, Value::Null),
        });
    }
    doubts
}

/// A doubt for each field of `answer` within `path`, those that it leaves out too, since no opinion confirms it.
pub(crate) fn unconfirmed(
    answer: &Node,
    path: &str,
    message: &str,
    graph: &TypeGraph,
) -> Vec<Doubt> {
    let way = answer.locate(path).0;
    let start = answer.spell(&way);
    let mut doubts = Vec::new();
    answer.at(&way).for_each_with_path(&mut |within, node| {
        let path = joined(&start, within);
        let fields = node.ty.map_or(&[][..], |ty| graph[ty].fields());
        for field in fields.iter().filter(|field| node.member(&field.name).is_none()) {
            let mut path = path.clone();
            push_key(&mut path, &field.name);
            doubts.push(Doubt::new(path, Reason::NoOpinion, message));
        }
        if node.children.is_empty() && fields.is_empty() {
            doubts.push(Doubt::new(path, Reason::NoOpinion, message));
        }
    });
    doubts
}
