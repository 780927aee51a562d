//! The part of the page on which a person accepts or corrects fields.

mod entry;
mod missing;
mod queue;
mod rules;

pub(super) use queue::Queue;

use crate::base::order::Order;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("data.js"),
    include_str!("numbers.js"),
    include_str!("formats.js"),
    include_str!("rules.js"),
    include_str!("words.js"),
    include_str!("decisions.js"),
    include_str!("files.js"),
    include_str!("elements.js"),
    include_str!("form.js"),
    include_str!("answer.js"),
    include_str!("draw.js"),
    include_str!("actions.js"),
    include_str!("saving.js"),
    include_str!("controls.js"),
);

/// What the review adds to the page.
#[derive(Default)]
pub(super) struct Section {
    /// The clause of the page's security policy that lets this script run, and no other.
    pub(super) policy: String,
    pub(super) html: String,
}

impl Queue {
    /// `None` if there is nothing to review, and the page then has no script.
    pub(super) fn section(&self) -> Option<Section> {
        let runs = self.entries();
        if runs.is_empty() && self.left_out == 0 {
            return None;
        }
        // A browser hashes the script with its line ends as `\n`, whatever a checkout made of them.
        let script = SCRIPT.replace('\r', "");
        let hash = BASE64_STANDARD.encode(Sha256::digest(&script));
        let style = include_str!("view.css");
        let frame = include_str!("frame.html");
        let left_out = self.left_out;
        let runs = runs.join(",\n");
        let schemas = entry::script_json(&self.described_schemas());
        Some(Section {
            policy: format!("; script-src 'sha256-{hash}'"),
            html: format!(
                "<style>\n{style}</style>\n{frame}<script id=\"review-data\" type=\"application/json\">\
                 {{\"left_out\":{left_out},\"schemas\":{schemas},\"runs\":[\n{runs}\n]}}</script>\n\
                 <script>{script}</script>\n"
            ),
        })
    }

    fn described_schemas(&self) -> Value {
        let mut schemas = Vec::new();
        for (name, schema) in &self.schemas {
            schemas.push((name, schema));
        }
        schemas.order_by_key(|&(name, _)| name);
        let mut described = Vec::new();
        for ((fingerprint, label), schema) in &schemas {
            let types = rules::types(&schema.0);
            described.push(json!({"fingerprint": fingerprint, "label": label, "types": types}));
        }
        Value::Array(described)
    }
}
