//! What a person decided on the review page.

use super::error::{Error, read_versioned};
use super::fields::{answer_of, key_of, lineage, parse};
use crate::base::options::Limits;
use crate::base::path::{Segment, is_short_for, split_first};
use crate::base::reply::Viewable;
use crate::base::tree;
use crate::model::fingerprint::Fingerprint;
use crate::model::record::Record;
use crate::read::answer::{Kind, Node};
use crate::read::decode::{Decoder, Options};
use crate::run::Extractor;
use crate::schema::{ROOT, TypeGraph};
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The page's script writes this version too.
const VERSION: u32 = 1;

/// The file that the [review page](crate::report::Report::to_html) saves.
///
/// ```no_run
/// use llm_json_core::Extractor;
/// use llm_json_core::doubt::Decisions;
/// use llm_json_core::report::AttemptLog;
///
/// let extractor = Extractor::<Vec<u8>>::new();
/// let decisions = Decisions::from_json(&std::fs::read_to_string("decisions.json")?)?;
/// for record in AttemptLog::read("attempts.jsonl")? {
///     if let Some(reviewed) = decisions.apply(&record?, &extractor)? {
///         println!("{:?}", reviewed.value);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decisions(BTreeMap<Fingerprint, Decided>);

/// A key that is misspelt by hand would lose a correction, so none is passed over.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Decided {
    run: Fingerprint,
    /// For whoever reads the file.
    #[serde(default, rename = "id")]
    _id: Option<String>,
    /// Whether the run was drawn at random, and all its fields were decided.
    #[serde(default)]
    spot_checked: bool,
    #[serde(default)]
    accepted: BTreeSet<String>,
    #[serde(default, deserialize_with = "each_path_once")]
    corrected: Corrections,
}

type Corrections = BTreeMap<String, Box<RawValue>>;

fn each_path_once<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Corrections, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Corrections;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map from paths to values")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Corrections, A::Error> {
            let mut corrections = Corrections::new();
            while let Some((path, value)) = entries.next_entry::<String, _>()? {
                if corrections.insert(path.clone(), value).is_some() {
                    return Err(de::Error::custom(format!("{path:?} is corrected twice")));
                }
            }
            Ok(corrections)
        }
    }
    deserializer.deserialize_map(Entries)
}

/// A run's value once a person has been over it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reviewed<T> {
    /// The value with its corrections, which has passed the type's rules again.
    pub value: T,
    /// The paths of the doubts that have no decision yet.
    pub undecided: Vec<String>,
    /// For a finished spot check, the run with `value` as its expected value, for a
    /// [`Calibrator`](super::Calibrator).
    ///
    /// Other runs have none. Nobody looked at their undoubted fields, and to count those as right
    /// would prove any signal perfect.
    pub labelled: Option<Record>,
}

