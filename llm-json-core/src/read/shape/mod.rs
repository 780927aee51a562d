//! Fits a candidate to the schema, rewriting the tree in place, and applies the rules as it goes.
//!
//! One walk does both, because a rule can decide which branch of a union a value is. A *trial*
//! is the same walk with its effects switched off: it only counts what it would have done.

mod checks;
mod echo;
mod encoded;
mod explained;
mod findings;
mod keys;
mod list;
mod misnamed;
mod nesting;
mod object;
mod plain;
mod scalar;
mod survey;
mod suspects;
mod swallowed;
mod table;
mod union;
mod unknown_keys;
mod wrapper;

pub(crate) use checks::refusal;
pub(crate) use echo::{is_blank, is_echo, is_placeholder, is_schema, is_template};
pub(crate) use encoded::entry;
pub(crate) use findings::Findings;
pub(crate) use keys::Role;
pub(crate) use nesting::Mending;
pub(crate) use plain::{fits_as_is, fits_beyond_suspicion, fits_round_its_children};
pub(crate) use scalar::one_of;
pub(crate) use survey::{has_absent_field, vacant_fields};
pub(crate) use table::Header;
pub(crate) use unknown_keys::known_keys;
pub(crate) use wrapper::{ARGUMENT_KEYS, NAME_KEYS, NEUTRAL_KEYS};

use crate::base::options::Mode;
use crate::base::outcome::{Code, Issue};
use crate::base::table::HashMap;
use crate::base::tree::{Cursor, Kind, NodeId, Slice, Tree};
use crate::schema::{Encoding, Field, Form, ROOT, TyId, TypeGraph};
use findings::{At, Tally};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) mode: Mode,
    pub(crate) max_depth: usize,
    pub(crate) encoding: Encoding,
    /// Also run each field's own `Deserialize`, so that every refusal is listed with its path.
    pub(crate) thorough: bool,
    /// Off for a value that is still being written, which the caller's checks do not expect.
    pub(crate) runs_checks: bool,
    pub(crate) takes_queries: bool,
    /// Whether to note the strings and lists that may be no answer.
    pub(crate) seeks_suspects: bool,
    pub(crate) denies_unknown_keys: bool,
    pub(crate) mending: Mending,
}

/// A place for a value inside an answer.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub(crate) ty: TyId,
    pub(crate) in_list: bool,
    pub(crate) field: Option<&'a Field>,
}

/// Fits a whole answer.
pub(crate) fn fit(
    graph: &TypeGraph,
    settings: Settings,
    reply: &str,
    tree: &mut Tree,
    root: NodeId,
) -> Findings {
    let mut fitter = Fitter::new(graph, settings, reply, tree);
    if !settings.encoding.is_explained {
        fitter.unwrap_encoded_root(root);
    } else if !fitter.drop_explanation(root) {
        return fitter.findings;
    }
    // Repairs can hide a doubt, as by dropping a null, and can also bring one out.
    let doubt = fitter.doubtful_nesting(root);
    if settings.thorough || !fits_beyond_suspicion(graph, ROOT, fitter.value(root)) {
        fitter.fit(root, ROOT, &At::root());
        fitter.clear_type_names();
    }
    if fitter.tally.faults() == 0
        && let Some(span) = doubt.or_else(|| fitter.doubtful_nesting(root))
    {
        fitter.reject_nesting(span);
    }
    if graph.oracle.is_some() && settings.runs_checks && fitter.tally.faults() == 0 {
        fitter.consult_oracle(root);
    }
    if !fitter.unknown_keys.is_empty() {
        fitter.query_unknown_keys(root);
    }
    fitter.findings
}

/// Fits one value from inside an answer. Paths are relative to it.
pub(crate) fn fit_part(
    graph: &TypeGraph,
    settings: Settings,
    reply: &str,
    tree: &mut Tree,
    node: NodeId,
    slot: Slot<'_>,
) -> Findings {
    // Only a whole answer is queried.
    let mut fitter =
        Fitter::new(graph, Settings { seeks_suspects: false, ..settings }, reply, tree);
    fitter.fit(node, slot.ty, &At::part(slot.in_list, slot.field.map(|field| field.name.as_str())));
    fitter.findings.issues.retain(|issue| issue.code() != Code::Query);
    fitter.findings
}

struct Fitter<'a> {
    graph: &'a TypeGraph,
    settings: Settings,
    reply: &'a str,
    tree: &'a mut Tree,
    in_trial: bool,
    /// The union in one of whose variants the value being fitted lies.
    in_union: Option<TyId>,
    /// Whether any string so far, in the object being fitted, is beyond suspicion.
    has_real_text: bool,
    tally: Tally,
    findings: Findings,
    /// How many more nested calls the stack is trusted with.
    headroom: usize,
    /// The unknown keys that were dropped.
    unknown_keys: Vec<unknown_keys::UnknownKey>,
    /// How many more times an unknown key may be compared with a field.
    comparisons_left: usize,
    verdicts: Option<HashMap<union::Question, union::Verdict>>,
    /// The JSON found in each string so far.
    embedded: Option<HashMap<Slice, Option<NodeId>>>,
}

