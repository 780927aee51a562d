//! Holds an answer to all that it must pass: its rules, its sources and the answers before it.

use super::config::PromptConfig;
use super::reading::{Findings, Reading};
use crate::base::outcome::{Code, Doubt, Issue, Parsed, Reason, Rejection, Repair};
use crate::base::reply::{View, Viewable};
use crate::base::suspect::Suspicion;
use crate::model::prompt::Example;
use crate::read::answer::{Build, Node};
use crate::read::decode::Options;
use crate::run::retry::{EarlierAnswers, Given, Guard, Rejected, Remarks};
use crate::schema::ROOT;
use crate::source::{
    CAN_HAVE_SOURCES, Known, ListFindings, RowObjections, RowQueries, SourceCheck,
};
use std::borrow::Cow;
use std::sync::Arc;

/// A question about rows shows at most so many times the size of a piece.
const MAX_PIECES_OF_ROWS: usize = 8;

pub(super) struct Reader {
    pub(super) options: Options,
    pub(super) source_check: SourceCheck,
    /// Where a value that a retry puts in must be found.
    pub(super) given: Arc<Given>,
    /// It has the examples, which a model may copy.
    prompts: Arc<PromptConfig>,
    pub(super) earlier: EarlierAnswers,
    pub(super) guard: Guard,
    /// Whether anyone will look at the answer as JSON or as a tree.
    pub(super) keeps_answer: bool,
    /// The queries that this model has been asked, each with the value that it was about.
    pub(super) queries: Vec<(Issue, Option<Node>)>,
    /// The rows that it has been asked about, unless it reads only a piece of the answer.
    pub(super) rows: Option<RowQueries>,
    /// The rows that the latest answer left out, and that are to be asked for.
    pub(super) rows_to_ask: Option<ListFindings>,
    /// What the searches of its pieces found, for an answer that has just been merged from them.
    pub(super) known: Option<Known>,
    /// What stays to be said while an answer is mended part by part.
    pub(super) remarks: Remarks,
    pub(super) kept_repairs: Vec<(usize, Vec<Repair>)>,
}

impl Reader {
    pub(super) fn new(
        options: Options,
        source_check: SourceCheck,
        given: Given,
        prompts: Arc<PromptConfig>,
        keeps_answer: bool,
    ) -> Self {
        let given = Arc::new(given);
        Self {
            options: Options { witness: Some(given.clone()), ..options },
            prompts,
            source_check,
            given,
            earlier: EarlierAnswers::default(),
            guard: Guard::default(),
            keeps_answer,
            queries: Vec::new(),
            rows: Some(RowQueries::default()),
            rows_to_ask: None,
            known: None,
            remarks: Remarks::default(),
            kept_repairs: Vec::new(),
        }
    }

    pub(super) fn seek_in(&mut self, given: Given) {
        self.given = Arc::new(given);
        self.options.witness = Some(self.given.clone());
    }

    /// Whether the rules are all that an answer has to pass.
    pub(super) fn is_plain(&self) -> bool {
        self.earlier.is_empty()
            && self.guard.is_empty()
            && self.queries.is_empty()
            && self.prompts.examples.is_empty()
            && self.source_check.sources.is_empty()
    }

    /// Reads the reply to `attempt` as a whole answer.
    pub(super) fn whole(
        &mut self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
        build: Build<'_>,
    ) -> Reading<()> {
        let (root, repairs, confirmed) = match self.fit(options, reply, attempt, build) {
            Ok(fitted) => fitted,
            Err(rejection) => return Err(self.with_source_faults(rejection, reply)).into(),
        };
        let earlier_remarks = std::mem::take(&mut self.remarks);
        let earlier_repairs = std::mem::take(&mut self.kept_repairs);
        for query in &confirmed {
            self.remarks.add(query.confirmed());
        }
        let reading = self.settle(Cow::Owned(root), repairs, reply.text, false);
        if reading.result.as_ref().is_err_and(is_about_loss) {
            self.remarks = earlier_remarks;
            self.kept_repairs = earlier_repairs;
        }
        reading
    }

    /// Reads an answer from a log, which must still pass today's rules.
    pub(super) fn restore(
        &mut self,
        options: &Options,
        answer: View<'_>,
        build: Build<'_>,
    ) -> Reading<()> {
        match options.answer(answer, None) {
            Ok(read) => {
                let root = Node::of(read.value(answer.text), 0).typed(options.graph(), ROOT);
                self.merged_with(options, &root, Vec::new(), build)
            }
            Err(rejection) => Err(rejection).into(),
        }
    }

