//! Reads a call's arguments, once, with the reader of all other replies.

use super::catalog::{Build, Catalog, unknown_tool};
use super::text::{Arguments, Written};
use crate::base::names::Match;
use crate::base::outcome::{Issue, Repair, RepairKind};
use crate::base::path;
use crate::base::tree::Cursor;
use crate::read::answer::Node;
use crate::read::decode::{Answer, Options};
use crate::run::retry::Rejected;
use crate::schema::dialect::ToolSet;
use std::ops::Range;

/// The arguments of a call to a known tool. The paths of its issues start at the arguments, and
/// their spans point into the reply.
pub(super) struct Input<'a> {
    catalog: &'a Catalog,
    pub(super) tool: usize,
    pub(super) options: Options,
    reply: &'a str,
    json: &'a Arguments,
    /// The repair that the tool's name took.
    renamed: Option<(RepairKind, Range<usize>)>,
}

impl<'a> Input<'a> {
    /// The input of a call that stands in `reply`, and must be to one of the tools `offered`.
    pub(super) fn of(
        catalog: &'a Catalog,
        offered: &ToolSet,
        written: &'a Written,
        reply: &'a str,
    ) -> Result<Self, Vec<Issue>> {
        let arguments = written.arguments.as_ref().map_err(|issue| vec![issue.clone()])?;
        let (tool, how) = match catalog.named(&written.name) {
            Some((tool, how)) if offered.has(catalog.tool(tool)) => (tool, how),
            _ => return Err(vec![unknown_tool(written, offered)]),
        };
        let renamed = match how {
            Match::Exact | Match::Alias => None,
            Match::Synonym => Some(RepairKind::Synonym),
            Match::Respelled => Some(RepairKind::ChoiceSpelling),
        };
        let mut options = Options { is_rereading: arguments.is_exact, ..catalog.options_for(tool) };
        // In `{"id": 7} dry_run=true` the words are one more argument. Quotes say nothing.
        let text = arguments.view().text.trim();
        options.allows_prose &= text.starts_with("'{") && text.ends_with("}'");
        let renamed = renamed.map(|kind| (kind, written.name_span.clone().unwrap_or_default()));
        Ok(Self { catalog, tool, options, reply, json: arguments, renamed })
    }

    pub(super) fn fit(&self) -> Result<Answer, Vec<Issue>> {
        let fitted = self.options.answer(self.json.view(), None);
        fitted.map_err(|rejection| self.placed(rejection.issues().to_vec()))
    }

    /// Arguments that are at fault, if they can be read whole.
    pub(super) fn draft(&self) -> Option<Node> {
        let draft = Rejected::in_reply(&self.options, self.json.view(), 0);
        draft.filter(Rejected::is_whole).map(|draft| draft.root)
    }

    pub(super) fn value<'t>(&'t self, fitted: &'t Answer) -> Cursor<'t> {
        fitted.value(self.json.view().text)
    }

    /// Hands the call to `build`, and gives its repairs, whose paths start at `path`.
    pub(super) fn build(
        &self,
        mut fitted: Answer,
        path: &str,
        build: &mut Build<'_>,
    ) -> Result<Vec<Repair>, Vec<Issue>> {
        let text = self.json.view().text;
        let built = self.catalog.build(self.tool, (text, &mut fitted.tree, fitted.root), build);
        built.map_err(|issues| self.placed(issues))?;

        let mut repairs = Vec::new();
        let mut add = |kind, span: Range<usize>, path: Option<&str>| {
            repairs.push(Repair::new(kind, span.clone(), path, &self.reply[span]));
        };
        for repair in fitted.into_repairs(text) {
            let span = self.json.in_reply(repair.span(), self.reply).unwrap_or_default();
            let path = repair.path().map(|inner| path::joined(path, inner));
            add(repair.kind(), span, path.as_deref());
        }
        if let Some((kind, span)) = self.renamed.clone() {
            add(kind, span, Some(path));
        }
        Ok(repairs)
    }

    fn placed(&self, issues: Vec<Issue>) -> Vec<Issue> {
        let mut placed = Vec::new();
        for issue in issues {
            if let Some(span) = issue.span()
                && let Some(span) = self.json.in_reply(span, self.reply)
            {
                let path = issue.path().to_owned();
                placed.push(issue.at(path, span));
            } else {
                placed.push(issue.unplaced());
            }
        }
        placed
    }
}
