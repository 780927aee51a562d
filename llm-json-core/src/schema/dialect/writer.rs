//! Walks a type graph and writes each type for one target.

use super::json::Json;
use super::keywords;
use super::table::counting_header;
use super::target::Target;
use crate::base::text::quoted;
use crate::schema::{
    Choices, Encoding, Form, List, Notes, ROOT, Rule, SchemaError, Ty, TyId, TypeGraph,
};
use std::collections::BTreeMap;

pub(super) struct Writer<'a> {
    pub(super) graph: &'a TypeGraph,
    pub(super) target: Target,
    pub(super) encoding: Encoding,
    names: BTreeMap<TyId, String>,
    /// Where optional and nullable fields are both rationed: how many more may be optional.
    pub(super) optional_left: Option<usize>,
    /// Why the target cannot take what was written.
    pub(super) fault: Option<SchemaError>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(graph: &'a TypeGraph, target: Target) -> Self {
        let encoding = target.facts().map_or(Encoding::PLAIN, |facts| facts.encoding);
        Self {
            graph,
            target,
            encoding,
            names: graph.definitions(),
            optional_left: None,
            fault: None,
        }
    }

    pub(super) fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Makes a field that can be left out either optional or nullable, never both.
    pub(super) fn with_optional_limit(self, optional_fields: usize) -> Self {
        Self { optional_left: Some(optional_fields), ..self }
    }

    pub(super) fn checked_document(mut self) -> Result<Json, SchemaError> {
        let document = self.document();
        self.graph.defect.clone().or(self.fault).map_or(Ok(document), Err)
    }

    fn never(&mut self) -> Json {
        self.fault = Some(SchemaError::new("the schema requires a value that nothing can satisfy"));
        Json::leaf(false)
    }

    pub(super) fn document(&mut self) -> Json {
        let mut document = Json::EMPTY;
        if self.target == Target::Standard {
            document.set("$schema", Json::leaf("https://json-schema.org/draft/2020-12/schema"));
            if let Some(name) = &self.graph[ROOT].name {
                document.set("title", Json::leaf(name.as_str()));
            }
        }
        let mut root = self.inline(ROOT);
        if self.encoding.wraps_root(self.graph) {
            root = self.record(vec![(Encoding::VALUE.to_owned(), root)]);
        }
        if root == Json::leaf(false) {
            return root;
        }
        for (key, value) in root.members() {
            document.set(key, value.clone());
        }
        let mut names = self.names.clone();
        names.retain(|&id, _| !self.is_document(id));
        if !names.is_empty() {
            document.set(
                "$defs",
                Json::Object(names.into_iter().map(|(id, name)| (name, self.inline(id))).collect()),
            );
        }
        document
    }

    /// Whether `id` is referred to as `#`, which not every provider resolves.
    fn is_document(&self, id: TyId) -> bool {
        id == ROOT && self.target == Target::Standard
    }

    /// The type, or a reference to its definition.
    pub(super) fn write(&mut self, id: TyId) -> Json {
        match self.names.get(&id) {
            Some(_) if self.is_document(id) => Json::EMPTY.with("$ref", Json::leaf("#")),
            Some(name) => Json::EMPTY.with("$ref", Json::leaf(format!("#/$defs/{name}"))),
            None => self.inline(id),
        }
    }

    fn inline(&mut self, id: TyId) -> Json {
        let ty = &self.graph[id];
        let mut remarks = Vec::new();
        let mut schema = match &ty.form {
            Form::Any => self.any(&mut remarks),
            Form::Never => return self.never(),
            Form::Null => Json::of_type("null"),
            Form::Bool => Json::of_type("boolean"),
            Form::Integer => Json::of_type("integer"),
            Form::Number | Form::Decimal => Json::of_type("number"),
            Form::String => Json::of_type("string"),
            Form::Choice(choices) => choice(choices, &mut remarks),
            Form::List(list) => self.list(ty, list, &mut remarks),
            Form::Object(object) => self.object(object, &mut remarks),
            Form::Optional { some, .. } => nullable(self.write(*some)),
            Form::Union(union) if union.exclusive && self.target == Target::Standard => Json::EMPTY
                .with(
                    "oneOf",
                    Json::List(union.branches.iter().map(|&id| self.write(id)).collect()),
                ),
            Form::Union(union) => self.any_of(union.branches.iter().copied()),
        };
        let mut unexpressed = Vec::new();
        for rule in &ty.rules {
            let implied = ty.tuple().is_some() && self.encoding.tuple_objects && rule.is_length();
            let noise = rule.is_remote() && self.target != Target::Mask;
            if implied || noise {
                continue;
            }
            let of_rows = self.graph.row_of(ty).map(|_| counting_header(rule));
            let written = of_rows.as_ref().unwrap_or(rule);
            let is_expressed = keywords::express(self.target, written, ty, &mut schema);
            if !is_expressed && !rule.is_remote() {
                unexpressed.push(rule);
            }
        }
        remarks.extend(Rule::phrases(&unexpressed, ty));
        remarks.extend_from_slice(&ty.rules_in_words);
        remarks.extend(ty.sourcing().map(str::to_owned));
        self.annotate(schema, &ty.notes, remarks)
    }

    /// Puts `notes` and `remarks` before any description that `schema` has.
    pub(super) fn annotate(
        &self,
        mut schema: Json,
        notes: &Notes,
        mut remarks: Vec<String>,
    ) -> Json {
        if self.target != Target::Standard {
            remarks.extend(notes.examples.iter().map(|example| format!("e.g. {example}")));
        } else if !notes.examples.is_empty() {
            schema.set(
                "examples",
                Json::List(notes.examples.iter().map(|text| Json::parsed(text)).collect()),
            );
        }
        let mut parts: Vec<&str> =
            notes.description.iter().chain(&remarks).map(String::as_str).collect();
        if parts.is_empty() {
            return schema;
        }
        parts.extend(schema.get("description").and_then(Json::as_str));
        let mut description = String::new();
        for part in parts {
            if !description.is_empty() {
                description += if description.ends_with(['.', '?', '!']) { " " } else { "; " };
            }
            description += part;
        }
        let description = Json::leaf(description);
        if self.target.has(|facts| facts.wants_bare_refs) && schema.get("$ref").is_some() {
            schema = Json::EMPTY.with("anyOf", Json::List(vec![schema]));
        }
        schema.with("description", description)
    }

    pub(super) fn any_of(&mut self, types: impl Iterator<Item = TyId>) -> Json {
        let graph = self.graph;
        let possible = types.filter(|&id| !matches!(graph[id].form, Form::Never));
        let mut branches: Vec<Json> = possible.map(|id| self.write(id)).collect();
        branches.dedup();
        match branches.len() {
            0 => self.never(),
            1 => branches.remove(0),
            _ => Json::EMPTY.with("anyOf", Json::List(branches)),
        }
    }

    fn any(&self, remarks: &mut Vec<String>) -> Json {
        if self.encoding.json_text {
            remarks.push("any JSON value, written as JSON text inside this string".to_owned());
            return Json::of_type("string");
        }
        if !self.target.has(|facts| facts.misreads_empty_schema) {
            return Json::EMPTY;
        }
        let types = ["string", "number", "boolean", "null", "array", "object"];
        Json::EMPTY.with("type", Json::List(types.map(Json::leaf).into()))
    }

    fn list(&mut self, ty: &Ty, list: &List, remarks: &mut Vec<String>) -> Json {
        if let Some(row) = self.graph.row_of(ty) {
            return self.table(row, remarks);
        }
        let array = Json::of_type("array");
        if list.prefix.is_empty() {
            return array.with("items", self.write(list.item));
        }
        if !self.encoding.tuple_objects {
            let array = array.with(
                "prefixItems",
                Json::List(list.prefix.iter().map(|&id| self.write(id)).collect()),
            );
            return if ty.tuple().is_some() {
                array
            } else {
                array.with("items", self.write(list.item))
            };
        }
        if let Some(items) = ty.tuple() {
            let properties = items
                .iter()
                .enumerate()
                .map(|(index, &id)| (index.to_string(), self.write(id)))
                .collect();
            return self.record(properties);
        }
        let leading: Vec<String> = list.prefix.iter().map(|&id| self.graph.phrase(id)).collect();
        remarks.push(format!("starts with {}", leading.join(", then ")));
        array.with("items", self.any_of(list.prefix.iter().copied().chain([list.item])))
    }
}

pub(super) fn nullable(schema: Json) -> Json {
    Json::EMPTY.with("anyOf", Json::List(vec![schema, Json::of_type("null")]))
}

fn choice(choices: &Choices, remarks: &mut Vec<String>) -> Json {
    for (value, meaning) in choices.values.iter().zip(&choices.descriptions) {
        if let Some(meaning) = meaning {
            remarks.push(format!("{}: {meaning}", quoted(value)));
        }
    }
    Json::of_type("string").with("enum", Json::names(&choices.values))
}