    /// Reads what can be kept of a reply. Its status says that it may be incomplete.
    pub(super) fn salvage(
        &mut self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
        build: Build<'_>,
    ) -> Reading<()> {
        self.earlier = EarlierAnswers::default();
        self.whole(options, reply, attempt, build)
    }

    /// The reply's answer, with its repairs and the queries that it confirms.
    fn fit(
        &self,
        options: &Options,
        reply: View<'_>,
        attempt: usize,
        build: Build<'_>,
    ) -> Result<(Node, Vec<Repair>, Vec<Issue>), Rejection> {
        let answer = options.answer(reply, None).or_else(|rejection| {
            let may_confirm = !self.queries.is_empty()
                && rejection.issues().iter().any(|issue| issue.code() == Code::Query);
            if !may_confirm {
                return Err(rejection);
            }
            let as_written = Options { takes_queries: true, ..options.clone() };
            as_written.answer(reply, None).or(Err(rejection))
        })?;
        let fitted = answer.value(reply.text);
        let root = Node::of(fitted, attempt).typed(options.graph(), ROOT);
        let mut queries = answer.queries().to_vec();
        queries.extend(self.copied_example(&root));
        if !queries.iter().all(|query| self.was_asked(query, &root)) {
            return Err(Rejection::new(queries, 0, reply.text));
        }
        build(fitted).map_err(|error| options.refusal(reply, fitted, &error))?;
        Ok((root, answer.into_repairs(reply.text), queries))
    }

    fn was_asked(&self, query: &Issue, root: &Node) -> bool {
        self.queries.iter().any(|(asked, value)| {
            (asked.path(), asked.found()) == (query.path(), query.found())
                && value.as_ref().zip(root.get(query.path())).is_none_or(|(was, is)| was == is)
        })
    }

    /// The query for an answer that is an example's, and not this task's.
    fn copied_example(&self, root: &Node) -> Option<Issue> {
        let graph = self.options.graph();
        let is_copied = |example: &Example| {
            let answer = &example.answer;
            let read = self.options.rereading().answer(answer.view(), None);
            read.is_ok_and(|read| Node::of(read.value(answer), 0).typed(graph, ROOT) == *root)
                && self.given.lacks_value_of_example(&example.input(), root, graph)
        };
        let expected = "the answer to this task";
        (self.prompts.examples.iter().any(is_copied))
            .then(|| Issue::mismatch(Code::Query, expected, "the answer to an example"))
    }

    /// `rejection`, with what is not in the source, so that one retry can mend it all.
    fn with_source_faults(&self, rejection: Rejection, reply: View<'_>) -> Rejection {
        let graph = self.options.graph();
        if !graph.needs_source() || self.source_check.sources.is_empty() {
            return rejection;
        }
        match Rejected::in_reply(&self.options, reply, 0).filter(Rejected::is_whole) {
            Some(draft) => rejection.and(self.source_check.ground(&draft.root, graph).faults),
            None => rejection,
        }
    }

    /// Reads an answer that was put together from parts, of which the last took `repairs`.
    pub(super) fn merged(
        &mut self,
        root: &Node,
        repairs: Vec<Repair>,
        build: Build<'_>,
    ) -> Reading<()> {
        self.merged_with(&self.options.clone(), root, repairs, build)
    }

    fn merged_with(
        &mut self,
        options: &Options,
        root: &Node,
        repairs: Vec<Repair>,
        build: Build<'_>,
    ) -> Reading<()> {
        let mut laid_out = root.laid_out();
        let reading = match laid_out.check(options, build) {
            Ok(()) => {
                let queries = options.suspects(&laid_out.json, &mut laid_out.tree, laid_out.root);
                drop(laid_out.tree);
                self.settle_merged(root, repairs, &laid_out.json, queries)
            }
            Err(rejection) => {
                let faults = self.source_check.ground(root, self.options.graph()).faults;
                Err(rejection.and(faults.into_iter().map(Issue::unplaced).collect())).into()
            }
        };
        Reading { merged: Some(laid_out.json), ..reading }
    }

