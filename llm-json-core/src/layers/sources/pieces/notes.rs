//! What is known of the pieces' values, kept until their paths in the whole are known.

use crate::base::outcome::{Doubt, Issue, Reason};
use crate::base::table::HashMap;
use crate::read::answer::Node;
use crate::run::exchange::Findings;
use crate::run::retry::Remarks;
use crate::source::Known;

/// Each is by the [serial number](Node::serial) of its value.
pub(super) struct Notes {
    is_found: Vec<bool>,
    remarks: HashMap<u32, Remarks>,
    pub(super) known: Known,
}

/// Whether a search of the source raised `doubt`. It goes with its value, where any other goes with its place.
pub(super) fn is_of_source(doubt: &Doubt) -> bool {
    matches!(doubt.reasons(), [Reason::NotInSource | Reason::TwoReadings])
}

impl Notes {
    pub(super) fn new() -> Self {
        // No piece gave a value whose number is 0.
        Self { is_found: vec![false], remarks: HashMap::default(), known: Known::default() }
    }

    /// Numbers the values of a piece's `answer`, and notes what was found of them.
    pub(super) fn add(&mut self, answer: &mut Node, findings: Findings, warnings: Vec<Issue>) {
        self.number(answer, &mut String::new(), &findings);
        self.known.add(answer, findings.evidence, findings.places);
        let at = |path: &str| answer.at(&answer.locate(path).0);
        for doubt in findings.doubts {
            let value = at(doubt.path());
            if is_of_source(&doubt) {
                self.known.add_doubt(value, doubt);
            } else {
                self.remarks.entry(value.serial).or_default().doubts.push(doubt);
            }
        }
        for issue in warnings {
            self.remarks.entry(at(issue.path()).serial).or_default().warnings.push(issue);
        }
    }

    fn number(&mut self, value: &mut Node, path: &mut String, findings: &Findings) {
        value.serial = self.is_found.len() as u32;
        self.is_found.push(findings.evidence.contains_key(path.as_str()));
        let len = path.len();
        for index in 0..value.children.len() {
            value.push_step(path, index);
            self.number(&mut value.children[index], path, findings);
            path.truncate(len);
        }
    }

    /// Whether `value` stands in its piece, or in that piece's context.
    pub(super) fn is_found(&self, value: &Node) -> bool {
        self.is_found[value.serial as usize]
    }

    pub(super) fn take_remarks(&mut self, value: &Node) -> Option<Remarks> {
        if self.remarks.is_empty() { None } else { self.remarks.remove(&value.serial) }
    }
}
