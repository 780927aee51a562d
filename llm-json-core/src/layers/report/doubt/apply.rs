//! Makes a person's changes to a run's answer, and holds the result to the type's rules.

use super::decisions::{Decided, Decisions};
use super::edits::{Action, Edit, edited};
use super::error::Error;
use super::fields::{answer_of, lineage, shown_at};
use crate::base::options::Limits;
use crate::base::order::Order;
use crate::base::outcome::{Doubt, Reason, Rejection};
use crate::base::path::joined;
use crate::base::reply::Viewable;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::excerpt;
use crate::model::record::Record;
use crate::read::answer::Node;
use crate::read::decode::{Decoder, Options};
use crate::run::Extractor;
use serde::de::DeserializeOwned;
use std::fmt;

/// A run's value once a person has been over it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reviewed<T> {
    /// The value with its corrections, which has passed the type's rules again.
    pub value: T,
    /// The corrections that [`Decisions::apply_valid`] could not make.
    pub refused: Vec<Refused>,
    /// The doubts that have no decision yet, and one for each refused correction. Their paths are
    /// those of `value`, in which items may have moved.
    pub doubts: Vec<Doubt>,
    /// The paths of those doubts in the run's own answer.
    pub undecided: Vec<String>,
    /// For a finished spot check, the run with `value` as its expected value, for a
    /// [`Calibrator`](super::Calibrator).
    ///
    /// Other runs have none. Nobody looked at their undoubted fields, and to count those as right
    /// would prove any signal perfect.
    pub labelled: Option<Record>,
}

/// A correction, addition or removal that was not made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refused {
    /// Its place in the run's own answer. For an added item, that is the list.
    pub path: String,
    /// Why it was not made.
    pub error: Error,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the change to {} was not made: {}", excerpt(&self.path), self.error)
    }
}

impl Decisions {
    /// Makes each valid correction to a run's answer, and lists the others as
    /// [`refused`](Reviewed::refused). It gives `None` if nothing in the run was decided, or if the
    /// run failed and nobody filled it in.
    ///
    /// The result is held to the rules of `extractor`'s type, with the safe repairs that a reply
    /// gets. It is not sought in the source, since a person may overrule a bad scan. The
    /// extractor's own [checks](Extractor::check) do not run.
    ///
    /// # Errors
    ///
    /// If there is no valid value even without the refused corrections, as when a failed run was
    /// filled in wrongly, or the run was made with another type.
    pub fn apply_valid<T: DeserializeOwned>(
        &self,
        record: &Record,
        extractor: &Extractor<T>,
    ) -> Result<Option<Reviewed<T>>, Error> {
        let Some(decided) = self.of(record) else { return Ok(None) };
        let edits = decided.edits();
        if record.answer.is_none() && edits.is_empty() {
            return Ok(None);
        }
        let answer = answer_of(record).unwrap_or_default();
        let options = &extractor.decoder.options;
        let attempt = |edits: &[Edit<'_>]| {
            let corrected = edited(answer.clone(), edits, options.graph())?;
            record.read_corrected(&corrected, options, read::<T>).map_err(Error::Rejected)
        };
        let Sifted { kept, refused } = sift(&edits, &|edits| attempt(edits).map(drop));
        let (value, fitted) = attempt(&kept).map_err(|error| match refused.first() {
            Some(first) => first.error.clone(),
            None => error,
        })?;

        let mut labelled = None;
        if decided.spot_checked && refused.is_empty() {
            let mut record = record.clone();
            record.grade(&fitted.to_value(), options.graph());
            labelled = Some(record);
        }
        let doubts = remaining(record, &answer, decided, &kept, &refused);
        let undecided = doubts.iter().map(|doubt| doubt.path().to_owned()).collect();
        let doubts = moved(doubts, answer, &kept, options)?;
        Ok(Some(Reviewed { value, refused, doubts, undecided, labelled }))
    }

    /// Is like [`apply_valid`](Self::apply_valid), but makes all of a run's corrections or none.
    ///
    /// # Errors
    ///
    /// If a correction breaks a rule, or names no place in the answer.
    pub fn apply<T: DeserializeOwned>(
        &self,
        record: &Record,
        extractor: &Extractor<T>,
    ) -> Result<Option<Reviewed<T>>, Error> {
        let reviewed = self.apply_valid(record, extractor)?;
        match reviewed.as_ref().and_then(|reviewed| reviewed.refused.first()) {
            Some(refused) => Err(refused.error.clone()),
            None => Ok(reviewed),
        }
    }
}

/// The value of `answer`, and the tree that it was built from.
fn read<T: DeserializeOwned>(answer: &Node, options: &Options) -> Result<(T, Node), Rejection> {
    let json = answer.to_json();
    let options = Options {
        limits: Limits { bytes: json.len(), ..options.limits },
        leaves_sources: true,
        denies_unknown_keys: !options.schema.is_lenient(),
        ..options.rereading()
    };
    let mut fitted = Node::default();
    let parsed = Decoder::<T>::with_options(options)
        .decode_with(json.view(), None, |value| fitted = Node::of(value, 0))?;
    Ok((parsed.value, fitted))
}

