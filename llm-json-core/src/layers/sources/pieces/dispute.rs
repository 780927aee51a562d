//! The one question about all the fields on which the pieces differ.

use super::merge::Dispute;
use crate::base::outcome::{Doubt, Parsed, Reason, Rejection};
use crate::base::reply::{Reply, Viewable};
use crate::base::text::floor_boundary;
use crate::model::conversation::{Message, Question, Task, Transcript};
use crate::model::prompt::dispute_prompt;
use crate::read::answer::{Kind, Node};
use crate::read::decode::Options;
use crate::run::exchange::{Exchange, Findings, PromptConfig, Reading};
use crate::run::retry::Remarks;
use crate::schema::{ROOT, TypeGraph};
use crate::source::{self, Excerpt, sought};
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
    paths: Vec<String>,
}

impl Asking {
    /// `loose` has the types of the candidates, and `piece` reads the reply about a piece.
    pub(super) fn new(
        disputes: &[Dispute],
        excerpts: &[Excerpt],
        loose: &TypeGraph,
        piece: &Options,
        prompts: &PromptConfig,
        task: &Task,
    ) -> Self {
        let disputes = &disputes[..disputes.len().min(MAX_FIELDS)];
        let shown = |candidate: &Node| (candidate.to_json(), passage(candidate, excerpts, loose));
        let mut fields = Vec::with_capacity(disputes.len());
        for (index, Dispute { words, candidates, .. }) in disputes.iter().enumerate() {
            let candidates = candidates.iter().take(MAX_CANDIDATES).map(shown).collect();
            fields.push((key(index), words.as_str(), candidates));
        }
        let mut transcript = Transcript::after(prompts.system.as_deref(), &task.history);
        transcript.push_worded(Message::user(dispute_prompt(&task.text, &fields)));

        let mut graph = loose.clone();
        let types = disputes.iter().map(|dispute| dispute.candidates[0].slot.unwrap_or(ROOT));
        let root = graph.add_record(types.enumerate().map(|(index, ty)| (key(index), ty)));
        let parts = Options { schema: Cow::Owned(graph.rooted_at(root).into()), ..piece.clone() };
        let schema = parts.schema.clone().into_owned();
        let question = Question { transcript, schema, offers_null: false, tools: None };
        let paths = disputes.iter().map(|dispute| dispute.words.clone()).collect();
        Self { question, parts, piece: piece.clone(), paths }
    }
}

/// The words around the place where `candidate` stands in its piece, or else the piece's start.
fn passage(candidate: &Node, excerpts: &[Excerpt], graph: &TypeGraph) -> String {
    let excerpt = candidate.origin.piece.and_then(|piece| excerpts.get(piece));
    let Some(Excerpt { text: piece, .. }) = excerpt else { return String::new() };
    let mut values = Vec::new();
    candidate.for_each(&mut |node| values.extend(sought(node, graph)));
    let found = source::find_all(std::slice::from_ref(piece), &values);
    let span = found.iter().find_map(|evidence| evidence.spans().first());
    let text = piece.text();
    let start = piece.range().start;
    let (from, to) =
        span.map_or((0, PASSAGE_REACH), |span| (span.range.start - start, span.range.end - start));
    let from = floor_boundary(text, from.saturating_sub(PASSAGE_REACH));
    text[from..floor_boundary(text, to + PASSAGE_REACH)].to_owned()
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
            for (index, path) in self.paths.iter().enumerate() {
                // An index in a reply about some passages is not that of the same item in the whole.
                if !path.contains('[')
                    && let Some(value) = whole.get(path)
                {
                    children.push(value.clone().keyed(&key(index)));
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

/// Puts in `root` each candidate that was `chosen`, and leaves a doubt whether or not one was.
pub(super) fn settle(
    root: &mut Node,
    disputes: Vec<Dispute>,
    chosen: Option<&Node>,
    graph: &TypeGraph,
    remarks: &mut Remarks,
) {
    for (index, Dispute { path, words, mut candidates }) in disputes.into_iter().enumerate() {
        let choice = chosen.and_then(|chosen| chosen.member(&key(index))).zip(candidates[0].slot);
        let choice = choice.map(|(choice, slot)| choice.clone().typed(graph, slot));
        let place = choice.and_then(|choice| {
            candidates.iter().position(|candidate| candidate.judged() == choice.judged())
        });
        let taken = candidates.remove(place.unwrap_or(0));
        let how = if place.is_some() {
            "the model chose this one"
        } else {
            "this is the first, as the model chose none"
        };
        let others: Vec<String> =
            candidates.iter().take(MAX_CANDIDATES).map(|other| other.judged().shown()).collect();
        let message = format!("other pieces gave {}; {how}", others.join(", "));
        let mut doubt = Doubt::new(words, Reason::PiecesDiffer, message);
        for other in &candidates {
            let from = format!("piece {}", other.origin.piece.unwrap_or(0) + 1);
            doubt = doubt.with_other(from, other.to_value());
        }
        remarks.add(doubt);
        root.replace(&path, taken);
    }
}
