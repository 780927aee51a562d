//! Which branch of a union a value is.

use super::Fitter;
use super::findings::{At, Tally};
use super::scalar::one_of;
use crate::base::outcome::{Code, Issue};
use crate::base::table::HashSet;
use crate::base::tree::{Kind, NodeId, Slice};
use crate::schema::{Encoding, Form, Object, Tag, TyId, Union};
use std::cmp::Reverse;

/// A container (by its kind and children), a union, and whether it is a list's item.
pub(super) type Question = (Kind, Slice, TyId, bool);

#[derive(Clone, Copy)]
pub(super) struct Verdict {
    /// The branch that fits or comes closest, or else why there is none.
    branch: Result<usize, Code>,
    tally: Tally,
}

impl Verdict {
    fn none(code: Code, known_keys: u32) -> Self {
        let mut tally = Tally { known_keys, ..Tally::default() };
        tally.count_fault(code);
        Self { branch: Err(code), tally }
    }
}

impl Fitter<'_> {
    pub(super) fn union(&mut self, node: NodeId, id: TyId, union: &Union, at: &At<'_>) {
        let branch = match &union.tag {
            Some(tag) => self.tagged_branch(node, id, tag, at),
            None => self.untagged_branch(node, id, union, at),
        };
        let Some(branch) = branch else { return };
        let outer = self.in_union;
        // A union that is a branch of another has that one's variants for rivals too.
        let holds_this = |&outer: &TyId| matches!(&self.graph[outer].form, Form::Union(outer) if outer.branches.contains(&id));
        self.in_union = outer.filter(holds_this).or(Some(id));
        self.variant(node, id, union, branch, at);
        self.in_union = outer;
    }

    fn variant(&mut self, node: NodeId, id: TyId, union: &Union, branch: usize, at: &At<'_>) {
        let checkpoint = self.checkpoint();
        self.fit(node, union.branches[branch], at);

        // serde takes the first variant that it can read, knowing nothing of rules. Those of the
        // variant that it takes are the ones that must hold.
        let is_serdes =
            union.select.is_some() || self.graph.typed && union.tag.is_none() && !union.exclusive;
        if self.in_trial || !is_serdes || !self.is_contested(node, union) {
            return;
        }
        let taken = match union.select {
            Some(select) => select(self.value(node)),
            None => (0..branch)
                .find(|&earlier| self.trial(node, union.branches[earlier], at).is_read_by_serde()),
        };
        let Some(taken) = taken.filter(|&taken| taken != branch) else { return };
        self.verdicts = None;
        let lost = self.trial(node, union.branches[taken], at).unread_keys();
        let spare = self.trial(node, union.branches[branch], at).unread_keys();
        if lost > spare {
            if !self.has_faults_since(&checkpoint) {
                self.shadowed(node, at);
            }
            return;
        }
        let Some(select) = union.select else { return };
        self.forget_issues_since(&checkpoint);
        let encoding = std::mem::take(&mut self.settings.encoding);
        self.fit(node, union.branches[taken], at);
        self.settings.encoding = encoding;
        if !self.has_faults_since(&checkpoint) && select(self.value(node)) != Some(taken) {
            self.no_branch(node, id, Code::Ambiguous, at);
        }
    }

    #[cold]
    fn shadowed(&mut self, node: NodeId, at: &At<'_>) {
        self.reject(Code::UnsupportedSchema, node, at, &|_| {
            let expected =
                "an untagged enum whose fuller variants come first, or deny unknown fields";
            (
                expected.to_owned(),
                "a value that serde would read as an earlier variant, losing keys".to_owned(),
            )
        });
    }

    /// Whether serde could read `node` as more than one variant. It reads structs from arrays too.
    fn is_contested(&self, node: NodeId, union: &Union) -> bool {
        let kind = self.tree[node].kind;
        let mut readers = 0;
        for &branch in &union.branches {
            let ty = &self.graph[branch];
            if ty.takes(kind)
                || kind == Kind::Array && ty.takes(Kind::Object)
                || kind == Kind::String && ty.takes(Kind::Float)
            {
                readers += 1;
            }
        }
        readers > 1
    }

    fn tagged_branch(&mut self, node: NodeId, id: TyId, tag: &Tag, at: &At<'_>) -> Option<usize> {
        let value = self.value(node);
        if value.kind() != Kind::Object {
            self.convert(node, id, at);
            return None;
        }
        let mut member = value.get(&tag.key);
        if member.is_none() {
            member = value.members().find(|member| tag.key_spellings.find(member.key()).is_some());
        }
        let named = member.map(|member| (member.id, tag.branch_named(member.text())));
        if let Some((_, Some(branch))) = named {
            return Some(branch);
        }
        if self.may_repair() && self.unwrap(node, id, at) {
            return None;
        }
        match named {
            Some((member, _)) => self.not_a_choice(member, &tag.values, &at.name(&tag.key)),
            None => {
                self.report(Code::MissingKey, self.value(node).span(), &at.name(&tag.key), &|_| {
                    Issue::mismatch(Code::MissingKey, one_of(&tag.values), "no such key")
                })
            }
        }
        None
    }

    /// Verdicts on containers are kept, so nested unions cost linear time and not exponential.
    fn untagged_branch(
        &mut self,
        node: NodeId,
        id: TyId,
        union: &Union,
        at: &At<'_>,
    ) -> Option<usize> {
        let kind = self.tree[node].kind;
        let question = (kind, self.tree[node].body, id, at.is_item());
        let known = match &self.verdicts {
            Some(verdicts) if kind.is_container() => verdicts.get(&question).copied(),
            _ => None,
        };
        let verdict = known.unwrap_or_else(|| self.judge(node, union, at));
        if self.in_trial {
            if kind.is_container() {
                self.verdicts.get_or_insert_default().insert(question, verdict);
            }
            self.tally += verdict.tally;
            return None;
        }
        if let Err(code) = verdict.branch {
            self.no_branch(node, id, code, at);
        }
        verdict.branch.ok()
    }

    fn judge(&mut self, node: NodeId, union: &Union, at: &At<'_>) -> Verdict {
        // To try a branch that lacks one of the keys costs far more than to rule it out.
        let first = union.branches.iter().position(|&branch| !self.has_foreign_key(node, branch));
        if let Some(index @ 1..) = first
            && !union.exclusive
        {
            let tally = self.trial(node, union.branches[index], at);
            if tally.is_exact() {
                return Verdict { branch: Ok(index), tally };
            }
        }
        let mut tallies = Vec::with_capacity(union.branches.len());
        for (index, &branch) in union.branches.iter().enumerate() {
            let tally = self.trial(node, branch, at);
            if tally.is_exact() && !union.exclusive {
                return Verdict { branch: Ok(index), tally };
            }
            tallies.push(tally);
        }
        let kind = self.tree[node].kind;
        let encoded = self.settings.encoding != Encoding::default();
        let takes = |index: usize| encoded || self.graph[union.branches[index]].takes(kind);
        let verdict = choose(&tallies, &takes, kind);
        match verdict.branch {
            Ok(index) if verdict.tally.dropped_keys > 0 && self.has_rival(node, union, index) => {
                Verdict::none(Code::Ambiguous, verdict.tally.known_keys)
            }
            _ => verdict,
        }
    }

    /// Whether `branch` is an object that cannot take one of the keys of `node` without a repair.
    fn has_foreign_key(&self, node: NodeId, branch: TyId) -> bool {
        let Some(object) = self.graph[branch].object() else { return false };
        // A lenient schema may declare the key where only its oracle looks.
        self.graph.oracle.is_none()
            && !object.is_map()
            && self.value(node).members().any(|member| !object.spellings.has_exactly(member.key()))
    }

    /// Whether another branch has all its required keys, and wants one that `chosen` would drop.
    fn has_rival(&self, node: NodeId, union: &Union, chosen: usize) -> bool {
        let graph = self.graph;
        let members = self.value(node).members();
        let is_rival = |object: &Object| {
            let mut given = HashSet::default();
            let mut wants_dropped_key = false;
            for member in members.clone() {
                if let Some((index, _)) = object.spellings.find(member.key()) {
                    given.insert(index);
                    wants_dropped_key =
                        wants_dropped_key || !graph.declares(union.branches[chosen], member.key());
                }
            }
            if !wants_dropped_key {
                return false;
            }
            for (index, field) in object.fields.iter().enumerate() {
                if field.required && !given.contains(&index) {
                    return false;
                }
            }
            true
        };
        union
            .branches
            .iter()
            .any(|&branch| graph.any_branch(branch, &|ty| ty.object().is_some_and(is_rival)))
    }

    #[cold]
    fn no_branch(&mut self, node: NodeId, id: TyId, code: Code, at: &At<'_>) {
        if code == Code::WrongType {
            return self.wrong_type(node, id, at);
        }
        self.reject(code, node, at, &|this| {
            let found = format!("{}, which fits several", this.value(node).describe());
            (format!("exactly one of: {}", this.graph.phrase(id)), found)
        });
    }
}