struct Sifted<'a> {
    kept: Vec<Edit<'a>>,
    refused: Vec<Refused>,
}

type Check<'a> = &'a dyn Fn(&[Edit<'_>]) -> Result<(), Error>;

/// Parts the edits that pass `check` together from the others. A group that fails is halved, so one
/// bad edit among many costs few checks.
fn sift<'a>(edits: &[Edit<'a>], check: Check<'_>) -> Sifted<'a> {
    let mut errors: Vec<Option<Error>> = overruled(edits);
    let chosen = |indices: &[usize]| -> Vec<Edit<'a>> {
        // Items that are added at one place go in in the file's order.
        let mut indices = indices.to_vec();
        indices.order_by(Ord::cmp);
        indices.iter().map(|&index| edits[index]).collect()
    };
    let mut candidates = Vec::new();
    for (index, error) in errors.iter().enumerate() {
        if error.is_none() {
            candidates.push(index);
        }
    }
    let mut groups = vec![&candidates[..]];
    let mut kept = Vec::new();
    let mut wanting_company = Vec::new();
    while let Some(group) = groups.pop() {
        match (check(&chosen(&[&kept, group].concat())), group) {
            (Ok(()), _) => kept.extend_from_slice(group),
            (Err(_), []) => {}
            (Err(error), &[only]) => {
                if !edits[only].is_cause_of(&error) {
                    wanting_company.push(only);
                }
                errors[only] = Some(error);
            }
            (Err(_), _) => {
                let (first, second) = group.split_at(group.len() / 2);
                groups.push(second);
                groups.push(first);
            }
        }
    }
    // A price and the total that it is part of may be valid only together.
    let together = [&kept[..], &wanting_company].concat();
    if !wanting_company.is_empty() && check(&chosen(&together)).is_ok() {
        kept = together;
        for index in wanting_company {
            errors[index] = None;
        }
    }
    let mut refused = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        if let Some(error) = errors[index].take() {
            refused.push(Refused { path: edit.path.to_owned(), error });
        }
    }
    Sifted { kept: chosen(&kept), refused }
}

/// An error for each edit inside a value that is corrected or removed whole. Once a list is
/// replaced, nobody can say which item `lines[1]` is.
fn overruled(edits: &[Edit<'_>]) -> Vec<Option<Error>> {
    let mut replacers = HashMap::default();
    for (index, edit) in edits.iter().enumerate() {
        if replaces(edit) {
            replacers.insert(edit.path, index);
        }
    }
    let mut errors = vec![None; edits.len()];
    for (index, edit) in edits.iter().enumerate() {
        for holder in lineage(edit.path) {
            if let Some(&replacer) = replacers.get(holder)
                && replacer != index
            {
                errors[index] = Some(Error::NoPlace(edit.path.to_owned()));
                break;
            }
        }
    }
    errors
}

fn replaces(edit: &Edit<'_>) -> bool {
    !matches!(edit.action, Action::Add { .. })
}

/// The doubts that are neither accepted nor replaced, and one for each refused edit.
fn remaining(
    record: &Record,
    answer: &Node,
    decided: &Decided,
    kept: &[Edit<'_>],
    refused: &[Refused],
) -> Vec<Doubt> {
    let mut accepted = HashSet::default();
    for path in &decided.accepted {
        accepted.insert(shown_at(answer, path));
    }
    let mut replaced = HashSet::default();
    for edit in kept {
        if replaces(edit) {
            replaced.insert(shown_at(answer, edit.path));
        }
    }
    let mut doubts = Vec::new();
    for doubt in &record.doubts {
        let path = shown_at(answer, doubt.path());
        if !accepted.contains(&path) && !lineage(&path).any(|holder| replaced.contains(holder)) {
            doubts.push(doubt.clone());
        }
    }
    for Refused { path, error } in refused {
        let message = format!("a reviewer's change was not made: {error}");
        doubts.push(Doubt::new(path, Reason::Check, message));
    }
    Doubt::merged(doubts)
}

/// `doubts`, with the paths that their values have after `edits`.
fn moved(
    doubts: Vec<Doubt>,
    mut answer: Node,
    edits: &[Edit<'_>],
    options: &Options,
) -> Result<Vec<Doubt>, Error> {
    // Each doubted value gets a number, by which it is found again.
    let mut anchors = Vec::new();
    for (serial, doubt) in (1..).zip(&doubts) {
        let (place, rest) = answer.locate(doubt.path());
        let node = answer.at_mut(&place);
        if node.serial == 0 {
            node.serial = serial;
        }
        anchors.push((node.serial, rest.to_owned()));
    }
    let mut paths = vec![None; doubts.len() + 1];
    edited(answer, edits, options.graph())?.for_each_with_path(&mut |path, node| {
        if node.serial != 0 {
            paths[node.serial as usize] = Some(path.to_owned());
        }
    });
    let mut moved = Vec::new();
    for (doubt, (serial, rest)) in doubts.into_iter().zip(&anchors) {
        let path = match &paths[*serial as usize] {
            Some(path) => joined(path, rest),
            // A refused edit may be about a value that is gone.
            None => String::new(),
        };
        moved.push(doubt.with_path(path));
    }
    Ok(Doubt::merged(moved))
}
