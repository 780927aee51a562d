//! Reads the fields that were asked for from a reply that has others too.

use super::{Merged, Targets};
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::path::{Segment, split_first};
use crate::base::reply::View;
use crate::model::prompt::AskedPart;
use crate::read::answer::Node;
use crate::run::retry::Rejected;
use crate::source::reads_the_same;

impl Targets {
    /// The fields that were asked for, from a reply with others that is not to replace the whole: it
    /// stops short, slips in a format, or differs only in what leads in. The others stay as they passed,
    /// with a doubt for each that the model has now read in another way.
    pub(crate) fn read_among_others(&self, whole: &Rejected) -> Option<(Merged, Vec<Doubt>)> {
        let Rejected { root, issues, repairs, .. } = whole;
        let is_slip = |issue: &Issue| match split_first(issue.path()) {
            Some((Segment::Key(key), "")) if self.leads_in(&key) => true,
            _ => matches!(issue.code(), Code::MissingKey | Code::Format),
        };
        let is_answered =
            |part: &AskedPart| part.is_top_level() && root.member(&part.key).is_some();
        let is_usable = whole.is_whole()
            && (!issues.is_empty() || self.keys.len() > self.asked.len())
            && issues.iter().all(is_slip)
            && !self.hold_any(issues)
            && self.asked.iter().all(is_answered);
        if !is_usable {
            return None;
        }
        let mut doubts = Vec::new();
        for (index, member) in root.children.iter().enumerate() {
            let earlier = self.passed.root.member(&member.key);
            if earlier == Some(member) || self.is_asked(&member.key) {
                continue;
            }
            let leads_in = self.leads_in(&member.key);
            if member.is_container() || issues.is_empty() && !leads_in {
                return None;
            }
            let path = root.spell(&[index]);
            if !leads_in && issues.iter().any(|issue| issue.path() == path) {
                continue;
            }
            // A field that the answer lacks has no value to keep.
            if reads_the_same(earlier?, member, self.whole.graph()) {
                continue;
            }
            let message = format!("a retry for another field gave {} for it", member.shown());
            let doubt = Doubt::new(path, Reason::Changed, message);
            doubts.push(doubt.with_other("a retry", member.to_value()));
        }
        Some((Merged { root: root.clone(), repairs: repairs.clone() }, doubts))
    }

    /// The fields that were asked for, from a reply that repeats others of the inner object that holds
    /// them. It must have changed none of those, or it may be about another object.
    pub(crate) fn read_beside_siblings(&self, reply: View<'_>, attempt: usize) -> Option<Merged> {
        let answer = &self.passed.root;
        let (holder, _) = self.places.first()?.holder(answer);
        if std::ptr::eq(holder, answer) {
            return None;
        }
        for (place, part) in std::iter::zip(&self.places, &self.asked) {
            if !std::ptr::eq(place.holder(answer).0, holder) || place.name(answer) != part.key {
                return None;
            }
        }
        let options = self.whole.rooted_at(holder.ty?);
        let draft = Rejected::in_reply(&options, reply, attempt)?.if_whole_and_sound()?;
        let Rejected { root, issues, repairs, .. } = draft;
        let is_unchanged = |member: &Node| {
            self.is_asked(&member.key) || holder.member(&member.key) == Some(member)
        };
        let is_usable = issues.iter().all(|issue| issue.code() == Code::MissingKey)
            && self.asked.iter().all(|part| root.member(&part.key).is_some())
            && root.children.iter().all(is_unchanged);
        is_usable.then_some(Merged { root, repairs })
    }

    pub(super) fn is_asked(&self, key: &str) -> bool {
        self.asked.iter().any(|part| part.key == key)
    }
}
