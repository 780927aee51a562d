//! A schema in normal form: every `$ref`, `allOf` and list of types is resolved, so each type has
//! one form and one flat list of rules.

use super::OwnFormat;
use super::error::SchemaError;
use super::hooks::{Check, Parse, Select, Twins};
use crate::base::names::{Match, Spellings, Vocabulary};
use crate::base::number::{Decimal, Magnitude};
use crate::base::path::key_step;
use crate::base::tree::{Cursor, Kind, NodeId, Tree};
use llm_json_formats::{Format, Pattern};
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

pub(crate) type TyId = usize;

pub(crate) const ROOT: TyId = 0;

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeGraph {
    pub(crate) types: Vec<Ty>,
    pub(crate) keys: Vocabulary,
    /// Whether it describes a Rust type, whose own `Deserialize` has the last word.
    pub(crate) typed: bool,
    /// That `Deserialize`, which alone knows the aliases that schemars' derive leaves out.
    pub(crate) parse: Option<Parse>,
    /// Why a Rust type's schema did not compile. Every use of the graph reports it.
    pub(crate) defect: Option<SchemaError>,
    /// For a lenient schema, of which the types say only what guides repairs and prompts.
    pub(crate) oracle: Option<Arc<dyn Oracle>>,
    pub(crate) has_sourced_type: bool,
    pub(crate) has_table: bool,
    pub(crate) memo: Memo,
}

/// What is worked out from a finished graph. A clone is made to be edited, and so has none of it.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    /// The text of its JSON Schema, which each fingerprint needs.
    pub(crate) json: OnceLock<String>,
    /// The hash of that text, which names it in each record.
    #[cfg(feature = "store")]
    pub(crate) fingerprint: OnceLock<[u8; 32]>,
    /// The schema to send for it, without and with null for required values.
    pub(super) sent: [OnceLock<super::Schema>; 2],
    pub(super) explained: OnceLock<super::Schema>,
    steps: OnceLock<Vec<Vec<Step>>>,
}

/// The way from an object to one of its fields.
#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) owner: TyId,
    pub(crate) index: usize,
    pub(crate) key: String,
    /// What it adds to a path that is not empty.
    pub(crate) text: String,
    pub(crate) ty: TyId,
}

impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Enforces all of a JSON Schema.
pub(crate) trait Oracle: Debug + Send + Sync {
    /// Each part of `value` that is at fault, with what is wrong.
    fn faults(&self, value: Cursor<'_>) -> Vec<(NodeId, String)>;

    /// The schema as it was given.
    fn source(&self) -> &str;

    /// The keywords and formats in it that assert nothing.
    fn annotations(&self) -> &[String];
}

impl std::ops::Index<TyId> for TypeGraph {
    type Output = Ty;

