//! The default wording: a JSON skeleton, with notes beneath it.

use super::terms;
use crate::base::path::push_key;
use crate::base::text::{one_line, quoted};
use crate::schema::{Form, List, Object, ROOT, TABLE_IN_WORDS, Ty, TyId, TypeGraph, Union};

pub(super) fn text(graph: &TypeGraph) -> String {
    let names = graph.definitions();
    let mut writer = Writer { graph, names: &names, notes: Vec::new() };
    let mut lines = Vec::new();
    if names[ROOT].is_none() {
        lines.push(writer.inline(ROOT, "", Vec::new()).text());
    }
    for (id, name) in names.iter().enumerate() {
        let Some(name) = name else { continue };
        let skeleton = writer.inline(id, name, Vec::new()).text();
        if id == ROOT {
            lines.push(skeleton);
            lines.push(format!("<{name}> is that same shape"));
        } else {
            lines.push(format!("<{name}> is {skeleton}"));
        }
    }
    for (path, remarks) in writer.notes.iter().filter(|(_, remarks)| !remarks.is_empty()) {
        let subject = if path.is_empty() { String::new() } else { one_line(path) + ": " };
        lines.push(format!("- {subject}{}", terms::joined(remarks)));
    }
    lines.join("\n")
}

enum Shape {
    /// Words, which go in angle brackets.
    Placeholder(String),
    /// JSON to copy.
    Literal(String),
}

impl Shape {
    fn followed_by(self, more: &str) -> Self {
        match self {
            Self::Placeholder(words) => Self::Placeholder(words + more),
            Self::Literal(json) => Self::Literal(json + more),
        }
    }

    fn text(self) -> String {
        match self {
            Self::Placeholder(words) => format!("<{words}>"),
            Self::Literal(json) => json,
        }
    }
}

struct Writer<'a> {
    graph: &'a TypeGraph,
    names: &'a [Option<String>],
    /// What does not fit in a placeholder, by path.
    notes: Vec<(String, Vec<String>)>,
}

impl Writer<'_> {
    fn write(&mut self, id: TyId, path: &str, remarks: Vec<String>) -> Shape {
        let Some(name) = &self.names[id] else { return self.inline(id, path, remarks) };
        self.notes.push((path.to_owned(), remarks));
        Shape::Placeholder(name.clone())
    }

    fn inline(&mut self, id: TyId, path: &str, mut remarks: Vec<String>) -> Shape {
        let ty = &self.graph[id];
        remarks.extend(terms::notes(&ty.notes));
        if let Form::Optional { some, .. } = ty.form {
            let null = match ty.rules_in_words.first() {
                Some(when) => format!(", or {when}"),
                None => " or null".to_owned(),
            };
            return self.write(some, path, remarks).followed_by(&null);
        }
        if self.graph.row_of(ty).is_some() {
            remarks.push(TABLE_IN_WORDS.to_owned());
        }
        let mut rules = terms::rules(ty);
        if matches!(ty.form, Form::List(_) | Form::Object(_) | Form::Union(_)) {
            remarks.append(&mut rules);
        }
        if let Some(choices) = ty.choices() {
            remarks.extend(terms::meanings(choices));
        }
        self.notes.push((path.to_owned(), remarks));
        let word = match &ty.form {
            Form::Any => "any JSON",
            Form::Never | Form::Optional { .. } => "nothing",
            Form::Null => return Shape::Literal("null".to_owned()),
            Form::Bool => "boolean",
            Form::Integer => "integer",
            Form::Number | Form::Decimal => "number",
            Form::String => "string",
            Form::Choice(choices) if choices.values.len() == 1 && rules.is_empty() => {
                return Shape::Literal(quoted(&choices.values[0]));
            }
            Form::Choice(choices) => &format!("one of {}", terms::literals(choices, ",")),
            Form::List(list) => return Shape::Literal(self.list(ty, list, path)),
            Form::Object(object) => return Shape::Literal(self.object(object, path)),
            Form::Union(union) => return Shape::Literal(self.union(union, path)),
        };
        let joint = match ty.form {
            _ if rules.is_empty() => "",
            Form::Integer | Form::Number | Form::Decimal => " ",
            _ => ", ",
        };
        Shape::Placeholder(format!("{word}{joint}{}", rules.join(", ")))
    }

    fn list(&mut self, ty: &Ty, list: &List, path: &str) -> String {
        if let Some(row) = self.graph.row_of(ty) {
            return self.table(row, &format!("{path}[]"));
        }
        let mut items = Vec::new();
        for (index, &id) in list.prefix.iter().enumerate() {
            items.push(self.write(id, &format!("{path}[{index}]"), Vec::new()).text());
        }
        if ty.tuple().is_none() {
            items.push(self.write(list.item, &format!("{path}[]"), Vec::new()).text());
        }
        format!("[{}]", items.join(","))
    }

    fn table(&mut self, (id, row): (TyId, &Object), path: &str) -> String {
        self.notes.push((path.to_owned(), terms::of_row(&self.graph[id])));
        let mut cells = Vec::new();
        for field in self.graph.possible_fields(row) {
            let mut path = path.to_owned();
            push_key(&mut path, &field.name);
            let mut cell = self.write(field.ty, &path, terms::notes(&field.notes));
            if self.graph.is_absent_if_null(field) {
                cell = cell.followed_by(" or null");
            }
            cells.push(cell.text());
        }
        // Shown one row, a small model takes the header for its labels and leaves it out.
        format!("[{},[{cells}],[{cells}]]", self.graph.header(row), cells = cells.join(","))
    }

    fn object(&mut self, object: &Object, path: &str) -> String {
        let mut members = Vec::new();
        for field in self.graph.possible_fields(object) {
            let mut remarks = terms::notes(&field.notes);
            if !field.required && self.graph.present(field.ty) == field.ty {
                remarks.push("optional".to_owned());
            }
            let mut path = path.to_owned();
            push_key(&mut path, &field.name);
            let value = self.write(field.ty, &path, remarks).text();
            members.push(format!("{}:{value}", quoted(&field.name)));
        }
        for (index, entry) in object.entry_types().enumerate() {
            let key = match (object.patterns.get(index), object.key) {
                (Some(pattern), _) => format!("<key matching /{}/>", one_line(pattern.source())),
                (None, Some(key)) => {
                    self.write(key, format!("{path} keys").trim_start(), Vec::new()).text()
                }
                (None, None) => "<key>".to_owned(),
            };
            let value = self.write(entry, &format!("{path}[key]"), Vec::new()).text();
            members.push(format!("{key}:{value}"));
        }
        format!("{{{}}}", members.join(","))
    }

    fn union(&mut self, union: &Union, path: &str) -> String {
        let mut branches = Vec::new();
        for (index, &branch) in union.branches.iter().enumerate() {
            let ty = &self.graph[branch];
            let tag = union.tag.as_ref().and_then(|tag| {
                tag.values.values.get(tag.branches.iter().position(|&owner| owner == index)?)
            });
            let name = match (tag, ty.choices(), ty.object()) {
                (Some(tag), ..) => Some(tag),
                (_, Some(choices), _) if choices.values.len() == 1 => Some(&choices.values[0]),
                (.., Some(object))
                    if object.fields.len() == 1 && ty.notes.description.is_some() =>
                {
                    Some(&object.fields[0].name)
                }
                _ => None,
            };
            let path = match name {
                Some(name) => format!("{path}({name})"),
                None => path.to_owned(),
            };
            branches.push(self.write(branch, &path, Vec::new()).text());
        }
        branches.join(" or ")
    }
}