/// Picks among the trials of all branches. `takes` says which have the value's own JSON type.
fn choose(tallies: &[Tally], takes: &dyn Fn(usize) -> bool, kind: Kind) -> Verdict {
    // A branch cannot win by dropping a key that another one has and finds bad, nor by reshaping
    // a value that another takes as it is and finds out of bounds.
    let mut most_known = 0;
    let mut max_reshaped = u32::MAX;
    for tally in tallies {
        most_known = most_known.max(tally.known_keys);
        if tally.broken > 0 && tally.broken == tally.faults() {
            max_reshaped = max_reshaped.min(tally.reshaped);
        }
    }
    let may_win = |tally: Tally| {
        tally.faults() == 0
            && (tally.dropped_keys == 0 || tally.known_keys == most_known)
            && tally.reshaped <= max_reshaped
    };
    let mut winner: Option<Verdict> = None;
    let mut is_tied = false;
    for (index, &tally) in tallies.iter().enumerate() {
        match winner {
            _ if !may_win(tally) => {}
            Some(best) if tally.repairs > best.tally.repairs => {}
            Some(best) if tally.repairs == best.tally.repairs => {
                is_tied |= tally.repairs == 0 || tally.digest != best.tally.digest;
            }
            _ => {
                winner = Some(Verdict { branch: Ok(index), tally });
                is_tied = false;
            }
        }
    }
    match winner {
        Some(best) if !is_tied => best,
        Some(best) if best.tally.repairs == 0 => Verdict::none(Code::NotUnique, most_known),
        Some(_) => Verdict::none(Code::Ambiguous, most_known),
        None => closest(tallies, takes, kind).unwrap_or(Verdict::none(Code::WrongType, most_known)),
    }
}

/// The first of the failed branches that come closest, unless the value is like none of them.
fn closest(tallies: &[Tally], takes: &dyn Fn(usize) -> bool, kind: Kind) -> Option<Verdict> {
    let distance =
        |tally: Tally| (Reverse(tally.known_keys), tally.misshapen, tally.reshaped, tally.faults());
    let mut closest: Option<Verdict> = None;
    for (index, &tally) in tallies.iter().enumerate() {
        let is_alike =
            tally.misshapen == 0 || tally.known_keys > 0 || takes(index) && kind != Kind::Object;
        if tally.faults() > 0
            && is_alike
            && closest.is_none_or(|best| distance(tally) < distance(best.tally))
        {
            closest = Some(Verdict { branch: Ok(index), tally });
        }
    }
    closest
}
