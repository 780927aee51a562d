//! Reads the fields that were asked for from a reply that has others too.

use super::{Merged, Targets};
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::path::strip_key;
use crate::model::prompt::AskedPart;
use crate::read::answer::{Kind, Node};
use crate::run::retry::Rejected;
use crate::source::{Source, reads_the_same};

/// What a reply makes of a field that was not asked for.
enum Other {
    /// It says the same, or only slips in its format.
    Harmless,
    /// It is read in another way, and stays as it passed.
    Reread(Doubt),
    /// It gave up words to a field that was asked for, so its old value no longer fits beside that.
    Divided(Doubt),
    /// It is new, or so changed that the reply must be judged as a whole.
    OfNewAnswer,
}

impl Targets {
    /// The fields that were asked for, from a reply with others that is not to replace the whole: it
    /// stops short, slips in a format, or differs only in what leads in. The others stay as they passed,
    /// with a doubt for each that the model has now read in another way.
    pub(crate) fn read_among_others(&self, whole: &Rejected) -> Option<(Merged, Vec<Doubt>)> {
        if !self.can_be_read_from(whole) {
            return None;
        }
        let mut taken = Node { kind: Kind::Object, ..Node::default() };
        let mut doubts = Vec::new();
        for (index, member) in whole.root.children.iter().enumerate() {
            if self.is_asked(&member.key) {
                taken.children.push(member.clone());
                continue;
            }
            match self.compare_other(whole, index) {
                Other::Harmless => {}
                Other::Reread(doubt) => doubts.push(doubt),
                Other::Divided(doubt) => {
                    taken.children.push(member.clone());
                    doubts.push(doubt);
                }
                Other::OfNewAnswer => return None,
            }
        }
        Some((Merged { root: taken, repairs: whole.repairs.clone() }, doubts))
    }

    /// Compares the member of `reply` at `index`, which was not asked for, with what had passed.
    fn compare_other(&self, reply: &Rejected, index: usize) -> Other {
        let member = &reply.root.children[index];
        let earlier = self.passed.root.member(&member.key);
        if earlier == Some(member) {
            return Other::Harmless;
        }
        let path = reply.root.spell(&[index]);
        let is_faulty = reply.issues.iter().any(|issue| issue.path() == path);
        if !self.leads_in(&member.key) {
            if member.is_container() || reply.issues.is_empty() {
                return Other::OfNewAnswer;
            }
            if is_faulty {
                return Other::Harmless;
            }
        }
        let Some(earlier) = earlier else { return Other::OfNewAnswer };
        if reads_the_same(earlier, member, self.whole.graph()) {
            return Other::Harmless;
        }
        if !is_faulty && let Some(part) = self.part_taken_from(earlier, &reply.root) {
            let message = format!("a retry took it from {path}, which was {}", earlier.shown());
            return Other::Divided(Doubt::new(part.path.clone(), Reason::Changed, message));
        }
        let message = format!("a retry for another field gave {} for it", member.shown());
        let doubt = Doubt::new(path, Reason::Changed, message);
        Other::Reread(doubt.with_other("a retry", member.to_value()))
    }

    fn can_be_read_from(&self, whole: &Rejected) -> bool {
        let Rejected { root, issues, .. } = whole;
        let has_lead_in = self.keys.len() > self.asked.len();
        if !has_lead_in && (issues.is_empty() || self.hold_any(issues)) {
            return false;
        }
        let is_harmless = |issue: &Issue| {
            matches!(issue.code(), Code::MissingKey | Code::Format)
                || self.keys.iter().any(|key| strip_key(issue.path(), key) == Some(""))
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
}
