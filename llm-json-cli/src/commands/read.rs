//! `read`: repairs and checks replies, with no model.

use crate::input::{self, Content, Document, text};
use crate::output::{self, Line, file};
use crate::{Status, schema};
use anyhow::Result;
use llm_json_core::read::Decoder;
use llm_json_core::source::Source;
use serde_json::Value;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    schema: schema::Options,
    /// The document that the replies are about. A value that is not in it is doubted
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    #[command(flatten)]
    input: input::Options,
    #[command(flatten)]
    output: output::Options,
}

pub fn run(options: &Options) -> Result<Status> {
    let (schema_file, out) = (options.schema.file(), options.output.out.as_deref());
    let schema = options.schema.load()?.schema;
    let source = options.source.as_deref().map(text::read_file).transpose()?.map(Source::new);
    let replies = options.input.gather(schema_file.as_deref(), out)?;
    file::check_apart(out, schema_file.into_iter().chain(options.source.clone()))?;
    let mut output = options.output.open(&schema)?;
    let decoder = Decoder::from_schema(schema);

    let mut is_all_values = true;
    for reply in replies.spool.iter() {
        let line = read(&decoder, reply?, source.as_ref());
        is_all_values &= line.has_value();
        output.write(&line)?;
    }
    output.finish()?;
    Ok(Status::complete_if(is_all_values))
}

fn read(
    decoder: &Decoder<Value>,
    Document { id, content }: Document,
    source: Option<&Source>,
) -> Line {
    let reply = match content {
        Content::Text(reply) => reply,
        Content::Attachment(_) => return Line::Error { id, error: "it is not text".to_owned() },
        Content::Fault(error) => return Line::Error { id, error },
    };
    let read = match source {
        None => decoder.decode(reply.as_str()).map(|parsed| (Vec::new(), parsed.value)),
        Some(source) => decoder
            .decode_with_sources(reply.as_str(), [source])
            .map(|grounded| (grounded.doubts().to_vec(), grounded.value)),
    };
    match read {
        Ok((doubts, value)) => Line::Value { id, value, doubts },
        Err(rejection) => {
            let issues: Vec<String> = rejection.issues().iter().map(ToString::to_string).collect();
            Line::Error { id, error: issues.join("; ") }
        }
    }
}