impl<'a> Fitter<'a> {
    fn new(graph: &'a TypeGraph, settings: Settings, reply: &'a str, tree: &'a mut Tree) -> Self {
        Self {
            graph,
            settings,
            reply,
            tree,
            in_trial: false,
            in_union: None,
            has_real_text: false,
            tally: Tally::default(),
            findings: Findings::default(),
            headroom: 2 * settings.max_depth + 64,
            unknown_keys: Vec::new(),
            comparisons_left: unknown_keys::MAX_COMPARISONS,
            verdicts: None,
            embedded: None,
        }
    }

    #[inline]
    fn value(&self, node: NodeId) -> Cursor<'_> {
        self.tree.at(self.reply, node)
    }

    #[inline]
    fn may_repair(&self) -> bool {
        self.settings.mode != Mode::Strict
    }

    #[inline(never)]
    fn fit(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        self.fit_inline(node, id, at);
    }

    /// For the loops over fields and items, where a call costs as much as a scalar's whole check.
    #[inline(always)]
    fn fit_inline(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        let ty = &self.graph[id];
        match (&ty.form, self.tree[node].kind) {
            (Form::String, Kind::String) => {
                let faults = self.tally.faults();
                self.conclude(node, ty, at, true);
                if self.tally.faults() == faults {
                    self.weigh_text(node, at);
                }
            }
            (Form::Bool, Kind::True | Kind::False) | (Form::Null, Kind::Null) => {
                self.conclude(node, ty, at, true);
            }
            (Form::Integer, Kind::Integer)
            | (Form::Number | Form::Decimal, Kind::Integer | Kind::Float) => {
                self.number(node, ty, at);
            }
            (Form::Choice(choices), Kind::String | Kind::Bare) => {
                self.choice(node, id, choices, at)
            }
            _ => self.descend(node, id, at),
        }
    }

    #[inline(never)]
    fn descend(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        let ty = &self.graph[id];
        if let Form::Optional { some, none } = ty.form {
            return self.optional(node, some, none, at);
        }
        if self.headroom == 0 {
            return self.too_deep(node, at);
        }
        self.headroom -= 1;
        match (&ty.form, self.tree[node].kind) {
            (Form::Object(object), Kind::Object) => {
                let earlier = self.findings.suspects.len();
                let had_real_text = std::mem::take(&mut self.has_real_text);
                self.object(node, id, object, at);
                if !self.has_real_text && !object.is_map() {
                    self.weigh_echo(earlier);
                }
                self.has_real_text |= had_real_text;
            }
            (Form::List(list), Kind::Array) => match self.graph.row_of(ty) {
                Some((_, row)) => {
                    let items = self.decode_table(node, row, at);
                    self.list(items, ty, list, at);
                    self.adopt(node, items);
                }
                None => self.list(node, ty, list, at),
            },
            (Form::Union(union), _) => self.union(node, id, union, at),
            (Form::Any, _) => self.any(node, ty, at),
            _ => self.convert(node, id, at),
        }
        self.headroom += 1;
    }

    /// Fits a value that is not of the wanted JSON type, if it has one reading as that type.
    #[inline(never)]
    fn convert(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        let converted = self.decode_encoded(node, id, at)
            || self.convert_scalar(node, id, at)
            || self.may_repair() && (self.unwrap(node, id, at) || self.wrap_in_list(node, id, at));
        if !converted {
            self.wrong_type(node, id, at);
        }
    }

    /// Fits `other` in place of `node`.
    fn reinterpret(&mut self, node: NodeId, other: NodeId, id: TyId, at: &At<'_>) {
        self.fit(other, id, at);
        self.adopt(node, other);
    }

    fn adopt(&mut self, node: NodeId, other: NodeId) {
        if !self.in_trial {
            self.tree.replace(node, self.tree[other]);
        }
    }

    /// What fitting `node` to `id` would come to.
    fn trial(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> Tally {
        let was_in_trial = std::mem::replace(&mut self.in_trial, true);
        let outer_tally = std::mem::take(&mut self.tally);
        self.fit(node, id, at);
        self.in_trial = was_in_trial;
        std::mem::replace(&mut self.tally, outer_tally)
    }

    #[cold]
    fn wrong_type(&mut self, node: NodeId, id: TyId, at: &At<'_>) {
        if self.graph[id].is_row && at.is_item() {
            return self.stray_row(node, id, at);
        }
        self.reject(Code::WrongType, node, at, &|this| {
            (this.graph.phrase(id), this.value(node).describe())
        });
    }

    #[cold]
    fn too_deep(&mut self, node: NodeId, at: &At<'_>) {
        let issue = |_: &Self| {
            Issue::mismatch(
                Code::TooDeep,
                "a flatter value",
                "more nested unions and wrappers than the depth limit allows",
            )
        };
        self.report(Code::TooDeep, self.value(node).span(), at, &issue);
    }
}
