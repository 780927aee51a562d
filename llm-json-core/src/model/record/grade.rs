//! Marks an answer against the expected one, field by field.

use super::run::Record;
use crate::base::path::{push_key, without_indices};
use crate::base::table::{HashMap, HashSet};
use crate::model::conversation::Expected;
use crate::read::answer::{Kind, Node, align, differences};
use crate::schema::{ROOT, TypeGraph};
use crate::source::reads_the_same;
use serde_json::Value;
use std::collections::BTreeMap;

impl Record {
    /// Grades this run's answer against `expected`, as a person has corrected it.
    pub(crate) fn grade(&mut self, expected: &Value, graph: &TypeGraph) {
        let answer = self.answer_as_tree(graph);
        self.grade_trees(expected, answer.clone(), answer, graph);
    }

    /// The same, against a task's expected value. `answer` is the run's own tree, if it has one.
    pub(crate) fn grade_task(
        &mut self,
        expected: &Expected,
        answer: Option<&Node>,
        graph: &TypeGraph,
    ) {
        let Ok(wanted) = &expected.value else { return };
        let answer = answer.cloned().or_else(|| self.answer_as_tree(graph));
        let normalize = |answer: &Node| (expected.normalize)(answer.laid_out().value());
        let normalized = answer.as_ref().and_then(normalize);
        let normalized = normalized.map(|value| as_tree(&value, graph));
        self.grade_trees(wanted, answer, normalized, graph);
    }

    fn answer_as_tree(&self, graph: &TypeGraph) -> Option<Node> {
        let value: Value = self.answer.as_ref()?.parse().ok()?;
        Some(as_tree(&value, graph))
    }

    /// `normalized` is `answer` with its defaults, and in its type's own spellings.
    fn grade_trees(
        &mut self,
        expected: &Value,
        answer: Option<Node>,
        normalized: Option<Node>,
        graph: &TypeGraph,
    ) {
        let wanted = self.graded_part(as_tree(expected, graph));
        let normalized = normalized.map(|answer| self.graded_part(answer));
        self.grades.clear();
        compare(&wanted, normalized.as_ref(), "", &mut self.grades);
        self.wrong.clear();
        self.unlike.clear();
        if let Some(answer) = answer {
            let answer = self.graded_part(answer);
            self.wrong = self.wrong_paths(&answer, &wanted, &|_, _| false);
            self.unlike = self.wrong_paths(&answer, &wanted, &|a, b| reads_the_same(a, b, graph));
        }
        self.expected = Some(expected.to_string());
    }

    /// Where `answer` differs from `wanted`, less the fields that were graded as right. What it
    /// lacks counts once for each field.
    fn wrong_paths(
        &self,
        answer: &Node,
        wanted: &Node,
        is_same: &dyn Fn(&Node, &Node) -> bool,
    ) -> Vec<String> {
        let mut paths = Vec::new();
        for difference in differences(answer, wanted, is_same) {
            let field = without_indices(&difference.path);
            if self.grades.get(field.trim_end_matches("[]")) == Some(&true) {
                continue;
            }
            let is_lacking = difference.own.is_none_or(|own| own.children.is_empty());
            let fields = match difference.other {
                Some(other) if is_lacking => fields_in(other),
                _ => 1,
            };
            for _ in 0..fields {
                paths.push(difference.path.clone());
            }
        }
        paths
    }
}

/// `value` less its `#[llm(skip)]` fields, which are not the model's to get right.
fn as_tree(value: &Value, graph: &TypeGraph) -> Node {
    fn drop_skipped(node: &mut Node, graph: &TypeGraph) {
        if let Some(object) = node.ty.and_then(|ty| graph[ty].object()) {
            node.children.retain(|member| !object.skips(&member.key));
        }
        for child in &mut node.children {
            drop_skipped(child, graph);
        }
    }
    let mut root = Node::from(value).typed(graph, ROOT);
    drop_skipped(&mut root, graph);
    root
}

/// How many values that hold no other are in `node`, less its quotes.
fn fields_in(node: &Node) -> usize {
    node.judged().children.iter().map(fields_in).sum::<usize>().max(1)
}

/// Notes whether each field is right, by its path without indices, and gives whether all are.
///
/// `given` is `None` where the answer lacks the whole item. A path such as `lines[].qty` is right only
/// if it is right in every item. Those of a list are matched by position.
fn compare(
    wanted: &Node,
    given: Option<&Node>,
    path: &str,
    grades: &mut BTreeMap<String, bool>,
) -> bool {
    let given_alike = given.filter(|given| given.kind == wanted.kind);
    let is_right = match wanted.kind {
        Kind::Object => compare_members(wanted, given_alike, path, grades),
        Kind::List | Kind::Set => compare_items(wanted, given_alike, path, grades),
        _ => given == Some(wanted),
    };
    if !path.ends_with("[]") {
        *grades.entry(path.to_owned()).or_insert(true) &= is_right;
    }
    is_right
}

/// A member that only one of the two objects has is compared with null.
fn compare_members(
    wanted: &Node,
    given: Option<&Node>,
    path: &str,
    grades: &mut BTreeMap<String, bool>,
) -> bool {
    let given_members = given.map_or(&[][..], |given| &given.children);
    let wanted_places = places_by_key(&wanted.children);
    let given_places = places_by_key(given_members);
    let null = Node::default();
    let mut done = HashSet::default();
    // Many quotes may support one judgement, so none is the expected one.
    if wanted.is_cited() {
        done.insert("quote");
    }
    let mut all_right = given.is_some();
    for member in wanted.children.iter().chain(given_members) {
        let key = &*member.key;
        if !done.insert(key) {
            continue;
        }
        let mut path = path.to_owned();
        push_key(&mut path, key);
        let wanted_member = wanted_places.get(key).map_or(&null, |&place| &wanted.children[place]);
        let given_member = given_places.get(key).map_or(&null, |&place| &given_members[place]);
        all_right &= compare(wanted_member, given.and(Some(given_member)), &path, grades);
    }
    all_right
}

fn places_by_key(members: &[Node]) -> HashMap<&str, usize> {
    let mut places = HashMap::default();
    for (place, member) in members.iter().enumerate() {
        places.insert(&*member.key, place);
    }
    places
}

fn compare_items(
    wanted: &Node,
    given: Option<&Node>,
    path: &str,
    grades: &mut BTreeMap<String, bool>,
) -> bool {
    let path = format!("{path}[]");
    let items = given.map_or(&[][..], |given| &given.children);
    let partners = match given {
        Some(given) if wanted.kind == Kind::Set => align(wanted, given, &|_| true),
        _ => (0..wanted.children.len()).map(Some).collect(),
    };
    let mut all_right = given.is_some() && items.len() == wanted.children.len();
    for (item, partner) in std::iter::zip(&wanted.children, partners) {
        all_right &= compare(item, partner.and_then(|place| items.get(place)), &path, grades);
    }
    all_right
}
