//! The faulty parts of an answer: asking for them alone, and merging the reply in.

mod among_others;
mod in_place;
mod lead_in;
#[cfg(feature = "sources")]
mod passage;

use super::passed::Passed;
use super::place::{Place, SAVING, is_of_one_value};
use super::rejected::Rejected;
use crate::base::order::Order;
use crate::base::outcome::{Code, Issue, Rejection, Repair, RepairKind};
use crate::base::path;
use crate::base::reply::{View, estimate_tokens};
use crate::base::tree;
use crate::model::prompt::{AskedPart, NULL_FOR_GAP};
use crate::read::answer::{Kind, Node};
use crate::read::decode::Options;
use crate::schema::{Field, Form, ROOT, Rule, Schema, Ty, TyId, TypeGraph};
use crate::source::Source;
use serde::de::IgnoredAny;
use std::borrow::Cow;

/// Below this size, the whole answer costs about as much as the words that ask for a part.
const SIZEABLE_BYTES: usize = 512;
/// Faults in more places than this share a cause, which the model had better mend at its root.
const MAX_PARTS: usize = 25;

pub(crate) struct Targets {
    /// The answer that the parts are of.
    passed: Passed,
    places: Vec<Place>,
    asked: Vec<AskedPart>,
    /// Reads the reply: an object with a key for each part.
    parts: Options,
    whole: Options,
    whole_with_gaps: Option<Schema>,
    /// The keys that the reply is to have: those of the parts, and any that lead in to them.
    keys: Vec<String>,
}

/// An answer with new parts in it.
pub(crate) struct Merged {
    pub(crate) root: Node,
    /// Those that reading the parts took.
    pub(crate) repairs: Vec<Repair>,
}

impl Targets {
    /// The items or fields that hold all of `rejected`'s issues, to be shown and corrected.
    pub(crate) fn to_correct(whole: &Options, rejected: &Rejected) -> Option<Self> {
        let Rejected { root, issues, .. } = rejected;
        let graph = whole.graph();
        let size = root.size();
        let places = places_of(rejected, |issue| Place::of(issue, root, size, graph))?;
        let stem = stem_of_keys(graph);
        let mut asked = Vec::new();
        for (index, place) in places.iter().enumerate() {
            let mut part = place.shown(numbered_key(&stem, index), issues, root);
            // Only a check or the source can mean that an item should not be there at all.
            let may_go = |issue: &Issue| matches!(issue.code(), Code::Check | Code::NotInSource);
            part.is_removable = place.is_in_list(root)
                && !graph[place.ty].takes(tree::Kind::Null)
                && part.issues.iter().any(may_go);
            asked.push(part);
        }
        Some(Self::new(whole, rejected, places, asked))
    }

    /// The fields at fault, to be read from the task again, unless some issue is not one field's.
    pub(crate) fn afresh(whole: &Options, rejected: &Rejected) -> Option<Self> {
        let Rejected { root, issues, .. } = rejected;
        let graph = whole.graph();
        if !issues.iter().all(is_of_one_value) {
            return None;
        }
        let places = places_of(rejected, |issue| Place::of_field(issue, root, graph))?;
        let stem = stem_of_keys(graph);
        let mut asked = Vec::new();
        for (index, place) in places.iter().enumerate() {
            // A small model knows what to look for only by the field's own name.
            let name = place.name(root);
            let is_shared = places.iter().filter(|other| other.name(root) == name).count() > 1;
            let is_taken = place.depth() > 1 && graph.declares(ROOT, name);
            let key =
                if is_shared || is_taken { numbered_key(&stem, index) } else { name.to_owned() };
            let mut part = place.afresh(key, issues, root, &places)?;
            part.has_unshown_rule = graph.any_branch(place.ty, &has_remote_rule);
            asked.push(part);
        }
        Some(Self::new(whole, rejected, places, asked))
    }

    fn new(
        whole: &Options,
        rejected: &Rejected,
        places: Vec<Place>,
        asked: Vec<AskedPart>,
    ) -> Self {
        let schema = schema_of(&places, &asked, &rejected.root, whole.graph());
        let parts = Options { schema: Cow::Owned(schema), ..whole.trusting() };
        let whole_with_gaps = with_gaps(&asked, &rejected.root, whole.graph());
        let keys = asked.iter().map(|part| part.key.clone()).collect();
        let passed = Passed::in_rejected(rejected);
        Self { passed, places, asked, parts, whole: whole.clone(), whole_with_gaps, keys }
    }

