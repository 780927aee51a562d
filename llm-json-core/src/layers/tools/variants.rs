//! The variants of an enum as tools.

use super::tagging::{OwnChecks, Tagging};
use crate::base::names::{Match, Spellings};
use crate::read::shape::ARGUMENT_KEYS;
use crate::schema::dialect::Tool;
use crate::schema::{Choices, Form, Object, ROOT, Rest, SchemaError, Ty, TyId, TypeGraph};

#[derive(Default)]
pub(super) struct Variants {
    pub(super) tools: Vec<Tool>,
    /// One for each tool.
    pub(super) taggings: Vec<(Tagging, OwnChecks)>,
    /// The aliases and synonyms of their names.
    pub(super) names: Spellings,
}

impl Variants {
    /// Tools that are the variants of no enum.
    pub(super) fn untagged(tools: Vec<Tool>) -> Self {
        let mut taggings = Vec::new();
        for _ in &tools {
            taggings.push((Tagging::None, OwnChecks::default()));
        }
        Self { tools, taggings, names: Spellings::default() }
    }

    pub(super) fn of(graph: &TypeGraph) -> Result<Self, SchemaError> {
        if let Some(defect) = &graph.defect {
            return Err(defect.clone());
        }
        let (branches, tag) = match &graph[ROOT].form {
            Form::Union(union) => (&union.branches[..], union.tag.as_ref().map(|tag| &*tag.key)),
            _ => {
                let name = graph[ROOT].object().and_then(|only| only_name(graph, only, None));
                (&[ROOT][..], name.map(|(key, _)| key))
            }
        };
        let content = tag.and_then(|tag| content_key(graph, branches, tag));
        let mut variants = Self::default();
        for &branch in branches {
            variants.add_branch(graph, branch, tag, content).ok_or_else(|| {
                let name = graph[ROOT].name.as_deref().unwrap_or("this type");
                SchemaError::new(format!(
                    "tools are the variants of an enum whose JSON names them, and {name} is not one; \
                     use an enum that is not `untagged`"
                ))
            })?;
        }
        Ok(variants)
    }

    fn add_branch(
        &mut self,
        graph: &TypeGraph,
        branch: TyId,
        tag: Option<&str>,
        content: Option<&str>,
    ) -> Option<()> {
        let ty = &graph[branch];
        let mut own = graph.clone();
        let mut checks = ty.checks.clone();
        if branch != ROOT {
            checks.append(&mut graph[ROOT].checks.clone());
        }
        let checked = |tagging: Tagging| (tagging, OwnChecks::new(checks.clone()));
        let described = |ty: &Ty| ty.notes.description.clone();
        match (&ty.form, tag) {
            (Form::Choice(names), _) => {
                let nothing = own.add_record([]);
                for (index, name) in names.values.iter().enumerate() {
                    self.add_spellings(&names.spellings, index);
                    let description = names.descriptions[index].clone();
                    self.add(name, description, own.clone(), nothing, checked(Tagging::Unit));
                }
            }
            (Form::Object(object), Some(tag)) => {
                let (_, names) = only_name(graph, object, Some(tag))?;
                let held = object.fields.iter().find(|field| Some(field.name.as_str()) == content);
                let (arguments, tagging) = match held {
                    Some(held) => {
                        let content = held.name.clone();
                        (held.ty, Tagging::Adjacent { tag: tag.into(), content })
                    }
                    None => (own.add_without(branch, tag), Tagging::Internal { tag: tag.into() }),
                };
                self.add_spellings(&names.spellings, 0);
                self.add(&names.values[0], described(ty), own, arguments, checked(tagging));
            }
            (Form::Object(object), None) if object.rest == Rest::Deny => {
                let [only] = &object.fields[..] else { return None };
                self.add_spellings(&object.spellings, 0);
                self.add(&only.name, described(ty), own, only.ty, checked(Tagging::External));
            }
            _ => return None,
        }
        Some(())
    }

    /// Notes the spellings of the name at `index` for the tool that is added next.
    fn add_spellings(&mut self, spellings: &Spellings, index: usize) {
        for (spelling, _, how) in spellings.iter().filter(|entry| entry.1 == index) {
            self.names.insert(spelling, self.tools.len(), how);
        }
    }

    /// With no doc comment of its own, a variant is described by the type that it holds.
    fn add(
        &mut self,
        name: &str,
        description: Option<String>,
        mut graph: TypeGraph,
        arguments: TyId,
        tagging: (Tagging, OwnChecks),
    ) {
        let own = graph.types[arguments].notes.description.take();
        self.names.insert(name, self.tools.len(), Match::Exact);
        let description = description.or(own).unwrap_or_default();
        self.tools.push(Tool::new(name, description, graph.rooted_at(arguments).into()));
        self.taggings.push(tagging);
    }
}

/// The field of `object` that can have only one value, and so names its variant.
fn only_name<'a>(
    graph: &'a TypeGraph,
    object: &'a Object,
    tag: Option<&str>,
) -> Option<(&'a str, &'a Choices)> {
    let field = object.fields.iter().find(|field| tag.is_none_or(|tag| field.name == tag))?;
    Some((&field.name, graph[field.ty].choices().filter(|names| names.values.len() == 1)?))
}

/// The key beside `tag` under which every variant keeps its content, if it is adjacently tagged.
/// A schema does not say, so the key must also be a usual one.
fn content_key<'a>(graph: &'a TypeGraph, branches: &[TyId], tag: &str) -> Option<&'a str> {
    let objects = branches.iter().filter_map(|&branch| graph[branch].object());
    let fields = objects.flat_map(|object| &object.fields);
    let mut others = fields.map(|field| field.name.as_str()).filter(|name| *name != tag);
    let first = others.next()?;
    let is_usual =
        ARGUMENT_KEYS.contains(&first) || matches!(first, "params" | "content" | "data" | "c");
    (is_usual && others.all(|name| name == first)).then_some(first)
}
