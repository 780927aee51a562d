//! SmolLM2 on candle, sampling only what the mask allows.

use anyhow::{Context, Result};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaConfig};
use llm_json_core::mask::{Masker, toktrie::TokEnv};
use llm_json_core::model::Usage;
use llm_json_core::{Reply, Request};
use std::path::Path;
use toktrie_hf_tokenizers::ByteTokenizer;

const MAX_TOKENS: u32 = 256;

pub struct Model {
    llama: Llama,
    config: Config,
    tokenizer: TokEnv,
    masker: Masker,
}

impl Model {
    /// `source` is a folder, or else a name on Hugging Face.
    pub fn load(source: &str) -> Result<Self> {
        let read = |file: &str| {
            read(source, file).with_context(|| format!("cannot get {file} from {source}"))
        };
        let config: LlamaConfig = serde_json::from_slice(&read("config.json")?)?;
        let config = config.into_config(false);
        let tokenizer = ByteTokenizer::from_json_bytes(&read("tokenizer.json")?)?
            .into_tok_env(Some(config.vocab_size))?;
        let weights = read("model.safetensors")?;
        let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
        let (llama, masker) = (Llama::load(weights, &config)?, Masker::new(&tokenizer)?);
        Ok(Self { llama, config, tokenizer, masker })
    }

    pub fn answer(&self, request: &Request) -> Result<Reply> {
        let mut mask = self.masker.start(request.schema())?;
        let mut cache = Cache::new(true, DType::F32, &self.config, &Device::Cpu)?;
        let mut tokens = self.chat_tokens(request)?;
        let (prompt_len, mut seen) = (tokens.len(), 0);
        let limit = request.max_tokens().unwrap_or(MAX_TOKENS) as usize;

        while !mask.is_finished() && tokens.len() - prompt_len < limit {
            let unseen = Tensor::new(&tokens[seen..], &Device::Cpu)?.unsqueeze(0)?;
            let logits = self.llama.forward(&unseen, seen, &mut cache)?;
            let mut logits: Vec<f32> = logits.squeeze(0)?.to_vec1()?;
            mask.apply(&mut logits)?;
            let best = (0..).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1));
            let (token, _) = best.context("the model has no vocabulary")?;
            mask.advance(token)?;
            seen = tokens.len();
            tokens.push(token);
        }
        let usage = Usage::new(prompt_len as u64, (tokens.len() - prompt_len) as u64);
        Ok(mask.into_reply().with_usage(usage))
    }

    /// The messages in ChatML. Their text is tokenized apart from the marks around it, and split
    /// at each `<`, so that it cannot spell one of those marks.
    fn chat_tokens(&self, request: &Request) -> Result<Vec<u32>> {
        let mark = |name: &str| {
            let token = self.tokenizer.tok_trie().get_special_token(name);
            token.with_context(|| format!("the tokenizer has no {name}, so it is not SmolLM2's"))
        };
        let (start, end) = (mark("<|im_start|>")?, mark("<|im_end|>")?);
        let mut tokens = Vec::new();
        for message in request.messages() {
            let text = format!("{}\n{}", message.role, message.content);
            tokens.push(start);
            tokens.extend(text.split_inclusive('<').flat_map(|part| self.tokenizer.tokenize(part)));
            tokens.push(end);
            tokens.extend(self.tokenizer.tokenize("\n"));
        }
        tokens.push(start);
        tokens.extend(self.tokenizer.tokenize("assistant\n"));
        Ok(tokens)
    }
}

fn read(source: &str, file: &str) -> Result<Vec<u8>> {
    let path = if Path::new(source).is_dir() {
        Path::new(source).join(file)
    } else {
        let (owner, name) = hf_hub::split_id(source);
        hf_hub::HFClientSync::new()?.model(owner, name).download_file().filename(file).send()?
    };
    Ok(std::fs::read(path)?)
}
