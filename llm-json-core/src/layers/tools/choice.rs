//! Which tools a turn may call, and how many times.

use crate::base::outcome::{Code, Issue};
use crate::base::text::{counted, quoted};
use crate::schema::dialect::{Tool, ToolSet};

/// Whether a turn has calls. See [`Extractor::tool_choice`](crate::Extractor::tool_choice).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides.
    #[default]
    Auto,
    /// The model must answer, and call no tool.
    None,
    /// The model must call at least one tool.
    Any,
    /// The model must call the tool of this name, and no other.
    Named(String),
}

/// The caller's settings for which tools a turn may call.
#[derive(Clone, Default)]
pub(super) struct Offer {
    pub(super) choice: ToolChoice,
    pub(super) subset: Option<Vec<String>>,
    pub(super) is_one_at_a_time: bool,
}

impl Offer {
    /// The tools to send, or why there are none.
    pub(super) fn of(&self, all: &ToolSet) -> Result<ToolSet, String> {
        let mut tools = all.tools.clone();
        if let Some(names) = &self.subset {
            tools = named(&tools, names)?.into();
        }
        if let ToolChoice::Named(name) = &self.choice {
            tools = named(&tools, std::slice::from_ref(name))?.into();
        }
        let most = if self.is_one_at_a_time { 1 } else { usize::MAX };
        let calls = match self.choice {
            ToolChoice::Auto => 0..=most,
            ToolChoice::None => 0..=0,
            ToolChoice::Any | ToolChoice::Named(_) => 1..=most,
        };
        Ok(ToolSet { tools, calls })
    }

    /// The tools that the one was chosen from, if the turn is held to one.
    pub(super) fn listed(&self, all: &ToolSet) -> Option<ToolSet> {
        let ToolChoice::Named(_) = self.choice else { return None };
        Self { choice: ToolChoice::Auto, ..self.clone() }.of(all).ok()
    }
}

fn named(tools: &[Tool], names: &[String]) -> Result<Vec<Tool>, String> {
    let is_named = |tool: &Tool, name: &String| [&tool.name, &tool.wire_name].contains(&name);
    if let Some(name) = names.iter().find(|name| !tools.iter().any(|tool| is_named(tool, name))) {
        let known: Vec<String> = tools.iter().map(|tool| quoted(&tool.name)).collect();
        return Err(format!("the tool {} is not among {}", quoted(name), known.join(", ")));
    }
    if names.is_empty() {
        return Err(
            "`only_tools` names no tool; for a turn with no calls use `ToolChoice::None`".into()
        );
    }
    let mut chosen = Vec::new();
    for tool in tools {
        if names.iter().any(|name| is_named(tool, name)) {
            chosen.push(tool.clone());
        }
    }
    Ok(chosen)
}

/// The fault of a turn that has `count` calls, for a provider that does not enforce the choice.
pub(super) fn miscount(offered: &ToolSet, count: usize) -> Option<Issue> {
    if offered.calls.contains(&count) {
        return None;
    }
    let (code, expected) = match count {
        0 => (Code::TooShort, "a call to a tool"),
        _ if offered.may_call() => (Code::TooLong, "one call at a time"),
        _ => (Code::TooLong, "an answer with no call to a tool"),
    };
    Some(Issue::mismatch(code, expected, counted(count, "call")).with_path("calls".to_owned()))
}