    #[inline]
    fn index(&self, id: TyId) -> &Ty {
        &self.types[id]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Ty {
    pub(crate) form: Form,
    pub(crate) rules: Vec<Rule>,
    pub(crate) checks: Vec<Attached>,
    pub(crate) name: Option<String>,
    pub(crate) notes: Notes,
    /// In a schema that is sent to a provider, the rules that are only stated.
    pub(crate) rules_in_words: Vec<String>,
    /// The JSON types that it takes with no conversion.
    pub(crate) takes: Types,
    /// Whether it is recursive or holds a type that is.
    pub(crate) unbounded: bool,
    /// Whether it is a struct whose lists are written as tables.
    pub(crate) is_row: bool,
    /// Whether its values must be found in the source. `None` inherits from the enclosing type.
    pub(crate) sourced: Option<bool>,
    /// Whether it is a list that must have an item for each row of the source, or need not.
    pub(crate) complete: Option<bool>,
}

/// A custom check, with the keys of the object that belong to other, flattened types.
#[derive(Clone, Debug)]
pub(crate) struct Attached {
    pub(crate) check: Check,
    pub(crate) foreign_keys: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Notes {
    pub(crate) description: Option<String>,
    /// As JSON text.
    pub(crate) examples: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Form {
    #[default]
    Any,
    Never,
    Null,
    Bool,
    Integer,
    Number,
    /// A number that reaches serde as text, so that no digit is lost to a float.
    Decimal,
    String,
    Choice(Box<Choices>),
    List(List),
    Object(Box<Object>),
    Optional {
        some: TyId,
        none: TyId,
    },
    Union(Box<Union>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    pub(crate) values: Vec<String>,
    /// One for each value.
    pub(crate) descriptions: Vec<Option<String>>,
    pub(crate) spellings: Spellings,
    /// For `#[serde(other)]`: any string is taken, unless it spells one of these.
    pub(crate) catch_all_but: Option<Spellings>,
}

impl Choices {
    pub(crate) fn push(&mut self, value: &str, description: Option<String>) {
        self.spellings.insert(value, self.values.len(), Match::Exact);
        self.values.push(value.to_owned());
        self.descriptions.push(description);
    }

    #[inline]
    pub(crate) fn find(&self, text: &str) -> Option<(usize, Match)> {
        // Comparing a few values is quicker than hashing one.
        let exact = self.values.iter().take(8).position(|value| value == text);
        exact.map(|index| (index, Match::Exact)).or_else(|| self.spellings.find(text))
    }

    pub(crate) fn catches(&self, text: &str) -> bool {
        self.catch_all_but.as_ref().is_some_and(|others| others.find(text).is_none())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct List {
    /// The types of a tuple's items.
    pub(crate) prefix: Vec<TyId>,
    pub(crate) item: TyId,
}

impl List {
    #[inline]
    pub(crate) fn item_at(&self, index: usize) -> TyId {
        self.prefix.get(index).copied().unwrap_or(self.item)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) fields: Vec<Field>,
    /// How many of them are required.
    pub(crate) required: usize,
    /// Whether it is a Rust struct that schemars described, which leaves serde's aliases out.
    pub(crate) may_hide_aliases: bool,
    pub(crate) spellings: Spellings,
    /// The names and serde aliases of its `#[llm(skip)]` fields, which are not among `fields`.
    pub(crate) skipped: Vec<String>,
    pub(crate) patterns: Vec<Pattern>,
    /// The type of an undeclared key's value for each non-empty set of patterns that it matches,
    /// indexed by that set as bits, less one.
    pub(crate) patterned: Vec<TyId>,
    pub(crate) rest: Rest,
    /// The type of undeclared keys themselves.
    pub(crate) key: Option<TyId>,
    /// Finds keys that their Rust type takes as equal. `None` if keys are compared as text.
    pub(crate) twins: Option<Twins>,
}

impl Object {
    /// What becomes of an undeclared key.
    pub(crate) fn rest_for(&self, key: &str) -> Rest {
        if self.skips(key) {
            return Rest::Drop;
        }
        let matches = self.patterns.iter().rev().map(|pattern| pattern.is_match(key));
        match matches.fold(0, |set, matched| set << 1 | usize::from(matched)) {
            0 => self.rest,
            set => Rest::Keep(self.patterned[set - 1]),
        }
    }

    /// Whether serde would read `key` into a field that is the program's to fill in.
    pub(crate) fn skips(&self, key: &str) -> bool {
        self.skipped.iter().any(|skipped| skipped == key)
    }

    /// The types that the values of undeclared keys may have.
    pub(crate) fn entry_types(&self) -> impl Iterator<Item = TyId> {
        let single = (0..self.patterns.len()).map(|index| self.patterned[(1 << index) - 1]);
        single.chain(if let Rest::Keep(ty) = self.rest { Some(ty) } else { None })
    }

    pub(crate) fn is_map(&self) -> bool {
        !self.patterns.is_empty() || matches!(self.rest, Rest::Keep(_))
    }

    pub(crate) fn declares(&self, key: &str) -> bool {
        self.spellings.find(key).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Drop,
    Deny,
    Keep(TyId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: TyId,
    pub(crate) required: bool,
    pub(crate) notes: Notes,
    pub(crate) parse: Option<Parse>,
    /// Whether the escapes in its strings are always read as JSON escapes.
    pub(crate) verbatim: bool,
    /// Whether it identifies its object, alone or with others, among the items of a list.
    pub(crate) is_key: bool,
    /// Whether its type takes null only so that a grammar lets a model say that it has no value.
    pub(crate) is_offered_null: bool,
    /// Whether it may be null and may be left out, and the two give different values.
    pub(crate) null_differs: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Union {
    pub(crate) branches: Vec<TyId>,
    /// `oneOf`: a value may match only one branch.
    pub(crate) exclusive: bool,
    pub(crate) tag: Option<Tag>,
    /// Which branch serde takes, for an untagged enum.
    pub(crate) select: Option<Select>,
}

/// A key whose value names the branch of a union.
#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub(crate) key: String,
    pub(crate) key_spellings: Spellings,
    pub(crate) values: Choices,
    /// One for each value.
    pub(crate) branches: Vec<usize>,
    pub(crate) catch_all: Option<usize>,
}

impl Tag {
    pub(crate) fn branch_named(&self, text: &str) -> Option<usize> {
        self.values.find(text).map(|(index, _)| self.branches[index]).or(self.catch_all)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Rule {
    Min(Bound),
    Max(Bound),
    MultipleOf(Decimal, String),
    NonZero,
    /// An `f32` must not turn a small number into zero.
    SinglePrecision,
    /// In characters, items or keys.
    MinLen(usize),
    MaxLen(usize),
    NotBlank,
    Pattern(Pattern),
    Format(Format),
    OwnFormat(OwnFormat),
    Unique,
    /// Allowed values other than strings.
    OneOf(Arc<Constants>),
}

#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub(crate) value: Magnitude,
    pub(crate) text: String,
    pub(crate) exclusive: bool,
    /// Whether it is a limit of the Rust number's type.
    pub(crate) of_type: bool,
    /// The far limit of a wide Rust number: enforced, but only noise in a prompt.
    pub(crate) remote: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Constants {
    pub(crate) tree: Tree,
    pub(crate) roots: Vec<NodeId>,
}

impl Constants {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Cursor<'_>> {
        self.roots.iter().map(|&root| self.tree.at("", root))
    }

    /// Each value as JSON text.
    pub(crate) fn texts(&self) -> Vec<String> {
        self.iter().map(Cursor::to_json).collect()
    }
}

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Types(pub(crate) u8);

impl Types {
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOL: Self = Self(2);
    pub(crate) const INTEGER: Self = Self(4);
    pub(crate) const NUMBER: Self = Self(4 | 8);
    pub(crate) const STRING: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(crate) const OBJECT: Self = Self(64);
    pub(crate) const ALL: Self = Self(127);

    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "null" => Self::NULL,
            "boolean" => Self::BOOL,
            "integer" => Self::INTEGER,
            "number" => Self::NUMBER,
            "string" => Self::STRING,
            "array" => Self::ARRAY,
            "object" => Self::OBJECT,
            _ => return None,
        })
    }

    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::Null => Self::NULL,
            Kind::False | Kind::True => Self::BOOL,
            Kind::Integer => Self::INTEGER,
            Kind::Float => Self::NUMBER,
            Kind::String | Kind::Bare => Self::STRING,
            Kind::Array => Self::ARRAY,
            Kind::Object => Self::OBJECT,
        }
    }

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Ty {
    pub(crate) fn takes(&self, kind: Kind) -> bool {
        self.takes.has(Types::of(kind))
    }

    pub(crate) fn object(&self) -> Option<&Object> {
        if let Form::Object(object) = &self.form { Some(object) } else { None }
    }

    /// The fields of an object; none for any other type.
    pub(crate) fn fields(&self) -> &[Field] {
        if let Form::Object(object) = &self.form { &object.fields } else { &[] }
    }

    pub(crate) fn choices(&self) -> Option<&Choices> {
        if let Form::Choice(choices) = &self.form { Some(choices) } else { None }
    }

    /// Whether its values are listed, be they strings or not.
    pub(crate) fn is_choice(&self) -> bool {
        self.choices().is_some() || self.rules.iter().any(|rule| matches!(rule, Rule::OneOf(_)))
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.form, Form::String | Form::Choice(_))
    }

    pub(crate) fn min_len(&self) -> usize {
        self.rules
            .iter()
            .find_map(|rule| if let Rule::MinLen(n) = rule { Some(*n) } else { None })
            .unwrap_or(0)
    }

    pub(crate) fn max_len(&self) -> Option<usize> {
        self.rules.iter().find_map(|rule| if let Rule::MaxLen(n) = rule { Some(*n) } else { None })
    }

    /// The items of a list that has no others.
    pub(crate) fn tuple(&self) -> Option<&[TyId]> {
        let Form::List(list) = &self.form else { return None };
        let fixed =
            !list.prefix.is_empty() && self.max_len().is_some_and(|max| max <= list.prefix.len());
        fixed.then_some(&list.prefix)
    }
}

impl TypeGraph {
    /// `id`, or what it holds if it is optional.
    pub(crate) fn present(&self, id: TyId) -> TyId {
        if let Form::Optional { some, .. } = self[id].form { some } else { id }
    }

    /// The step to each field of `owner`. A stream takes one for nearly every value.
    #[inline(always)]
    pub(crate) fn steps(&self, owner: TyId) -> &[Step] {
        &self.memo.steps.get_or_init(|| self.work_out_steps())[owner]
    }

    fn work_out_steps(&self) -> Vec<Vec<Step>> {
        let mut all = Vec::with_capacity(self.types.len());
        for (owner, ty) in self.types.iter().enumerate() {
            let mut steps = Vec::new();
            for Field { name, ty, .. } in ty.fields() {
                let index = steps.len();
                steps.push(Step { owner, index, key: name.clone(), text: key_step(name), ty: *ty });
            }
            all.push(steps);
        }
        all
    }

    /// The choices of the root, or of its only field.
    pub(crate) fn sole_choices(&self) -> Option<&Choices> {
        let root = self.present(ROOT);
        match self[root].fields() {
            [only] => self[self.present(only.ty)].choices(),
            _ => self[root].choices(),
        }
    }

    /// Whether `id`, or any of its branches, passes `test`.
    pub(crate) fn any_branch(&self, id: TyId, test: &impl Fn(&Ty) -> bool) -> bool {
        match &self[id].form {
            Form::Optional { some, .. } => self.any_branch(*some, test),
            Form::Union(union) => {
                union.branches.iter().any(|&branch| self.any_branch(branch, test))
            }
            _ => test(&self[id]),
        }
    }

    /// Whether `field` may be left out but not be null, so that null can only mean that it is.
    #[inline]
    pub(crate) fn is_absent_if_null(&self, field: &Field) -> bool {
        !field.required && !self[field.ty].takes(Kind::Null)
    }

    /// Whether a reply cannot be judged without a source.
    pub(crate) fn needs_source(&self) -> bool {
        self.has_sourced_type
    }

    pub(crate) fn takes_anything(&self) -> bool {
        matches!(self[ROOT].form, Form::Any)
    }

    /// The fields of `object`, less those that are declared only to forbid them.
    pub(crate) fn possible_fields<'a>(
        &'a self,
        object: &'a Object,
    ) -> impl Iterator<Item = &'a Field> {
        object
            .fields
            .iter()
            .filter(|field| field.required || !matches!(self[field.ty].form, Form::Never))
    }

    /// The keys that the root must have.
    pub(crate) fn required_keys(&self) -> impl Iterator<Item = &str> {
        self[ROOT].fields().iter().filter(|field| field.required).map(|field| field.name.as_str())
    }

    /// Whether `id` is an object that declares `key`, in any of its branches.
    pub(crate) fn declares(&self, id: TyId, key: &str) -> bool {
        self.any_branch(id, &|ty| ty.object().is_some_and(|object| object.declares(key)))
    }
}
