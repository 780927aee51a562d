//! How each document is put to the model.

use crate::input::{Content, Document};
use crate::models::Models;
use crate::schema::Loaded;
use anyhow::{Context, Result};
use llm_json_core::cache::Folder;
use llm_json_core::model::Attachment;
use llm_json_core::source::{self, Source};
use llm_json_core::{Extractor, Task};
use serde_json::Value;
use sha2::{Digest, Sha256};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Asking")]
pub struct Options {
    /// The task, in your words
    #[arg(
        long,
        short,
        value_name = "TEXT",
        default_value = "Extract the data from this document."
    )]
    prompt: String,
    /// How the documents write dates and numbers. Without it, one that has two readings is doubted
    #[arg(long, value_delimiter = ',')]
    notation: Vec<Notation>,
    /// Read a longer document in pieces of at most this size
    #[arg(long, value_name = "BYTES")]
    piece_size: Option<usize>,
    /// Ask for lists as rows under a header, which takes fewer tokens
    #[arg(long)]
    tables: bool,
    /// Doubt a value that has a token less likely than this, where the server says
    #[arg(long, value_name = "PROBABILITY")]
    doubt_below: Option<f64>,
    /// How often to ask again after a reply with a fault
    #[arg(long, value_name = "COUNT", default_value_t = 2)]
    retries: u8,
    /// The most calls to make in a minute
    #[arg(long, value_name = "COUNT")]
    requests_per_minute: Option<usize>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Notation {
    /// 05/06/2024 is 5 June
    DayFirst,
    /// 05/06/2024 is May 6
    MonthFirst,
    /// 1.250 is one and a quarter
    DecimalPoint,
    /// 1,250 is one and a quarter
    DecimalComma,
}

impl From<Notation> for source::Notation {
    fn from(notation: Notation) -> Self {
        match notation {
            Notation::DayFirst => Self::DayFirst,
            Notation::MonthFirst => Self::MonthFirst,
            Notation::DecimalPoint => Self::DecimalPoint,
            Notation::DecimalComma => Self::DecimalComma,
        }
    }
}

pub struct Asking<'a> {
    options: &'a Options,
    pub extractor: Extractor<Value>,
    /// The same with no rate limit, for runs that call no model.
    pub offline: Extractor<Value>,
    /// Names the whole schema. A task's fingerprint leaves out the rules, so without this a document
    /// that failed under one rule would stay failed once the rule was mended.
    pub label: String,
}

impl Options {
    pub fn with(
        &self,
        schema: &Loaded,
        models: Option<&Models>,
        replies: Option<Folder>,
    ) -> Asking<'_> {
        let label = format!("schema-{:.12x}", Sha256::digest(&schema.json));
        let mut extractor = Extractor::from_schema(schema.schema.clone())
            .label(&label)
            .tables(self.tables)
            .max_retries(self.retries.into());
        if let Some(models) = models {
            extractor = extractor
                .model(models.first.rung.clone())
                .second_opinions(models.opinions.iter().map(|model| model.rung.clone()));
        }
        if let Some(bytes) = self.piece_size {
            extractor = extractor.piece_size(bytes);
        }
        if let Some(probability) = self.doubt_below {
            extractor = extractor.doubt_below(probability);
        }
        if let Some(replies) = replies {
            extractor = extractor.cache_across_ids(replies);
        }
        let offline = extractor.clone();
        if let Some(requests) = self.requests_per_minute {
            extractor = extractor.requests_per_minute(requests);
        }
        Asking { options: self, extractor, offline, label }
    }
}

impl Asking<'_> {
    /// `None` if the document has nothing to show a model.
    pub fn task(&self, Document { id, content }: &Document) -> Result<Option<Task>> {
        let task = Task::new(&self.options.prompt).with_id(id);
        Ok(match content {
            Content::Text(text) => {
                let mut source = Source::new(text);
                for &notation in &self.options.notation {
                    source = source.with_notation(notation.into());
                }
                Some(task.with_source(source))
            }
            Content::Attachment(media_type) => {
                let bytes = std::fs::read(id).with_context(|| id.clone())?;
                Some(task.with_attachment(Attachment::bytes(media_type, bytes)))
            }
            Content::Fault(_) => None,
        })
    }
}
