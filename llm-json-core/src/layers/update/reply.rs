//! Reads a reply as operations on the stored value.

use super::operation::{Edit, Operation, verb};
use super::pointer::{Spot, Target};
use super::prompt::SLOTS;
use super::rewrite::{query_other_item, rewritten};
use super::stored::Stored;
use crate::base::number;
use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue, Layer, Mark, Marks, Rejection, Repair, RepairKind};
use crate::base::reply::View;
use crate::base::text::excerpt;
use crate::base::tree::{self, NodeId, Tree};
use crate::read::answer::{Kind, Node};
use crate::read::decode::{self, Options};
use crate::read::shape::{self, Settings, Slot};
use crate::run::retry::Rejected;
use crate::schema::{Encoding, Form, Schema, TypeGraph};
use std::borrow::Cow;
use std::sync::LazyLock;

/// What a provider is to enforce. A dialect with no free-form values has them as JSON text. Where a
/// grammar lets it, a small model leaves out the value that it is adding.
pub(super) static SENT: LazyLock<Schema> = LazyLock::new(|| {
    patch_schema(
        r#""required": ["op", "path", "value"], "properties": {
            "op": {"enum": ["replace", "add", "remove"]}, "path": {"type": "string"},
            "value": {"description": "null for remove"}}"#,
    )
});

/// What a reply is read as. It takes any `op`, so that a wrong one is a fault of its operation alone.
static READ: LazyLock<Schema> = LazyLock::new(|| {
    patch_schema(
        r#""required": ["op", "path"], "properties": {
            "op": {"type": "string"}, "from": {}, "path": {"type": "string"}, "value": {}}"#,
    )
});

