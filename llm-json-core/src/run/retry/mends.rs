//! What a retry has put in place of faulty scalars, and whether it has mixed them up.

use crate::read::answer::Node;

/// Mends are compared in pairs, so only this many are, and none that is longer than this.
const MAX_MENDS: usize = 32;
const MAX_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Mends<'a>(Vec<Mend<'a>>);

struct Mend<'a> {
    old: &'a Node,
    new: Box<str>,
    path: String,
}

impl<'a> Mends<'a> {
    pub(super) fn note(&mut self, old: &'a Node, new: &Node, path: &str) {
        let is_short = |node: &Node| (1..=MAX_BYTES).contains(&node.text.len());
        if self.0.len() < MAX_MENDS && is_short(old) && is_short(new) {
            self.0.push(Mend { old, new: new.text.clone(), path: path.to_owned() });
        }
    }

    /// The old value and the path of those that have changed places, as in `[300, 400]` to `[40, 30]`:
    /// each respells the old value of another such mend, and is nearer to that than to its own.
    pub(super) fn swapped(&self) -> Vec<(&'a Node, String)> {
        let mut sources = Vec::new();
        for mend in &self.0 {
            sources.push(self.source_of(mend));
        }
        let mut swapped = Vec::new();
        for (index, mend) in self.0.iter().enumerate() {
            if let Some(source) = sources[index]
                && sources[source].is_some()
            {
                swapped.push((mend.old, mend.path.clone()));
            }
        }
        swapped
    }

    fn source_of(&self, mend: &Mend<'_>) -> Option<usize> {
        let distance =
            |old: &Node| strsim::osa_distance(&old.text.to_lowercase(), &mend.new.to_lowercase());
        let mut least = distance(mend.old);
        let mut nearest = None;
        for (index, other) in self.0.iter().enumerate() {
            let distance = distance(other.old);
            if distance < least {
                least = distance;
                nearest = Some(index);
            }
        }
        let nearest = nearest?;
        is_respelling(&self.0[nearest].old.text, &mend.new).then_some(nearest)
    }
}

/// Whether at most a third of the characters differ. Long texts take too long to tell.
pub(super) fn is_respelling(old: &str, new: &str) -> bool {
    let (old, new) = (old.to_lowercase(), new.to_lowercase());
    let longest = old.chars().count().max(new.chars().count());
    old == new || longest <= 2000 && strsim::osa_distance(&old, &new) <= longest.div_ceil(3)
}