    /// Whether asking for these alone clearly costs less than asking for the whole.
    pub(crate) fn pay(&self) -> bool {
        let root = &self.passed.root;
        let parts: usize =
            self.places.iter().filter_map(|place| place.value(root)).map(Node::size).sum();
        root.size() >= SIZEABLE_BYTES && parts * SAVING <= root.size()
    }

    /// Whether they are the answer's own fields, and it would cost little if the model sent them all.
    pub(crate) fn are_fields_of_short_answer(&self) -> bool {
        self.passed.root.size() < SIZEABLE_BYTES && self.asked.iter().all(AskedPart::is_top_level)
    }

    /// Whether they are the answer's own fields, and the schema that is sent for the whole lets each gap
    /// stay null. If it `offers_null`, it does so for strings and numbers.
    pub(crate) fn can_be_asked_in_whole(&self, offers_null: bool) -> bool {
        let graph = self.whole.graph();
        std::iter::zip(&self.places, &self.asked).all(|(place, part)| {
            let ty = &graph[place.ty];
            let is_offered = offers_null
                && matches!(ty.form, Form::String | Form::Integer | Form::Number | Form::Decimal)
                && !ty.is_choice();
            part.is_top_level() && (!part.is_gap || is_offered)
        })
    }

    /// About how many tokens the whole answer takes.
    pub(crate) fn tokens_of_whole(&self) -> u64 {
        estimate_tokens(&self.passed.root.to_json())
    }

    /// The stretches of `sources` that are enough to read them from, if there is reason to think any are.
    /// A gap has none, since only all of a source can show that it lacks a value.
    #[cfg(feature = "sources")]
    pub(crate) fn passage(&self, sources: &[Source]) -> Option<Vec<Source>> {
        if self.asked.iter().any(|part| part.is_gap || part.context.is_empty()) {
            return None;
        }
        passage::of(&self.places, &self.passed.root, self.whole.graph(), sources)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.parts.schema
    }

    /// The schema of the whole with null offered for each gap, if the model found no value for one of
    /// its own fields. A key that was only left out may be a slip.
    pub(crate) fn whole_with_gaps(&self) -> Option<&Schema> {
        self.whole_with_gaps.as_ref()
    }

    pub(crate) fn keys(&self) -> &[String] {
        &self.keys
    }

    pub(crate) fn asked(&self) -> &[AskedPart] {
        &self.asked
    }

    fn is_asked(&self, key: &str) -> bool {
        self.asked.iter().any(|part| part.key == key)
    }

    /// Whether any of `issues` lies in one of the parts.
    pub(crate) fn hold_any(&self, issues: &[Issue]) -> bool {
        issues.iter().any(|issue| self.places.iter().any(|place| place.holds(issue.path())))
    }

    /// The pieces of a long source that the parts came from.
    pub(crate) fn pieces(&self) -> Vec<usize> {
        let mut pieces = Vec::new();
        for place in &self.places {
            self.passed.root.at(&place.path).for_each(&mut |node| pieces.extend(node.origin.piece));
        }
        pieces.sort_unstable();
        pieces.dedup();
        pieces
    }

    /// Whether `root` has a key that only a part has, and so is no try at the whole.
    pub(crate) fn are_named_in(&self, root: &Node) -> bool {
        let is_of_whole = |key: &str| {
            self.passed.root.member(key).is_some() || self.whole.graph().declares(ROOT, key)
        };
        self.asked.iter().any(|part| root.member(&part.key).is_some() && !is_of_whole(&part.key))
    }