fn patch_schema(keywords: &str) -> Schema {
    // A reply may be wrapped in either title.
    let item = format!(r#"{{"title": "operations", "type": "object", {keywords}}}"#);
    let list = format!(r#"{{"title": "patch", "type": "array", "items": {item}}}"#);
    list.parse().expect("the schema of a patch is valid")
}

#[derive(Default)]
pub(super) struct Patch {
    pub(super) operations: Vec<Operation>,
    /// What speaks against all of it.
    pub(super) faults: Vec<Issue>,
    pub(super) repairs: Vec<Repair>,
}

pub(super) struct PatchReader<'a> {
    pub(super) stored: &'a Stored,
    /// Those of the value's own type.
    pub(super) options: &'a Options,
    pub(super) reply: View<'a>,
    pub(super) attempt: usize,
}

impl PatchReader<'_> {
    pub(super) fn read(&self) -> Result<Patch, Rejection> {
        let mut answer = match self.patch_options().answer(self.reply, None) {
            Ok(answer) => answer,
            Err(rejection) => return self.whole_value().ok_or(rejection),
        };
        let items = answer.value(self.reply.text).children().ids();
        // `{"items": []}` is no wrapped patch if the type has such a field.
        if items.is_empty()
            && answer.repair_kinds().any(|kind| kind == RepairKind::Wrapper)
            && let Some(whole) = self.whole_value()
        {
            return Ok(whole);
        }
        let mut patch = Patch::default();
        for query in answer.queries() {
            patch.faults.push(query.clone().with_path(String::new()));
        }
        for item in items {
            self.add_operation(&mut answer.tree, item, &mut patch);
        }
        let mut repairs = answer.into_repairs(self.reply.text);
        repairs.append(&mut patch.repairs);
        Ok(Patch { repairs, ..patch })
    }

    /// The places that a reply names which cannot be read to its end.
    pub(super) fn fragments(&self) -> Vec<Operation> {
        let Some(draft) = self.patch_options().draft(self.reply) else { return Vec::new() };
        let mut operations = Vec::new();
        for written in Node::of(draft.value(), self.attempt).children {
            if let Ok(Some(target)) = self.target(&written) {
                let edit = Some(Edit { target, value: written.member("value").cloned() });
                operations.push(Operation { written: Some(written), edit, ..Operation::default() });
            }
        }
        operations
    }

    fn patch_options(&self) -> Options {
        // The type's keys tell the parser where a string with stray quotes ends.
        let mut graph = TypeGraph::clone(&READ.0);
        graph.keys.extend(&self.options.graph().keys);
        Options { schema: Cow::Owned(graph.into()), takes_queries: true, ..self.options.trusting() }
    }

    fn add_operation(&self, tree: &mut Tree, item: NodeId, patch: &mut Patch) {
        let item = tree.at(self.reply.text, item);
        let value = item.get("value").map(|value| value.id);
        let written = Node::of(item, self.attempt);
        let mut operation = Operation::default();
        match self.target(&written) {
            Ok(None) => return,
            // The other operations rest on what a test expected.
            Err(issue) if verb(&written) == "test" => return patch.faults.push(issue),
            Err(issue) => operation.faults.push(issue),
            Ok(Some(target)) => {
                let mut edit = Edit { target, value: None };
                if let Some(value) = value
                    && verb(&written) != "remove"
                {
                    let faults = &mut operation.faults;
                    edit.value =
                        Some(self.fitted(tree, value, &edit.target, faults, &mut patch.repairs));
                }
                operation.edit = Some(self.in_place(edit, &verb(&written), &mut operation.faults));
            }
        }
        if let Some(path) = written.member("path")
            && lacks_slash(&path.text)
        {
            let syntax = vec![Mark::new(RepairKind::KeySpelling, path.origin.span.clone())];
            let marks = Marks { syntax, ..Marks::default() };
            patch.repairs.append(&mut marks.into_repairs(self.reply.text));
        }
        patch.operations.push(Operation { written: Some(written), ..operation });
    }

    /// The place that an operation changes. A `test` that holds changes none.
    fn target(&self, written: &Node) -> Result<Option<Target>, Issue> {
        let verb = verb(written);
        let value = written.member("value");
        if !matches!(&*verb, "add" | "replace" | "remove" | "test") {
            let expected = r#"an "op" that is "replace", "add" or "remove""#;
            return Err(Issue::mismatch(Code::NotAChoice, expected, excerpt(&verb)));
        }
        let Some(path) = written.member("path") else {
            return Err(Issue::mismatch(Code::MissingKey, r#"a "path""#, "none"));
        };
        let mut pointer = path.text.to_string();
        if lacks_slash(&pointer) {
            if self.options.mode == Mode::Strict || pointer.contains(['.', '[']) {
                let expected = r#"a path as it is shown, with "/" before each step"#;
                return Err(Issue::mismatch(Code::Format, expected, excerpt(&pointer)));
            }
            pointer.insert(0, '/');
        }
        if value.is_none() && verb != "remove" {
            return Err(Issue::mismatch(Code::MissingKey, r#"a "value""#, "none"));
        }
        let target = self.stored.resolve(&pointer, &verb, value, self.options.graph())?;
        let old = self.stored.root.at(&target.path);
        // A grammar may make the model write something for a value that it has no use for.
        let is_filler =
            |value: &&Node| value.is_empty() || value.kind == Kind::Text && value.text.is_empty();
        let expected = match &*verb {
            "test" => value,
            "remove" if target.path.is_empty() => {
                return Err(Issue::mismatch(Code::Format, "the path of a part to remove", "\"\""));
            }
            "remove" => value.filter(|value| !is_filler(value)),
            _ => None,
        };
        let is_old = |value: &Node| match old.slot {
            Some(slot) => value.clone().typed(self.options.graph(), slot) == *old,
            None => value == old,
        };
        // An item that is to go may be called by one of its fields.
        let names_old = |value: &Node| {
            verb == "remove"
                && old.is_item
                && old.children.iter().any(|it| !it.is_item && it == value)
        };
        if let Some(value) = expected.filter(|value| !is_old(value) && !names_old(value)) {
            let expected = format!("the path of {}", value.shown());
            let found = format!("{}, which holds {}", excerpt(&pointer), old.shown());
            return Err(Issue::mismatch(Code::Ambiguous, expected, found));
        }
        Ok((verb != "test").then_some(target))
    }

    /// An operation's `value`, with the repairs that the type of its place allows.
    fn fitted(
        &self,
        tree: &mut Tree,
        value: NodeId,
        target: &Target,
        faults: &mut Vec<Issue>,
        repairs: &mut Vec<Repair>,
    ) -> Node {
        let (graph, text) = (self.options.graph(), self.reply.text);
        let Some(ty) = target.slot(self.stored, graph) else {
            return Node::of(tree.at(text, value), self.attempt);
        };
        let old = self.stored.root.at(&target.path);
        let in_list = target.is_gap() || target.spot == Spot::Value && old.is_item;
        let settings = Settings {
            encoding: Encoding::default(),
            runs_checks: false,
            takes_queries: true,
            denies_unknown_keys: !self.options.schema.is_lenient(),
            ..self.options.settings(self.reply)
        };
        restore_bare_text(tree, value, text);
        let slot = Slot { ty, in_list, field: None };
        let mut findings = shape::fit_part(graph, settings, text, tree, value, slot);
        faults.append(&mut findings.issues);
        faults.append(&mut findings.queries);
        let marks = Marks { syntax: Vec::new(), shape: findings.repairs };
        repairs.append(&mut marks.into_repairs(text));
        let value = Node::of(tree.at(text, value), self.attempt).typed(graph, ty);
        if SLOTS.contains(&&*value.text) {
            let expected = "a real value, and no placeholder";
            faults.push(Issue::mismatch(Code::Query, expected, value.shown()));
        }
        if self.is_other_tag(target, &value) {
            let hint = "to change the variant, replace the whole object that has this key";
            let issue = Issue::mismatch(Code::Ambiguous, old.shown(), value.shown());
            *faults = vec![issue.hint(Some(hint.to_owned()))];
        }
        value
    }

    /// Whether `value`, at `target`, would name another variant than that of the object there.
    fn is_other_tag(&self, target: &Target, value: &Node) -> bool {
        let graph = self.options.graph();
        let Some((&position, path)) = target.path.split_last() else { return false };
        let holder = self.stored.root.at(path);
        let old = &holder.children[position];
        let mut form = holder.slot.map(|slot| &graph[slot].form);
        while let Some(Form::Optional { some, .. }) = form {
            form = Some(&graph[*some].form);
        }
        let Some(Form::Union(union)) = form else { return false };
        let Some(tag) = &union.tag else { return false };
        *tag.key == *old.key && old != value && tag.branch_named(&value.text).is_some()
    }

    /// `edit`, with all that its value repeats of the old one taken from that.
    fn in_place(&self, edit: Edit, verb: &str, faults: &mut Vec<Issue>) -> Edit {
        let Edit { target, value } = edit;
        let Some(new) = value.clone().filter(|_| target.spot == Spot::Value) else {
            return Edit { target, value };
        };
        let is_cleared = verb == "replace" && new.children.is_empty();
        faults.extend(query_other_item(self.stored, &target.path, &new, self.options.graph()));
        let (new, lost) = rewritten(self.stored.root.at(&target.path), new, self.options.graph());
        if let Some(first) = lost.first().filter(|_| !is_cleared) {
            let name =
                if first.key.is_empty() { String::new() } else { excerpt(&first.key) + ": " };
            let more = if lost.len() > 1 { " and more" } else { "" };
            let found = format!("one that drops {name}{}{more}", first.shown());
            // A part may be meant to be replaced by less. The whole is what models forget parts of.
            let code = if target.path.is_empty() { Code::ItemsLost } else { Code::Query };
            let hint = "write an operation for each part that is to be added, replaced or removed";
            let issue = Issue::mismatch(code, "a change that keeps the rest", found);
            faults.retain(|fault| fault.code() != Code::MissingKey);
            faults.push(issue.hint(Some(hint.to_owned())));
        }
        Edit { target, value: Some(new) }
    }

    /// The reply as the whole new value, if it is a try at that.
    fn whole_value(&self) -> Option<Patch> {
        // Any constraint was that of a patch.
        let reply = View { constraint: None, ..self.reply };
        let whole = Rejected::in_reply(self.options, reply, self.attempt)?;
        let is_of_other_form = |issue: &Issue| {
            issue.layer() == Layer::Syntax
                || matches!(issue.code(), Code::UnknownKey | Code::SchemaEcho)
        };
        let has_field = whole.root.children.iter().any(|child| !child.is_item);
        let mut has_operation = false;
        whole.root.for_each(&mut |node| has_operation |= is_like_operation(node));
        if !whole.is_whole()
            || whole.root.ty.is_none()
            || whole.root.is_empty() && !has_field
            || has_operation
            || whole.issues.iter().any(is_of_other_form)
            || decode::withheld(reply).is_some()
        {
            return None;
        }
        let Rejected { root, issues: mut faults, repairs, .. } = whole;
        let edit = Edit { target: Target::default(), value: Some(root) };
        let edit = Some(self.in_place(edit, "", &mut faults));
        let operations = vec![Operation { edit, faults, ..Operation::default() }];
        Some(Patch { operations, faults: Vec::new(), repairs })
    }
}

fn lacks_slash(path: &str) -> bool {
    !path.is_empty() && !path.starts_with('/')
}

fn is_like_operation(node: &Node) -> bool {
    matches!(&*verb(node), "add" | "replace" | "remove" | "move" | "copy" | "test")
        && ["path", "value"].iter().any(|key| node.member(key).is_some())
}

/// With no type to go by, `+4930123` was read as a number. In the place of a string it keeps its sign.
fn restore_bare_text(tree: &mut Tree, node: NodeId, reply: &str) {
    let value = tree.at(reply, node);
    let written = reply.get(value.span()).unwrap_or_default();
    let children = value.children().ids();
    if value.kind().is_number()
        && written != value.text()
        && number::respell(written).as_deref() == Some(value.text())
    {
        tree[node].body = tree.own(written);
        tree[node].kind = tree::Kind::Bare;
    }
    for child in children {
        restore_bare_text(tree, child, reply);
    }
}