impl Decisions {
    /// Reads the file's text.
    ///
    /// # Errors
    ///
    /// If it is not such a file, or a later release wrote it.
    #[inline] // Its derived readers are then compiled only by those who call it.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct File {
            runs: Vec<Decided>,
        }
        let File { runs } = read_versioned(json, "a file of decisions", VERSION)?;
        let mut by_key = BTreeMap::new();
        for decided in runs {
            if let Some(Decided { run, .. }) = by_key.insert(decided.run, decided) {
                return Err(Error::Format(format!("the run {run} is decided twice")));
            }
        }
        Ok(Self(by_key))
    }

    /// How many runs have a decision. If fewer are [applied](Self::apply), some are of another log.
    pub fn runs(&self) -> usize {
        self.0.len()
    }

    /// Makes the corrections to a run's answer, or gives `None` if nothing in it was decided.
    ///
    /// The result is held to the rules of `extractor`'s type, with the safe repairs that a reply
    /// gets. It is not sought in the source, since a person may overrule a bad scan. The
    /// extractor's own [checks](Extractor::check) do not run. An item of a list or map that is
    /// corrected to null, and cannot be null, is removed.
    ///
    /// # Errors
    ///
    /// If a correction breaks a rule, or names no place in the answer.
    pub fn apply<T: DeserializeOwned>(
        &self,
        record: &Record,
        extractor: &Extractor<T>,
    ) -> Result<Option<Reviewed<T>>, Error> {
        let Some(decided) = self.0.get(&key_of(record)) else { return Ok(None) };
        let options = &extractor.decoder.options;
        let json = decided.corrected(record, options.graph())?.to_json();
        let options = Options {
            limits: Limits { bytes: json.len(), ..options.limits },
            leaves_sources: true,
            denies_unknown_keys: !options.schema.is_lenient(),
            ..options.rereading()
        };
        let mut fitted = Node::default();
        let parsed = Decoder::<T>::with_options(options)
            .decode_with(json.view(), None, |value| fitted = Node::of(value, 0))
            .map_err(Error::Rejected)?;
        let mut labelled = decided.spot_checked.then(|| record.clone());
        if let Some(record) = &mut labelled {
            record.grade(&fitted.to_value(), &extractor.schema().0);
        }
        Ok(Some(Reviewed { value: parsed.value, undecided: decided.undecided(record), labelled }))
    }
}

impl Decided {
    fn corrected(&self, record: &Record, graph: &TypeGraph) -> Result<Node, Error> {
        let mut answer = answer_of(record).ok_or_else(|| Error::NoPlace(String::new()))?;
        for (path, json) in &self.corrected {
            // Once a list is corrected whole, nobody can say which item `lines[1]` is.
            let is_alone = lineage(path).filter(|&at| self.corrected.contains_key(at)).count() == 1;
            let no_place = || Error::NoPlace(path.clone());
            if !is_alone {
                return Err(no_place());
            }
            let value = parse(json.get()).ok_or_else(no_place)?;
            put(&mut answer, path, value).ok_or_else(no_place)?;
        }
        let mut answer = answer.typed(graph, ROOT);
        remove_struck_items(&mut answer, graph);
        Ok(answer)
    }

    fn undecided(&self, record: &Record) -> Vec<String> {
        let is_decided = |path: &str| {
            self.accepted.contains(path) || lineage(path).any(|at| self.corrected.contains_key(at))
        };
        let paths = record.doubts.iter().map(|doubt| doubt.path());
        paths.filter(|path| !is_decided(path)).map(str::to_owned).collect()
    }
}

/// Puts `value` at `path`, which may be a key that its object lacks.
fn put(answer: &mut Node, path: &str, value: Node) -> Option<()> {
    let (place, rest) = answer.locate(path);
    if is_ambiguous(answer, &place, path) {
        return None;
    }
    match split_first(rest) {
        None if rest.is_empty() => answer.replace(&place, value),
        // A path has only the start of a long key.
        Some((Segment::Key(key), _)) if key.contains('…') => return None,
        Some((Segment::Key(key), "")) if answer.at(&place).kind == Kind::Object => {
            answer.append(&place, value.keyed(&key));
        }
        _ => return None,
    }
    Some(())
}

/// Whether `path`, which leads to `place`, has a shortened key that fits several keys.
fn is_ambiguous(answer: &Node, place: &[usize], mut path: &str) -> bool {
    for depth in 0..place.len() {
        let Some((step, rest)) = split_first(path) else { break };
        if let Segment::Key(key) = step {
            let members = answer.at(&place[..depth]).children.iter();
            if members.filter(|member| is_short_for(&key, &member.key)).count() > 1 {
                return true;
            }
        }
        path = rest;
    }
    false
}

fn remove_struck_items(node: &mut Node, graph: &TypeGraph) {
    let takes_null = |item: &Node| item.slot.is_none_or(|slot| graph[slot].takes(tree::Kind::Null));
    node.children.retain(|child| !(child.is_item && child.is_null()) || takes_null(child));
    for child in &mut node.children {
        remove_struck_items(child, graph);
    }
}