    /// Reads the reply as it was asked for, and gives the parts under their keys.
    ///
    /// # Errors
    ///
    /// With issues that have their paths in the whole answer.
    pub(crate) fn read(&self, reply: View<'_>, attempt: usize) -> Result<Merged, Rejection> {
        let in_whole = |issue: Issue| {
            let within = |part: &AskedPart| {
                Some(path::joined(&part.path, path::strip_key(issue.path(), &part.key)?))
            };
            match self.asked.iter().find_map(within) {
                Some(path) => issue.with_path(path),
                None => issue,
            }
        };
        let answer =
            self.parts.answer(reply, None).map_err(|rejection| rejection.map_issues(in_whole))?;
        let root = Node::of(answer.value(reply.text), attempt);
        Ok(Merged { root, repairs: answer.into_repairs(reply.text) })
    }

    /// The same for parts that break rules, or that are left out where they may be null.
    pub(crate) fn read_faulty(&self, reply: View<'_>, attempt: usize) -> Option<Merged> {
        let draft = Rejected::in_reply(&self.parts, reply, attempt)?.if_whole_and_sound()?;
        let may_leave_out = draft.lacks_only_what_it_left_out();
        let Rejected { root, repairs, .. } = draft;
        let is_answered =
            |part: &AskedPart| root.member(&part.key).is_some() || part.is_gap && may_leave_out;
        let is_answer = root.is_null() || root.kind == Kind::Object;
        (is_answer && self.asked.iter().all(is_answered)).then_some(Merged { root, repairs })
    }

    /// The same for the one part that was asked for, written without its key, and whether it is faulty.
    /// It must be just that: a reply that had to be unwrapped or trimmed may be something else.
    pub(crate) fn read_only_part(&self, reply: View<'_>, attempt: usize) -> Option<(Merged, bool)> {
        let ([place], [asked]) = (&self.places[..], &self.asked[..]) else { return None };
        let options = self.whole.rooted_at(place.ty);
        let draft = Rejected::in_reply(&options, reply, attempt)?.if_whole_and_sound()?;
        let is_reshaped = draft.repairs.iter().any(|repair| {
            use RepairKind::*;
            matches!(repair.kind(), UnknownKey | ValueFromList | ListFromValue | Wrapper)
        });
        // A bare "no" is more likely a refusal than a value.
        let written = reply.text.get(draft.root.origin.span.clone())?;
        let is_word =
            !draft.root.is_container() && serde_json::from_str::<IgnoredAny>(written).is_err();
        if is_reshaped || is_word || draft.root.ty.is_none() {
            return None;
        }
        let is_faulty = options.answer(reply, None).is_err();
        let children = vec![draft.root.keyed(&asked.key)];
        let root = Node { kind: Kind::Object, children, ..Node::default() };
        Some((Merged { root, repairs: draft.repairs }, is_faulty))
    }

    /// The answer with the parts that were read in it.
    ///
    /// # Errors
    ///
    /// If a part changes what had passed in it, or is another item and not the one asked for.
    pub(crate) fn merge(&self, reply: &str, parts: Merged) -> Result<Merged, Rejection> {
        let graph = self.whole.graph();
        let mut root = self.passed.root.clone();
        let mut removed = Vec::new();
        let mut issues = Vec::new();
        for (place, asked) in self.places.iter().zip(&self.asked) {
            let part = parts.root.member(&asked.key).cloned().unwrap_or_default();
            let part = part.typed(graph, place.ty);
            match &place.missing {
                Some(key) => root.append(&place.path, part.keyed(key)),
                None if asked.is_removable && part.is_null() => removed.push(&place.path),
                None => {
                    issues.extend(self.faults(place, &part));
                    root.replace(&place.path, part);
                }
            }
        }
        if !issues.is_empty() {
            return Err(Rejection::new(issues, 0, reply));
        }
        // A field that leads in is among them only if it gave up words to a part.
        for (index, earlier) in self.passed.root.children.iter().enumerate() {
            if self.leads_in(&earlier.key)
                && let Some(new) = parts.root.member(&earlier.key)
            {
                root.replace(&[index], new.clone());
            }
        }
        removed.order_by(Ord::cmp);
        for path in removed.into_iter().rev() {
            root.remove(path);
        }
        Ok(Merged { root: root.typed(graph, ROOT), repairs: parts.repairs })
    }

