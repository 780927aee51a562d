//! Reads inner fields that were asked for from a reply that has them where the answer does.

use super::{Merged, Targets};
use crate::base::outcome::Code;
use crate::base::path::push_key;
use crate::base::reply::View;
use crate::read::answer::{Kind, Node};
use crate::run::retry::Rejected;

impl Targets {
    /// The fields that were asked for, from some of the answer or of the one object that holds them.
    /// The reply must have changed nothing else, or it may be about another object.
    pub(crate) fn read_in_place(&self, reply: View<'_>, attempt: usize) -> Option<Merged> {
        let answer = &self.passed.root;
        let first = self.places.first()?;
        let holder = &first.path[..first.depth() - 1];
        if holder.is_empty() {
            return None;
        }
        // A field is asked for under another key where its own name could mean two things.
        let has_own_names = std::iter::zip(&self.places, &self.asked)
            .all(|(place, part)| place.name(answer) == part.key);
        if has_own_names && let Some(parts) = self.read_as_value_at(holder, reply, attempt) {
            return Some(parts);
        }
        self.read_as_value_at(&[], reply, attempt)
    }

    fn read_as_value_at(&self, path: &[usize], reply: View<'_>, attempt: usize) -> Option<Merged> {
        let answer = &self.passed.root;
        let earlier = answer.at(path);
        let options = self.whole.rooted_at(earlier.ty?);
        let draft = Rejected::in_reply(&options, reply, attempt)?.if_whole_and_sound()?;
        let mut parts = Node { kind: Kind::Object, ..Node::default() };
        let is_usable = draft.issues.iter().all(|issue| issue.code() == Code::MissingKey)
            && self.collect_parts(earlier, &draft.root, &answer.spell(path), &mut parts.children)
            && parts.children.len() == self.asked.len();
        is_usable.then_some(Merged { root: parts, repairs: draft.repairs })
    }

    /// Adds what was asked for within `new`, which is at `path`, to `parts`. Says whether all else in
    /// it is as it was in `old`.
    fn collect_parts(&self, old: &Node, new: &Node, path: &str, parts: &mut Vec<Node>) -> bool {
        if old.kind != Kind::Object || new.kind != Kind::Object {
            return old == new;
        }
        for member in &new.children {
            let mut path = path.to_owned();
            push_key(&mut path, &member.key);
            if let Some(part) = self.asked.iter().find(|part| part.path == path) {
                parts.push(member.clone().keyed(&part.key));
                continue;
            }
            let Some(earlier) = old.member(&member.key) else { return false };
            if !self.collect_parts(earlier, member, &path, parts) {
                return false;
            }
        }
        true
    }
}
