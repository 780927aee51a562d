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
use crate::source;
use crate::source::{Excerpt, sought};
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
        let field = |index: usize| {
            let Dispute { words, candidates, .. } = &disputes[index];
            (
                key(index),
                words.as_str(),
                candidates.iter().take(MAX_CANDIDATES).map(shown).collect(),
            )
        };
        let fields: Vec<_> = (0..disputes.len()).map(field).collect();
        let mut transcript = Transcript::after(prompts.system.as_deref(), &task.history);
        transcript.push_worded(Message::user(dispute_prompt(&task.text, &fields)));

        let mut graph = loose.clone();
        let types = disputes.iter().map(|dispute| dispute.candidates[0].slot.unwrap_or(ROOT));
        let root = graph.add_record(types.enumerate().map(|(index, ty)| (key(index), ty)));
        let parts = Options { schema: Cow::Owned(graph.rooted_at(root).into()), ..piece.clone() };
        let question = Question {
            transcript,
            schema: parts.schema.clone().into_owned(),
            offers_null: false,
            tools: None,
        };
        Self {
            question,
            parts,
            piece: piece.clone(),
            paths: disputes.iter().map(|dispute| dispute.words.clone()).collect(),
        }
    }
}

/// The words around the place where `candidate` stands in its piece, or else the piece's start.
fn passage(candidate: &Node, excerpts: &[Excerpt], graph: &TypeGraph) -> String {
    let Some(Excerpt { text: piece, .. }) =
        candidate.origin.piece.and_then(|piece| excerpts.get(piece))
    else {
        return String::new();
    };
    let mut values = Vec::new();
    candidate.for_each(&mut |node| values.extend(sought(node, graph)));
    let found = source::find_all(std::slice::from_ref(piece), &values);
    let span = found.iter().find_map(|evidence| evidence.spans().first());
    let (text, start) = (piece.text(), piece.range().start);
    let (from, to) =
        span.map_or((0, PASSAGE_REACH), |span| (span.range.start - start, span.range.end - start));
    text[floor_boundary(text, from.saturating_sub(PASSAGE_REACH))
        ..floor_boundary(text, to + PASSAGE_REACH)]
        .to_owned()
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
            options
                .answer(reply.view(), None)
                .map(|answer| Node::of(answer.value(&reply.text), attempt))
        };
        let chosen = read(&self.parts).or_else(|rejection| {
            let whole = read(&self.piece).map_err(|_| rejection)?;
            // An index in a reply about some passages is not that of the same item in the whole.
            let at = |(index, path): (usize, &String)| {
                Some(whole.get(path).filter(|_| !path.contains('['))?.clone().keyed(&key(index)))
            };
            Ok(Node {
                kind: Kind::Object,
                children: self.paths.iter().enumerate().filter_map(at).collect(),
                ..Node::default()
            })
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
        let doubt = Doubt::new(
            words,
            Reason::PiecesDiffer,
            format!("other pieces gave {}; {how}", others.join(", ")),
        );
        let from = |other: &Node| format!("piece {}", other.origin.piece.unwrap_or(0) + 1);
        remarks.add(
            candidates
                .iter()
                .fold(doubt, |doubt, other| doubt.with_other(from(other), other.to_value())),
        );
        root.replace(&path, taken);
    }
}