    fn faults(&self, place: &Place, part: &Node) -> Vec<Issue> {
        if place.is_neighbour(&self.passed.root, part) {
            let issue =
                Issue::mismatch(Code::Changed, "this item, corrected", "a copy of another item");
            return vec![issue.with_path(place.words.clone())];
        }
        let departures = self.passed.departures(&place.path, part);
        let unasked = departures.iter().filter(|one| one.is_unasked);
        unasked.take(MAX_PARTS).map(|one| one.issue()).collect()
    }
}

impl Options {
    /// The same options, for a reply that is a value of the type `ty` alone.
    pub(super) fn rooted_at(&self, ty: TyId) -> Self {
        Self { schema: Cow::Owned(self.graph().clone().rooted_at(ty).into()), ..self.trusting() }
    }
}

fn numbered_key(stem: &str, index: usize) -> String {
    format!("{stem}{}", index + 1)
}

/// How numbered keys begin. A model would take one that the schema has too for that field.
fn stem_of_keys(graph: &TypeGraph) -> String {
    let is_taken = |stem: &str| {
        let is_numbered = |field: &Field| {
            field.name.strip_prefix(stem).is_some_and(|rest| rest.parse::<usize>().is_ok())
        };
        graph.has_type(|ty| ty.fields().iter().any(is_numbered))
    };
    let mut stem = "part_".to_owned();
    let mut repeats = 0;
    while is_taken(&stem) {
        repeats += 1;
        stem = "fix_".repeat(repeats);
    }
    stem
}

/// The places that hold all of `rejected`'s issues, unless one of those has none.
fn places_of(
    rejected: &Rejected,
    place_of: impl Fn(&Issue) -> Option<Place>,
) -> Option<Vec<Place>> {
    let needs_whole = |issue: &Issue| issue.is_query_of_reader() && !issue.is_query_of_one_string();
    if !rejected.is_whole() || rejected.issues.iter().any(needs_whole) {
        return None;
    }
    let mut places: Vec<Place> = Vec::new();
    for issue in &rejected.issues {
        if !places.iter().any(|known| known.holds(issue.path())) {
            let place = place_of(issue)?;
            places.retain(|inner| !place.holds(&inner.words));
            places.push(place);
        }
        if places.len() > MAX_PARTS {
            return None;
        }
    }
    (!places.is_empty()).then_some(places)
}

/// The schema of an object with a key for each part.
fn schema_of(places: &[Place], asked: &[AskedPart], root: &Node, whole: &TypeGraph) -> Schema {
    let mut graph = whole.clone();
    let mut fields = Vec::new();
    for (place, asked) in std::iter::zip(places, asked) {
        let ty = type_of(asked, place.ty, &mut graph);
        let declared = place.field(root, whole).cloned().unwrap_or_default();
        fields.push(Field { name: asked.key.clone(), ty, required: true, parse: None, ..declared });
    }
    let root = graph.add_object(fields);
    graph.rooted_at(root).into()
}

fn with_gaps(asked: &[AskedPart], root: &Node, whole: &TypeGraph) -> Option<Schema> {
    let gaps: Vec<&AskedPart> = asked.iter().filter(|part| part.is_gap).collect();
    if gaps.iter().all(|gap| gap.is_left_out()) || !asked.iter().all(AskedPart::is_top_level) {
        return None;
    }
    let id = root.ty?;
    let mut object = whole[id].object()?.clone();
    let mut graph = whole.clone();
    for field in &mut object.fields {
        if let Some(gap) = gaps.iter().find(|gap| gap.key == field.name) {
            field.ty = type_of(gap, field.ty, &mut graph);
        }
    }
    graph.types[id].form = Form::Object(Box::new(object));
    Some(graph.into())
}

fn has_remote_rule(ty: &Ty) -> bool {
    ty.rules.iter().any(Rule::is_remote)
}

/// The type in which `part` is asked for: its own type `ty`, or that with null offered.
fn type_of(part: &AskedPart, ty: TyId, graph: &mut TypeGraph) -> TyId {
    let may_be_null = part.is_removable || part.is_gap;
    if !may_be_null || graph[ty].takes(tree::Kind::Null) {
        return ty;
    }
    let optional = graph.add_optional(ty);
    if part.is_gap {
        graph.types[optional].rules_in_words.push(NULL_FOR_GAP.to_owned());
    }
    optional
}