    /// The suspects of its parts are judged here, where each has its place in the whole.
    fn settle_merged(
        &mut self,
        root: &Node,
        repairs: Vec<Repair>,
        json: &str,
        mut queries: Vec<Issue>,
    ) -> Reading<()> {
        // A piece was asked about its own, but could not know that the whole needs a value.
        queries.retain(|query| {
            let is_of_piece = root
                .get(query.path())
                .is_some_and(|node| node.origin.piece.is_some() || node.is_container());
            !(self.guard.is_of_pieces && is_of_piece)
                || query.suspicion() == Some(Suspicion::NoValue)
        });
        if !queries.iter().all(|query| self.was_asked(query, root)) {
            return Err(Rejection::new(queries, 0, json)).into();
        }
        let kept = self.remarks.clone();
        for query in &queries {
            self.remarks.add(query.confirmed());
        }
        let reading = self.settle(Cow::Borrowed(root), repairs, json, true);
        self.remarks = kept;
        reading
    }

    /// Holds `root`, which has passed its rules, to the answers before it and to its sources.
    fn settle(
        &mut self,
        root: Cow<'_, Node>,
        repairs: Vec<Repair>,
        text: &str,
        is_merged: bool,
    ) -> Reading<()> {
        let mut remarks = self.remarks.clone();
        // A salvaged value says by its status that it may be incomplete.
        if !repairs.iter().any(Repair::is_lossy) {
            match self.earlier.hold(&root) {
                Ok(more) => remarks.extend(more),
                Err(losses) => return Err(Rejection::new(losses, 0, text)).into(),
            }
        }
        let objections = self.guard.hold(&root, &self.given, self.options.graph());
        let (found, lists) = match self.rows {
            Some(_) => {
                self.source_check.ground_lists(&root, self.known.take(), self.options.graph())
            }
            None => (self.source_check.ground(&root, self.options.graph()), Vec::new()),
        };
        let mut faults = found.faults;
        faults.extend(objections.issues);
        let mut of_rows = RowObjections::default();
        if CAN_HAVE_SOURCES
            && let Some(rows) = &mut self.rows
            && faults.is_empty()
        {
            let longest = self.source_check.pieces.iter().map(|one| one.text.text().len()).max();
            let max_bytes = longest.map_or(usize::MAX, |bytes| bytes * MAX_PIECES_OF_ROWS);
            of_rows = rows.raise(lists, &root, max_bytes);
        }
        self.rows_to_ask = of_rows.to_ask;
        faults.extend(of_rows.faults);
        if !faults.is_empty() {
            let placed = |issue: Issue| if is_merged { issue.unplaced() } else { issue };
            return Err(Rejection::new(faults.into_iter().map(placed).collect(), 0, text)).into();
        }
        for doubt in objections.doubts {
            remarks.add(doubt);
        }
        remarks.doubts.extend(found.doubts);
        remarks.doubts.extend(of_rows.doubts);
        let mut reading = self.accepted(self.keeps_answer.then(|| root.into_owned()), repairs);
        reading.warnings = remarks.warnings;
        reading.findings.doubts = remarks.doubts;
        reading.findings.queries = of_rows.queries;
        reading.findings.evidence = found.evidence;
        reading.findings.places = found.places;
        reading.findings.kept_repairs.clone_from(&self.kept_repairs);
        reading
    }

    /// The reading of an answer that has passed everything.
    pub(super) fn accepted(&self, root: Option<Node>, repairs: Vec<Repair>) -> Reading<()> {
        let tree = if self.keeps_answer { root } else { None };
        let answer = tree.as_ref().map(Node::to_json);
        Reading {
            answer,
            findings: Findings { tree, ..Findings::default() },
            ..Ok(Parsed { value: (), repairs }).into()
        }
    }

    /// Notes the queries of `rejection`, which are about to be asked.
    pub(super) fn note_queries(&mut self, rejection: &Rejection, root: Option<&Node>) {
        let queries = rejection.issues().iter().filter(|issue| issue.is_query_of_reader());
        let value =
            |query: &Issue| root?.get(query.path()).filter(|value| !value.is_container()).cloned();
        self.queries.extend(queries.map(|query| (query.clone(), value(query))));
    }
}

impl Issue {
    /// The doubt that is left of this query once the model has answered it with the same again.
    pub(crate) fn confirmed(&self) -> Doubt {
        let said = self.message();
        let message =
            format!("the model wrote it again when asked, so it was taken as written: {said}");
        Doubt::new(self.path(), Reason::Queried, message)
    }
}

/// Whether an answer was rejected for what it lost or changed of an earlier one.
pub(super) fn is_about_loss(rejection: &Rejection) -> bool {
    rejection.issues().iter().any(is_loss)
}

pub(super) fn is_loss(issue: &Issue) -> bool {
    matches!(issue.code(), Code::ItemsLost | Code::Changed)
}
