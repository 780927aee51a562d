//! The one question about all the fields on which the pieces differ.

use super::context::copied;
use super::exchange::MAX_SHOWN;
use super::merge::{Dispute, Merged};
use crate::base::outcome::{Doubt, Parsed, Reason, Rejection};
use crate::base::reply::{Reply, Viewable};
use crate::base::text::floor_boundary;
use crate::model::conversation::{Message, Question, Task, Transcript};
use crate::model::prompt::{Grounds, dispute_prompt};
use crate::read::answer::{Kind, Node};
use crate::read::decode::Options;
use crate::run::exchange::{Exchange, Findings, PromptConfig, Reading};
use crate::schema::{ROOT, TypeGraph};
use crate::source::{self, Excerpt};
use serde::de::IgnoredAny;
use std::borrow::Cow;

/// How many fields are asked about, and how many candidates of each are shown.
const MAX_FIELDS: usize = 25;
const MAX_CANDIDATES: usize = 12;
/// How many bytes are shown on either side of a candidate.
const PASSAGE_REACH: usize = 200;

fn key(index: usize) -> String {
    format!("part_{}", index + 1)
}

pub(super) struct Asking {
    question: Question,
    /// Reads the reply as it was asked for, and as one more piece.
    parts: Options,
    piece: Options,
    /// The key in the reply and the path of each field.
    fields: Vec<(String, String)>,
}

impl Asking {
    /// The question, if there is anything to ask. `loose` has the types of the candidates, and `piece`
    /// reads the reply about a piece.
    pub(super) fn new(
        disputes: &[Dispute],
        excerpts: &[Excerpt],
        loose: &TypeGraph,
        piece: &Options,
        prompts: &PromptConfig,
        task: &Task,
    ) -> Option<Self> {
        let mut fields = Vec::new();
        let mut types = Vec::new();
        let mut paths = Vec::new();
        let mut shown = Vec::new();
        for (index, Dispute { words, candidates, .. }) in
            disputes.iter().take(MAX_FIELDS).enumerate()
        {
            let mut offered = Vec::new();
            let mut needed = shown.clone();
            for candidate in candidates.iter().take(MAX_CANDIDATES) {
                let grounds = grounds(candidate, excerpts, loose);
                if let Grounds::Piece(piece) = grounds
                    && !needed.contains(&piece)
                {
                    needed.push(piece);
                }
                offered.push((candidate.to_json(), grounds));
            }
            // A model that is not shown the grounds could only guess.
            if needed.len() <= MAX_SHOWN {
                shown = needed;
                fields.push((key(index), words.as_str(), offered));
                paths.push((key(index), words.clone()));
                types.push((key(index), candidates[0].slot.unwrap_or(ROOT)));
            }
        }
        if fields.is_empty() {
            return None;
        }
        shown.sort_unstable();
        let mut pieces = Vec::new();
        for index in shown {
            pieces.push((index, excerpts[index].text.text()));
        }
        let mut transcript = Transcript::after(prompts.system.as_deref(), &task.history);
        transcript.push_worded(Message::user(dispute_prompt(&task.text, &pieces, &fields)));
        transcript.layout.has_own_schema = true;

        let mut graph = loose.clone();
        let root = graph.add_record(types);
        let parts = Options { schema: Cow::Owned(graph.rooted_at(root).into()), ..piece.clone() };
        let schema = parts.schema.clone().into_owned();
        let question = Question { transcript, schema, offers_null: false, tools: None };
        Some(Self { question, parts, piece: piece.clone(), fields: paths })
    }
}

/// The words around the place where `candidate` stands, or else all of its piece.
fn grounds<'a>(candidate: &Node, excerpts: &'a [Excerpt], graph: &TypeGraph) -> Grounds<'a> {
    let index = candidate.origin.piece.unwrap_or(0);
    let piece = &excerpts[index].text;
    let mut values = Vec::new();
    candidate.for_each(&mut |node| values.extend(copied(node, graph)));
    let found = source::find_all(std::slice::from_ref(piece), &values);
    let Some(span) = found.iter().find_map(|evidence| evidence.spans().first()) else {
        return Grounds::Piece(index);
    };
    let (text, start) = (piece.text(), piece.range().start);
    let from = floor_boundary(text, (span.range.start - start).saturating_sub(PASSAGE_REACH));
    Grounds::Passage(&text[from..floor_boundary(text, span.range.end - start + PASSAGE_REACH)])
}

/// Its value is an object with what the model chose for each field.
impl Exchange<IgnoredAny> for Asking {
    fn open(&mut self, _: Option<&Rejection>) -> Question {
        self.question.clone()
    }

    fn follow_up(&mut self, _: &Rejection, _: bool) -> Question {
        self.question.clone()
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<IgnoredAny> {
        let read = |options: &Options| {
            let answer = options.answer(reply.view(), None);
            answer.map(|answer| Node::of(answer.value(&reply.text), attempt))
        };
        let chosen = read(&self.parts).or_else(|rejection| {
            let whole = read(&self.piece).map_err(|_| rejection)?;
            let mut children = Vec::new();
            for (key, path) in &self.fields {
                // An index in a reply about some passages is not that of the same item in the whole.
                if !path.contains('[')
                    && let Some(value) = whole.get(path)
                {
                    children.push(value.clone().keyed(key));
                }
            }
            Ok(Node { kind: Kind::Object, children, ..Node::default() })
        });
        match chosen {
            Ok(tree) => Reading {
                findings: Findings { tree: Some(tree), ..Findings::default() },
                ..Ok(Parsed { value: IgnoredAny, repairs: Vec::new() }).into()
            },
            Err(rejection) => Err(rejection).into(),
        }
    }
}

/// Puts in the whole each candidate that was `chosen`, and leaves a doubt whether or not one was.
/// An error is why the question had no answer.
pub(super) fn settle(
    merged: &mut Merged,
    chosen: &Result<Option<Node>, String>,
    graph: &TypeGraph,
) {
    let (chosen, unsettled) = match chosen {
        Ok(chosen) => (chosen.as_ref(), "the model chose none".to_owned()),
        Err(why) => (None, format!("asking which is right failed: {why}")),
    };
    let Merged { root, remarks, disputes, .. } = merged;
    for (index, Dispute { path, words, candidates }) in disputes.iter_mut().enumerate() {
        let mut place = None;
        if let Some(chosen) = chosen
            && let Some(choice) = chosen.member(&key(index))
            && let Some(slot) = candidates[0].slot
        {
            let choice = choice.clone().typed(graph, slot);
            place = candidates.iter().position(|candidate| candidate.judged() == choice.judged());
        }
        let taken = candidates.remove(place.unwrap_or(0));
        let how = if place.is_some() { "the model chose this one" } else { &unsettled };
        let mut others = Vec::new();
        for other in candidates.iter().take(MAX_CANDIDATES) {
            others.push(other.judged().shown());
        }
        let message = format!("other pieces gave {}; {how}", others.join(", "));
        let mut doubt = Doubt::new(words.clone(), Reason::PiecesDiffer, message);
        for other in candidates {
            let from = format!("piece {}", other.origin.piece.unwrap_or(0) + 1);
            doubt = doubt.with_other(from, other.to_value());
        }
        remarks.add(doubt);
        root.replace(path, taken);
    }
    disputes.clear();
}
