//! The schema as TypeScript type declarations.

use super::terms;
use crate::base::text::{one_line, quoted};
use crate::schema::{Form, List, Object, ROOT, TABLE_IN_WORDS, Ty, TyId, TypeGraph};

pub(super) fn text(graph: &TypeGraph) -> String {
    let names = graph.definitions();
    let mut lines = Vec::new();
    for (id, name) in names.iter().enumerate() {
        let name = match name {
            Some(name) => name,
            None if id == ROOT => root_name(graph, &names),
            None => continue,
        };
        let mut remarks = Vec::new();
        let ty = Writer { graph, names: &names, depth: 0 }.inline(id, &mut remarks);
        if !remarks.is_empty() {
            lines.push(format!("// {}", terms::joined(&remarks)));
        }
        lines.push(format!("type {name} = {ty};"));
    }
    lines.join("\n")
}

/// The name of a root that is not among the definitions.
fn root_name<'a>(graph: &'a TypeGraph, names: &[Option<String>]) -> &'a str {
    let own = &graph[ROOT].name;
    match own {
        Some(name) if name.chars().all(|c| c.is_ascii_alphanumeric()) && !names.contains(own) => {
            name
        }
        _ => "Answer",
    }
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    graph: &'a TypeGraph,
    names: &'a [Option<String>],
    depth: usize,
}

impl Writer<'_> {
    /// The type; what TypeScript cannot say of it is added to `remarks`.
    fn write(self, id: TyId, remarks: &mut Vec<String>) -> String {
        match &self.names[id] {
            Some(name) => name.clone(),
            None => self.inline(id, remarks),
        }
    }

    /// The type of a part, with its remarks beside it.
    fn part(self, id: TyId) -> String {
        let mut remarks = Vec::new();
        let ty = self.write(id, &mut remarks);
        commented(ty, &remarks)
    }

    fn parts(self, ids: &[TyId]) -> Vec<String> {
        ids.iter().map(|&id| self.part(id)).collect()
    }

    fn inline(self, id: TyId, remarks: &mut Vec<String>) -> String {
        let ty = &self.graph[id];
        remarks.extend(terms::notes(&ty.notes));
        if matches!(ty.form, Form::Integer) {
            remarks.push("integer".to_owned());
        }
        remarks.extend(terms::rules(ty));
        match &ty.form {
            Form::Any => "unknown".to_owned(),
            Form::Never => "never".to_owned(),
            Form::Null => "null".to_owned(),
            Form::Bool => "boolean".to_owned(),
            Form::Integer | Form::Number | Form::Decimal => "number".to_owned(),
            Form::String => "string".to_owned(),
            Form::Choice(choices) => {
                remarks.extend(terms::meanings(choices));
                terms::literals(choices, " | ")
            }
            Form::List(list) => match self.graph.row_of(ty) {
                Some(row) => self.table(row, remarks),
                None => self.list(ty, list),
            },
            Form::Object(object) => self.object(object),
            Form::Optional { some, .. } => format!("{} | null", self.write(*some, remarks)),
            Form::Union(union) => self.parts(&union.branches).join(" | "),
        }
    }

    fn list(self, ty: &Ty, list: &List) -> String {
        let array = || format!("Array<{}>", self.part(list.item));
        if list.prefix.is_empty() {
            return array();
        }
        let mut items = self.parts(&list.prefix);
        if ty.tuple().is_none() {
            items.push(format!("...{}", array()));
        }
        format!("[{}]", items.join(", "))
    }

    fn table(self, (id, row): (TyId, &Object), remarks: &mut Vec<String>) -> String {
        remarks.push(TABLE_IN_WORDS.to_owned());
        let mut cells = Vec::new();
        for field in self.graph.possible_fields(row) {
            let mut remarks = terms::notes(&field.notes);
            let mut cell = self.write(field.ty, &mut remarks);
            if self.graph.is_absent_if_null(field) {
                cell += " | null";
            }
            cells.push(commented(cell, &remarks));
        }
        let cells = commented(format!("[{}]", cells.join(", ")), &terms::of_row(&self.graph[id]));
        format!("[{}, ...Array<{cells}>]", self.graph.header(row))
    }

    fn object(self, object: &Object) -> String {
        let inner = Self { depth: self.depth + 1, ..self };
        let indent = "  ".repeat(self.depth);
        let member = |key: String, id: TyId, mut remarks: Vec<String>| {
            let ty = inner.write(id, &mut remarks);
            match terms::joined(&remarks).as_str() {
                "" => format!("{indent}  {key}: {ty};\n"),
                comment if ty.contains('\n') => {
                    format!("{indent}  // {comment}\n{indent}  {key}: {ty};\n")
                }
                comment => format!("{indent}  {key}: {ty}; // {comment}\n"),
            }
        };
        let mut members = String::new();
        for field in self.graph.possible_fields(object) {
            let key = format!("{}{}", quoted(&field.name), if field.required { "" } else { "?" });
            members += &member(key, field.ty, terms::notes(&field.notes));
        }
        for (index, entry) in object.entry_types().enumerate() {
            let key = match object.key {
                Some(key) => inner.part(key),
                None => "string".to_owned(),
            };
            let mut remarks = Vec::new();
            if let Some(pattern) = object.patterns.get(index) {
                remarks.push(format!("keys matching /{}/", one_line(pattern.source())));
            }
            members += &member(format!("[key: {key}]"), entry, remarks);
        }
        format!("{{\n{members}{indent}}}")
    }
}

fn commented(ty: String, remarks: &[String]) -> String {
    if remarks.is_empty() {
        return ty;
    }
    format!("{ty} /* {} */", terms::joined(remarks).replace("*/", "*\\/"))
}
