//! All of a decoder that does not depend on its type, so that it is compiled once.

use super::candidate_kind::{CandidateKind, is_plainly_wanted};
use super::faults;
use super::select::{Faults, Selection};
use crate::base::options::{Limits, Mode};
use crate::base::outcome::{Code, Issue, Layer, Marks, Rejection, Repair, RepairKind};
use crate::base::reply::{Finish, View, Viewable};
use crate::base::suspect::Witness;
use crate::base::syntax::{Ending, Input, Parser};
use crate::base::tree::{Cursor, NodeId, Tree};
use crate::read::shape::{self, Mending, Settings};
use crate::schema::{Encoding, ROOT, Schema, TypeGraph};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) schema: Cow<'static, Schema>,
    pub(crate) mode: Mode,
    pub(crate) limits: Limits,
    pub(crate) allows_prose: bool,
    /// What is converted back whatever a reply says of its constraint.
    pub(crate) encoding: Option<Encoding>,
    /// The text is JSON that this crate wrote, so its escapes mean what they say.
    pub(crate) is_rereading: bool,
    /// What would be queried is taken as written, and listed in [`Answer::queries`].
    pub(crate) takes_queries: bool,
    /// Off where strings and lists are judged elsewhere, as those of a part are in its whole.
    pub(crate) seeks_suspects: bool,
    /// What knows the task, if there is one.
    pub(crate) witness: Option<Arc<dyn Witness>>,
    /// An unknown key is a fault, as it is among a tool's arguments.
    pub(crate) denies_unknown_keys: bool,
    /// Whoever reads with these holds the answer to its sources, or has reason not to.
    pub(crate) leaves_sources: bool,
}

/// A fitted candidate that broke no rule.
pub(crate) struct Answer {
    pub(crate) tree: Tree,
    pub(crate) root: NodeId,
    pub(super) marks: Marks,
    pub(super) queries: Vec<Issue>,
}

impl Answer {
    pub(crate) fn value<'a>(&'a self, reply: &'a str) -> Cursor<'a> {
        self.tree.at(reply, self.root)
    }

    /// The queries that were taken as written.
    pub(crate) fn queries(&self) -> &[Issue] {
        &self.queries
    }

    /// The kinds of repair that its shape took.
    pub(crate) fn repair_kinds(&self) -> impl Iterator<Item = RepairKind> {
        self.marks.shape.marks.iter().map(|(mark, _)| mark.kind)
    }

    #[inline]
    pub(crate) fn into_repairs(self, reply: &str) -> Vec<Repair> {
        self.tree.recycle();
        self.marks.into_repairs(reply)
    }
}

impl Options {
    #[inline]
    pub(crate) fn new(schema: Cow<'static, Schema>) -> Self {
        Self {
            schema,
            mode: Mode::default(),
            limits: Limits::default(),
            allows_prose: true,
            encoding: None,
            is_rereading: false,
            takes_queries: false,
            seeks_suspects: true,
            witness: None,
            denies_unknown_keys: false,
            leaves_sources: false,
        }
    }

    /// These options, for an answer that was repaired already and then written out again.
    pub(crate) fn rereading(&self) -> Self {
        Self {
            mode: Mode::Safe,
            encoding: None,
            is_rereading: true,
            takes_queries: true,
            seeks_suspects: false,
            ..self.clone()
        }
    }

    /// These options, for a part of an answer whose strings and lists are judged once it is whole.
    pub(crate) fn trusting(&self) -> Self {
        Self { seeks_suspects: false, ..self.clone() }
    }

    /// The queries about the strings and lists of an answer that has passed its rules.
    pub(crate) fn suspects(&self, json: &str, tree: &mut Tree, root: NodeId) -> Vec<Issue> {
        let settings = Settings {
            encoding: Encoding::default(),
            runs_checks: false,
            takes_queries: true,
            ..self.settings(json.view())
        };
        let mut findings = shape::fit(self.graph(), settings, json, tree, root);
        findings.queries.clear();
        findings.query_suspects(&settings, tree, json, self.witness.as_deref());
        findings.queries
    }

    pub(crate) fn graph(&self) -> &TypeGraph {
        &self.schema.0
    }

    #[inline]
    pub(crate) fn parser(&self) -> Parser {
        Parser::new(self.limits.depth, self.mode == Mode::Strict || self.is_rereading)
    }

    #[inline]
    pub(crate) fn settings(&self, reply: View<'_>) -> Settings {
        Settings {
            // Salvage is a second resort: it must never win over a reading that loses nothing.
            mode: if self.mode == Mode::Salvage { Mode::Safe } else { self.mode },
            max_depth: self.limits.depth,
            encoding: Encoding {
                is_explained: reply.is_explained,
                ..self.encoding.unwrap_or_else(|| Encoding::of(reply.constraint))
            },
            thorough: false,
            runs_checks: true,
            takes_queries: self.takes_queries,
            seeks_suspects: self.seeks_suspects && self.mode != Mode::Strict,
            denies_unknown_keys: self.denies_unknown_keys,
            mending: Mending::default(),
        }
    }

