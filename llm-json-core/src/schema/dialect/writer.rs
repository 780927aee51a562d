//! Walks a type graph and writes each type for one target.

use super::json::Json;
use super::keywords;
use super::table::counting_header;
use super::target::Target;
use crate::base::text::quoted;
use crate::schema::{
    Choices, Encoding, Form, List, Notes, ROOT, Rule, SchemaError, Ty, TyId, TypeGraph,
};

pub(super) struct Writer<'a> {
    pub(super) graph: &'a TypeGraph,
    pub(super) target: Target,
    pub(super) encoding: Encoding,
    /// For each type, the name of its definition.
    names: Vec<Option<String>>,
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
        let mut definitions = Vec::new();
        for id in 0..self.names.len() {
            if let Some(name) = &self.names[id]
                && !self.is_document(id)
            {
                definitions.push((name.clone(), self.inline(id)));
            }
        }
        if !definitions.is_empty() {
            document.set("$defs", Json::Object(definitions));
        }
        document
    }

    /// Whether `id` is referred to as `#`, which not every provider resolves.
    fn is_document(&self, id: TyId) -> bool {
        id == ROOT && self.target == Target::Standard
    }

    /// The type, or a reference to its definition.
    pub(super) fn write(&mut self, id: TyId) -> Json {
        match &self.names[id] {
            Some(_) if self.is_document(id) => Json::EMPTY.with("$ref", Json::leaf("#")),
            Some(name) => Json::EMPTY.with("$ref", Json::leaf(format!("#/$defs/{name}"))),
            None => self.inline(id),
        }
    }

    fn write_each(&mut self, types: &[TyId]) -> Json {
        Json::List(types.iter().map(|&id| self.write(id)).collect())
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
            Form::Union(union) if union.exclusive && self.target == Target::Standard => {
                Json::EMPTY.with("oneOf", self.write_each(&union.branches))
            }
            Form::Union(union) => self.any_of(&union.branches),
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
        if let Some(sourcing) = ty.sourcing() {
            remarks.push(sourcing.to_owned());
        }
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
            for example in &notes.examples {
                remarks.push(format!("e.g. {example}"));
            }
        } else if !notes.examples.is_empty() {
            schema.set("examples", Json::parsed_list(&notes.examples));
        }
        if let Some(description) = &notes.description {
            remarks.insert(0, description.clone());
        }
        if remarks.is_empty() {
            return schema;
        }
        if let Some(own) = schema.str_at("description") {
            remarks.push(own.to_owned());
        }
        let mut description = String::new();
        for remark in &remarks {
            if !description.is_empty() {
                description += if description.ends_with(['.', '?', '!']) { " " } else { "; " };
            }
            description += remark;
        }
        let description = Json::leaf(description);
        if self.target.has(|facts| facts.wants_bare_refs) && schema.get("$ref").is_some() {
            schema = Json::EMPTY.with("anyOf", Json::List(vec![schema]));
        }
        schema.with("description", description)
    }

    pub(super) fn any_of(&mut self, types: &[TyId]) -> Json {
        let mut branches = Vec::new();
        for &id in types {
            if !matches!(self.graph[id].form, Form::Never) {
                branches.push(self.write(id));
            }
        }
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
            let array = array.with("prefixItems", self.write_each(&list.prefix));
            return if ty.tuple().is_some() {
                array
            } else {
                array.with("items", self.write(list.item))
            };
        }
        if let Some(items) = ty.tuple() {
            let mut properties = Vec::new();
            for (index, &id) in items.iter().enumerate() {
                properties.push((index.to_string(), self.write(id)));
            }
            return self.record(properties);
        }
        let leading: Vec<String> = list.prefix.iter().map(|&id| self.graph.phrase(id)).collect();
        remarks.push(format!("starts with {}", leading.join(", then ")));
        let mut types = list.prefix.clone();
        types.push(list.item);
        array.with("items", self.any_of(&types))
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
