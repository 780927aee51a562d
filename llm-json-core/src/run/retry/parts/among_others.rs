//! Reads the fields that were asked for from a reply that has others too.

use super::{Merged, Targets};
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::path::{Segment, split_first};
use crate::base::reply::View;
use crate::model::prompt::AskedPart;
use crate::read::answer::{Kind, Node};
use crate::run::retry::Rejected;
use crate::source::{Source, reads_the_same};

impl Targets {
    /// The fields that were asked for, from a reply with others that is not to replace the whole: it
    /// stops short, slips in a format, or differs only in what leads in. The others stay as they passed,
    /// with a doubt for each that the model has now read in another way.
    pub(crate) fn read_among_others(&self, whole: &Rejected) -> Option<(Merged, Vec<Doubt>)> {
        if !self.can_be_read_from(whole) {
            return None;
        }
        let Rejected { root, issues, repairs, .. } = whole;
        let mut taken = Node { kind: Kind::Object, ..Node::default() };
        let mut doubts = Vec::new();
        for (index, member) in root.children.iter().enumerate() {
            if self.is_asked(&member.key) {
                taken.children.push(member.clone());
                continue;
            }
            let earlier = self.passed.root.member(&member.key);
            if earlier == Some(member) {
                continue;
            }
            let path = root.spell(&[index]);
            let is_faulty = issues.iter().any(|issue| issue.path() == path);
            if !self.leads_in(&member.key) {
                if member.is_container() || issues.is_empty() {
                    return None;
                }
                if is_faulty {
                    continue;
                }
            }
            // A field that the answer lacks has no value to keep.
            let earlier = earlier?;
            if reads_the_same(earlier, member, self.whole.graph()) {
                continue;
            }
            // The words were divided anew, so neither value fits the other's old reading.
            if !is_faulty && let Some(part) = self.part_taken_from(earlier, root) {
                taken.children.push(member.clone());
                let message = format!("a retry took it from {path}, which was {}", earlier.shown());
                doubts.push(Doubt::new(part.path.clone(), Reason::Changed, message));
                continue;
            }
            let message = format!("a retry for another field gave {} for it", member.shown());
            let doubt = Doubt::new(path, Reason::Changed, message);
            doubts.push(doubt.with_other("a retry", member.to_value()));
        }
        Some((Merged { root: taken, repairs: repairs.clone() }, doubts))
    }

    fn can_be_read_from(&self, whole: &Rejected) -> bool {
        let Rejected { root, issues, .. } = whole;
        let has_lead_in = self.keys.len() > self.asked.len();
        if !has_lead_in && (issues.is_empty() || self.hold_any(issues)) {
            return false;
        }
        let is_harmless = |issue: &Issue| match split_first(issue.path()) {
            Some((Segment::Key(key), "")) if self.keys.iter().any(|own| *own == key) => true,
            _ => matches!(issue.code(), Code::MissingKey | Code::Format),
        };
        let is_answered =
            |part: &AskedPart| part.is_top_level() && root.member(&part.key).is_some();
        whole.is_whole() && issues.iter().all(is_harmless) && self.asked.iter().all(is_answered)
    }

    /// The part whose text in `reply` stood in the `earlier` value of a field that leads in.
    fn part_taken_from(&self, earlier: &Node, reply: &Node) -> Option<&AskedPart> {
        if !self.leads_in(&earlier.key) {
            return None;
        }
        let earlier = Source::new(&*earlier.text);
        self.asked.iter().find(|part| {
            reply.member(&part.key).is_some_and(|new| {
                new.kind == Kind::Text && earlier.find_text(&new.text).is_found()
            })
        })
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
}
