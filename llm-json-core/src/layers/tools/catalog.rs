//! All of a toolbox that does not depend on its type, so that it is compiled once.

use super::tagging::{OwnChecks, Tagging};
use super::text::{Known, Written};
use super::variants::Variants;
use crate::base::names::{Match, Spellings, Vocabulary, resembles, share_a_word, words};
use crate::base::outcome::{Code, Issue, Rejection};
use crate::base::path;
use crate::base::reply::{View, Viewable};
use crate::base::text::{excerpt, quoted};
use crate::base::tree::{Cursor, DeError, Kind, Node, NodeId, Slice, Tree};
use crate::read::decode::{self, Options};
use crate::read::shape::{self, ARGUMENT_KEYS, NAME_KEYS, Settings};
use crate::schema::dialect::{Tool, ToolSet};
use crate::schema::{Encoding, Schema, SchemaError, alternatives};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::Arc;

/// Is given a tool and the JSON of a call to it, to make the caller's value of.
pub(super) type Build<'a> = dyn FnMut(&Tool, Cursor<'_>) -> Result<(), DeError> + 'a;

#[derive(Clone)]
pub(super) struct Catalog {
    pub(super) set: ToolSet,
    /// How calls are read. Each tool has its own schema, so the one in here is unused.
    pub(super) options: Options,
    index: Arc<Index>,
}

struct Index {
    names: Spellings,
    /// The keys of all arguments and of envelopes, which settle where a string ends.
    keys: Vocabulary,
    taggings: Vec<(Tagging, OwnChecks)>,
}

impl Catalog {
    pub(super) fn new(variants: Variants) -> Result<Self, SchemaError> {
        let Variants { tools, taggings, mut names } = variants;
        let mut keys = Vocabulary::default();
        for key in NAME_KEYS.iter().chain(ARGUMENT_KEYS) {
            keys.insert(key, false);
        }
        for (index, tool) in tools.iter().enumerate() {
            names.insert(&tool.name, index, Match::Exact);
            names.insert(&tool.wire_name, index, Match::Alias);
            keys.extend(&tool.arguments.0.keys);
        }
        Ok(Self {
            set: ToolSet::new(tools)?,
            options: Options::new(Cow::Borrowed(Schema::of::<Value>())),
            index: Arc::new(Index { names, keys, taggings }),
        })
    }

    pub(super) fn tool(&self, index: usize) -> &Tool {
        &self.set.tools[index]
    }

    /// Whether the tools are the variants of an enum, and not known only at run time.
    pub(super) fn is_enum(&self) -> bool {
        !self.index.taggings.iter().all(|(tagging, _)| matches!(tagging, Tagging::None))
    }

    pub(super) fn named(&self, name: &str) -> Option<(usize, Match)> {
        self.known().named(name)
    }

    pub(super) fn known(&self) -> Known<'_> {
        let Index { names, keys, .. } = &*self.index;
        Known { tools: &self.set.tools, names, keys, max_depth: self.options.limits.depth }
    }

    /// How the arguments of a tool are read.
    pub(super) fn options_for(&self, tool: usize) -> Options {
        Options {
            schema: Cow::Owned(self.tool(tool).arguments.clone()),
            encoding: Some(Encoding::SELF_EVIDENT),
            denies_unknown_keys: true,
            ..self.options.clone()
        }
    }

    pub(super) fn within_limits<'a>(&self, reply: View<'a>) -> Result<View<'a>, Rejection> {
        if reply.text.len() > self.options.limits.bytes {
            return Err(decode::too_large(reply.text, self.options.limits));
        }
        let Some(issue) = decode::withheld(reply) else { return Ok(reply) };
        Err(Rejection::new(vec![issue], 0, reply.text))
    }

    /// Tags the fitted `arguments` as their enum does, runs its own checks and hands them to `build`.
    pub(super) fn build(
        &self,
        index: usize,
        (text, tree, arguments): (&str, &mut Tree, NodeId),
        build: &mut Build<'_>,
    ) -> Result<(), Vec<Issue>> {
        let tool = self.tool(index);
        let (tagging, checks) = &self.index.taggings[index];
        let input = match tree.at(text, arguments).get(Encoding::VALUE) {
            _ if !tool.is_wrapped => arguments,
            Some(value) => value.id,
            None => tree.push(Node::new(Kind::Null, Slice::default(), tree[arguments].span)),
        };
        let tagged = tagging.wrap(&tool.name, tree, input);
        let settings = self.options.settings(text.view());
        let mut issues = checks.run(settings, text, tree, tagged);
        if issues.is_empty() {
            let Err(error) = build(tool, tree.at(text, tagged)) else { return Ok(()) };
            issues.push(shape::refusal(&error, tree.at(text, tagged), String::new()));
            // Serde stops at its first refusal, and the model should hear of them all.
            let thorough = Settings { thorough: true, ..settings };
            let all = shape::fit(&tool.arguments.0, thorough, text, tree, arguments).issues;
            if !all.is_empty() {
                return Err(all);
            }
        }
        let outer = if tool.is_wrapped { Encoding::VALUE } else { "" };
        let mut in_arguments = Vec::new();
        for issue in issues {
            let path = path::joined(outer, tagging.inside(&tool.name, issue.path()));
            in_arguments.push(issue.with_path(path));
        }
        Err(in_arguments)
    }
}

/// The issue for a call to a tool that is not among those `offered`.
pub(super) fn unknown_tool(written: &Written, offered: &ToolSet) -> Issue {
    let own_words = words(&written.name);
    let near = (offered.names().find(|name| resembles(&written.name, name)))
        .or_else(|| offered.names().find(|name| share_a_word(&own_words, &words(name))));
    let expected = format!("a tool that is {}", alternatives(offered.names().map(quoted)));
    let issue = Issue::mismatch(Code::UnknownTool, expected, excerpt(&written.name))
        .hint(near.map(|name| format!("did you mean {}?", quoted(name))));
    match written.name_span.clone() {
        Some(span) => issue.at(String::new(), span),
        None => issue,
    }
}
