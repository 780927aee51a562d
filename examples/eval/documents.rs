//! Real receipts and product titles, as tasks with known answers.
//!
//! A file has one document a line: `{"id", "gold", "source"}`. `benches/README.md` names the data sets.

use chrono::NaiveDate;
use llm_json_core::{Schema, Task};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::error::Error;
use std::path::Path;

const DATE_FORMATS: [&str; 8] = [
    "%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%d", "%Y/%m/%d",
];
const PRODUCT_ATTRIBUTES: [&str; 5] = ["Flavor", "Color", "Scent", "Net content", "Item form"];

#[derive(Deserialize)]
struct Line {
    id: String,
    gold: Map<String, Value>,
    /// Of the lines that share a document, only the first has it.
    source: Option<String>,
}

#[derive(Clone)]
pub struct Document {
    pub id: String,
    pub instruction: &'static str,
    pub text: String,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub right: Value,
    /// The right value as the document writes it.
    pub written: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Date,
    Amount,
    Gender,
}

/// Where a document stands in its task.
#[derive(Clone, Copy)]
pub enum Placement {
    Source,
    InTask,
}

impl Placement {
    pub fn other(self) -> Self {
        match self {
            Self::Source => Self::InTask,
            Self::InTask => Self::Source,
        }
    }
}

/// The usable documents of a file, shortest first. Every third is for tuning, and for nothing else.
pub fn load(path: &Path, tuning: bool) -> Result<Vec<Document>, Box<dyn Error>> {
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut documents = Vec::new();
    for line in serde_json::Deserializer::from_str(&text).into_iter::<Line>() {
        let line = line?;
        documents.extend(receipt(&line).or_else(|| product(&line)));
    }
    documents.sort_by_key(|document| document.text.len());
    let part = documents.into_iter().enumerate().filter(|(index, _)| (index % 3 == 0) == tuning);
    Ok(part.map(|(_, document)| document).collect())
}

fn receipt(line: &Line) -> Option<Document> {
    let company = line.gold.get("company")?.as_str()?;
    let date = line.gold.get("date")?.as_str()?;
    let day =
        DATE_FORMATS.iter().find_map(|format| NaiveDate::parse_from_str(date, format).ok())?;
    let total = line.gold.get("total")?.as_f64().filter(|total| (2.0..1000.0).contains(total))?;
    let fields = vec![
        Field::new("company", Kind::Text, json!(company), company),
        Field::new("date", Kind::Date, json!(day.to_string()), date),
        Field::new("total", Kind::Amount, json!(total), &format!("{total:.2}")),
    ];
    Document::new(line, "Read this receipt.", fields)
}

fn product(line: &Line) -> Option<Document> {
    let brand = line.gold.get("Brand")?.as_str()?;
    let mut fields = vec![Field::new("brand", Kind::Text, json!(brand), brand)];
    for attribute in PRODUCT_ATTRIBUTES {
        if let Some(Value::String(value)) = line.gold.get(attribute) {
            let name = attribute.to_lowercase().replace(' ', "_");
            fields.push(Field::new(&name, Kind::Text, json!(value), value));
        }
    }
    fields.truncate(3);
    if let Some(Value::String(gender)) = line.gold.get("Gender")
        && let Some(choice @ ("Men" | "Women")) = gender.strip_suffix("'s")
    {
        fields.push(Field::new("gender", Kind::Gender, json!(choice.to_lowercase()), gender));
    }
    if fields.len() < 2 {
        return None;
    }
    Document::new(line, "Give this product's attributes.", fields)
}

impl Document {
    /// `None` unless each right value stands in the text, as it does not where a label has a slip.
    fn new(line: &Line, instruction: &'static str, fields: Vec<Field>) -> Option<Self> {
        let text = line.source.clone()?;
        let is_usable = |field: &Field| text.contains(&field.written) && field.written.len() <= 40;
        if !fields.iter().all(is_usable) {
            return None;
        }
        Some(Self { id: line.id.clone(), instruction, text, fields })
    }

    pub fn task(&self, placement: Placement) -> Task {
        match placement {
            Placement::Source => Task::new(self.instruction).with_source(&self.text),
            Placement::InTask => Task::new(format!("{}\n{}", self.instruction, self.text)),
        }
    }

    pub fn schema(&self) -> Result<Schema, Box<dyn Error>> {
        let properties: Map<String, Value> =
            self.fields.iter().map(|field| (field.name.clone(), field.schema())).collect();
        let required: Vec<&String> = properties.keys().collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        Ok(Schema::from_json_schema(&schema)?)
    }

    /// The right answer with `value` in place of `field`'s, or with no such key.
    pub fn reply_with(&self, field: &Field, value: Option<Value>) -> String {
        let mut members = Vec::new();
        for other in &self.fields {
            if other.name != field.name {
                members.push(format!("{:?}: {}", other.name, other.right));
            } else if let Some(value) = &value {
                members.push(format!("{:?}: {value}", other.name));
            }
        }
        format!("{{{}}}", members.join(", "))
    }

    /// Whether `value` stands in the text. This is not the library's matcher, which is under test.
    pub fn has(&self, field: &Field, value: &Value) -> bool {
        if let Some(number) = value.as_f64() {
            let figures = self.text.split(|c: char| !c.is_ascii_digit() && c != '.');
            let mut numbers =
                figures.filter_map(|figure| figure.trim_end_matches('.').parse().ok());
            return numbers.any(|other: f64| other == number.abs());
        }
        let text = value.as_str().unwrap_or_default();
        if field.kind == Kind::Date {
            let is_that_day = |word: &str| {
                let days = DATE_FORMATS.map(|format| NaiveDate::parse_from_str(word, format));
                days.iter().flatten().any(|day| day.to_string() == text)
            };
            return self.text.split_whitespace().any(is_that_day);
        }
        !letters(text).is_empty() && letters(&self.text).contains(&letters(text))
    }
}

impl Field {
    fn new(name: &str, kind: Kind, right: Value, written: &str) -> Self {
        Self { name: name.to_owned(), kind, right, written: written.to_owned() }
    }

    fn schema(&self) -> Value {
        match self.kind {
            Kind::Text if self.name == "net_content" => json!({
                "type": "string", "minLength": 1, "maxLength": 60, "description": "With its unit."
            }),
            Kind::Text => json!({"type": "string", "minLength": 1, "maxLength": 60}),
            Kind::Date => json!({"type": "string", "format": "date"}),
            Kind::Amount => json!({"type": "number", "minimum": 0, "maximum": 1000}),
            Kind::Gender => json!({"enum": ["men", "women"]}),
        }
    }

    /// Whether `value` is the right one, apart from letter case, spacing and punctuation.
    pub fn is_right(&self, value: &Value) -> bool {
        match (value, &self.right) {
            (Value::String(text), Value::String(right)) => letters(text) == letters(right),
            (Value::Number(number), Value::Number(right)) => number.as_f64() == right.as_f64(),
            _ => false,
        }
    }
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}