    /// Reads a reply, going on from `parser` if that has read some of it.
    pub(crate) fn answer(
        &self,
        reply: View<'_>,
        parser: Option<Parser>,
    ) -> Result<Answer, Rejection> {
        if reply.text.len() > self.limits.bytes {
            return Err(faults::too_large(reply.text, self.limits));
        }
        if let Some(issue) = self.hindrance(reply) {
            return Err(Rejection::new(vec![issue], 0, reply.text));
        }
        let mut parser = parser.unwrap_or_else(|| self.parser());
        self.feed(reply, &mut parser);
        let Some(root) = self.flawless(reply, &parser) else { return self.judge(reply, parser) };
        parser.recycle();
        Ok(Answer { tree: parser.tree, root, marks: Marks::default(), queries: Vec::new() })
    }

    /// The answer, if the reply is that alone and it needs no repair. There is then nothing to judge.
    #[inline]
    fn flawless(&self, reply: View<'_>, parser: &Parser) -> Option<NodeId> {
        let [only] = &parser.candidates[..] else { return None };
        let graph = self.graph();
        let value = parser.tree.at(reply.text, only.root);
        let is_flawless = only.ending == Ending::Closed
            && only.span.len() == reply.text.trim_matches([' ', '\n', '\r', '\t']).len()
            && parser.marks.is_empty()
            && parser.caveats.is_empty()
            && graph.oracle.is_none()
            && !self.settings(reply).encoding.may_wrap_root(graph)
            && is_plainly_wanted(graph, value)
            && (parser.fitting_root == Some(only.root)
                || shape::fits_beyond_suspicion(graph, ROOT, value))
            && !shape::is_template(value);
        is_flawless.then_some(only.root)
    }

    #[inline(never)]
    fn judge(&self, reply: View<'_>, parser: Parser) -> Result<Answer, Rejection> {
        let settings = self.settings(reply);
        let read = self.read(reply, Some(parser), settings);
        if self.graph().oracle.is_some()
            && let Some(answer) = self.valid_as_written(reply, &read)
        {
            return Ok(answer);
        }
        let faults = match read {
            Ok(answer) => return Ok(answer),
            Err(faults) => faults,
        };
        if self.mode == Mode::Salvage
            && let Ok(answer) = self.read(reply, None, Settings { mode: Mode::Salvage, ..settings })
        {
            return Ok(answer);
        }
        Err(self.rejection(reply, faults))
    }

    /// The answer in `text`, which is a reply up to where another value begins.
    pub(crate) fn answer_so_far(&self, text: &str, settings: Settings) -> Option<Answer> {
        let reply = text.view();
        self.read(reply, None, Settings { takes_queries: true, ..settings }).ok()
    }

    fn read(
        &self,
        reply: View<'_>,
        parser: Option<Parser>,
        settings: Settings,
    ) -> Result<Answer, Faults> {
        let mut selection = self.selection(reply, parser, settings);
        let mut fit = match selection.choose() {
            Ok(fit) => fit,
            Err(mut faults) => {
                if let [only] = &selection.misfits[..]
                    && only.kind == CandidateKind::Attempt
                    && settings.mode != Mode::Strict
                    && !settings.takes_queries
                    && let Some(warning) = selection.warning(&only.candidate)
                {
                    faults.issues.push(warning);
                }
                return Err(faults);
            }
        };
        let mut queries = std::mem::take(&mut fit.queries);
        if let Some(query) = selection.remark(&fit.candidate) {
            if !settings.takes_queries {
                return Err(query.into());
            }
            queries.push(query);
        }
        let (tree, root, marks) = selection.into_parts(fit);
        Ok(Answer { tree, root, marks, queries })
    }

    /// Why no text of `reply` could be accepted.
    #[inline]
    fn hindrance(&self, reply: View<'_>) -> Option<Issue> {
        if let Some(defect) = &self.graph().defect {
            let expected = "a type whose schema can be enforced";
            return Some(Issue::mismatch(
                Code::UnsupportedSchema,
                expected,
                format!("that {defect}"),
            ));
        }
        if self.graph().needs_source() && !self.leaves_sources {
            let expected = "a source, since the type has a sourced field";
            return Some(Issue::mismatch(Code::UnsupportedSchema, expected, "none"));
        }
        faults::withheld(reply)
    }

    /// Has `parser` read `reply` to its end.
    #[inline]
    fn feed(&self, View { text, finish, .. }: View<'_>, parser: &mut Parser) {
        let finished = finish == Some(Finish::Stop);
        parser.feed(Input { text, keys: &self.graph().keys, complete: true, finished }, &mut ());
    }

    #[inline]
    pub(super) fn selection<'a>(
        &'a self,
        reply: View<'a>,
        parser: Option<Parser>,
        settings: Settings,
    ) -> Selection<'a> {
        let mut parser = parser.unwrap_or_else(|| self.parser());
        self.feed(reply, &mut parser);
        Selection {
            graph: self.graph(),
            settings,
            allows_prose: self.allows_prose,
            witness: self.witness.as_deref(),
            reply,
            parser,
            misfits: Vec::new(),
            places: Vec::new(),
        }
    }

    /// Serde stops at its first refusal, and fitting does not look for those. So a reply that has
    /// failed is read once more, running each field's own parsing, to list them all.
    #[cold]
    pub(super) fn rejection(&self, reply: View<'_>, mut faults: Faults) -> Rejection {
        let settings = Settings { thorough: true, ..self.settings(reply) };
        let worth_it =
            self.graph().typed && faults.issues.iter().any(|issue| issue.layer() != Layer::Syntax);
        if worth_it && let Err(thorough) = self.read(reply, None, settings) {
            faults = thorough;
        }
        Rejection::new(faults.issues, faults.unlisted, reply.text)
    }
}
