//! What the reader knows of the tools.

use crate::base::names::{Match, Spellings, Vocabulary, resembles};
use crate::schema::dialect::Tool;
use crate::schema::{Object, ROOT, Ty};

/// OpenAI's and Google's models know their tools by these, and sometimes write them.
const NAMESPACES: [&str; 2] = ["functions.", "default_api."];

#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) tools: &'a [Tool],
    /// Each leads to an index of `tools`.
    pub(crate) names: &'a Spellings,
    /// The keys of all arguments and of envelopes, which settle where a string ends.
    pub(crate) keys: &'a Vocabulary,
    /// How deep arguments may nest.
    pub(crate) max_depth: usize,
}

impl<'a> Known<'a> {
    pub(crate) fn named(self, name: &str) -> Option<(usize, Match)> {
        if let Some(found) = self.names.find(name) {
            return Some(found);
        }
        let bare = NAMESPACES.iter().find_map(|space| name.strip_prefix(space)).unwrap_or(name);
        let plain = bare.replace("\\_", "_");
        if plain == name {
            return None;
        }
        let (tool, _) = self.names.find(&plain)?;
        Some((tool, Match::Respelled))
    }

    pub(super) fn is_tool(self, name: &str) -> bool {
        self.named(name).is_some()
    }

    pub(super) fn signature(self, name: &str) -> Option<Signature<'a>> {
        self.named(name).map(|(index, _)| Signature(&self.tools[index]))
    }

    /// Whether `name` is a tool's, or may be a slip for one.
    pub(super) fn is_near(self, name: &str) -> bool {
        self.is_tool(name)
            || name.rsplit_once('.').is_some_and(|(_, last)| self.is_tool(last))
            || self.tools.iter().any(|tool| resembles(name, &tool.name))
    }
}

/// The arguments of one tool.
#[derive(Clone, Copy)]
pub(super) struct Signature<'a>(pub(super) &'a Tool);

impl<'a> Signature<'a> {
    fn object(self) -> Option<&'a Object> {
        self.0.arguments.0[ROOT].object()
    }

    pub(super) fn type_of(self, key: &str) -> Option<&'a Ty> {
        let object = self.object()?;
        let (index, _) = object.spellings.find(&key.replace("\\_", "_"))?;
        Some(&self.0.arguments.0[object.fields[index].ty])
    }

    /// Whether `key` is declared, or any key will do.
    pub(super) fn takes(self, key: &str) -> bool {
        self.object().is_none_or(Object::is_map) || self.type_of(key).is_some()
    }

    pub(super) fn needs_arguments(self) -> bool {
        self.object().is_some_and(|object| object.required > 0)
    }
}
