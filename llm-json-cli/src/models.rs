//! The models to ask, with their addresses, keys and prices.

use anyhow::{Context, Result, ensure};
use llm_json_core::backend::Backend;
use llm_json_core::model::Price;
use llm_json_core::{Request, Rung};
use std::convert::Infallible;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Models")]
pub struct Options {
    /// The model: openai:NAME, anthropic:NAME, gemini:NAME or ollama:NAME, or its name at --url
    ///
    /// The key is read from OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY.
    #[arg(long, short, required_unless_present = "dry_run")]
    model: Option<String>,
    /// The model's server, such as http://127.0.0.1:8080/v1. It gets a key only by --key-env
    ///
    /// It is spoken to in OpenAI's chat API, unless --model names a provider.
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds the key for the model's server
    #[arg(long, value_name = "VARIABLE")]
    key_env: Option<String>,
    /// Ask this model too, and doubt each value on which it differs. Repeat it for more opinions
    ///
    /// It is at the first model's server, unless it names another provider.
    #[arg(long = "opinion", value_name = "MODEL")]
    opinions: Vec<String>,
    /// What a million tokens of prompt and of reply cost, as in 1.25,10. Repeat it with MODEL= for an opinion
    #[arg(long = "price", value_name = "[MODEL=]IN,OUT", value_parser = price)]
    prices: Vec<(Option<String>, Price)>,
    /// The temperature [default: the model's own]
    #[arg(long, value_name = "NUMBER")]
    temperature: Option<f64>,
    /// The most tokens that a reply may have [default: the model's own limit]
    #[arg(long, value_name = "COUNT")]
    max_tokens: Option<u32>,
}

fn price(text: &str) -> Result<(Option<String>, Price)> {
    let (model, rates) = match text.rsplit_once('=') {
        Some((model, rates)) => (Some(model.to_owned()), rates),
        None => (None, text),
    };
    let (input, output) = rates.split_once(',').context("it takes two numbers, as in 1.25,10")?;
    Ok((model, Price::per_million(amount(input)?, amount(output)?)))
}

pub fn amount(text: &str) -> Result<f64> {
    let amount = text.trim().parse().ok().filter(|amount| (0.0..f64::INFINITY).contains(amount));
    amount.with_context(|| format!("{text:?} is not an amount, such as 2.50"))
}

struct Provider {
    name: &'static str,
    backend: fn(String) -> Backend,
    /// The first of these that is set holds the key.
    key_variables: &'static [&'static str],
}

static PROVIDERS: [Provider; 4] = [
    Provider { name: "openai", backend: Backend::openai, key_variables: &["OPENAI_API_KEY"] },
    Provider {
        name: "anthropic",
        backend: Backend::anthropic,
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    Provider {
        name: "gemini",
        backend: Backend::gemini,
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Provider { name: "ollama", backend: Backend::ollama, key_variables: &[] },
];

/// A name may have a colon of its own, as `llama3:8b` has.
fn split(model: &str) -> (Option<&'static Provider>, &str) {
    let (prefix, name) = model.split_once(':').unwrap_or_default();
    match PROVIDERS.iter().find(|provider| provider.name == prefix) {
        Some(provider) => (Some(provider), name),
        None => (None, model),
    }
}

pub struct Model {
    pub backend: Backend,
    pub rung: Rung,
    pub has_price: bool,
    /// Whether it is at the first model's server.
    pub shares_server: bool,
}

pub struct Models {
    pub first: Model,
    pub opinions: Vec<Model>,
}

impl Models {
    pub fn all(&self) -> impl Iterator<Item = &Model> {
        std::iter::once(&self.first).chain(&self.opinions)
    }

    pub fn backend_for(&self, request: &Request) -> &Backend {
        &request.opinion().map_or(&self.first, |index| &self.opinions[index]).backend
    }
}

impl Options {
    /// Finds what is wrong with the models before any call, a missing key included.
    pub fn load(&self) -> Result<Models> {
        if let Some(url) = &self.url {
            // The message leaves it out, since it may hold a key.
            let is_valid =
                url::Url::parse(url).is_ok_and(|url| ["http", "https"].contains(&url.scheme()));
            ensure!(is_valid, "--url is not an address such as http://127.0.0.1:8080/v1");
        }
        let first = self.model.as_deref().unwrap_or_default();
        for model in self.prices.iter().filter_map(|(model, _)| model.as_ref()) {
            let is_asked = model == first || self.opinions.contains(model);
            ensure!(
                is_asked,
                "--price names {model:?}, which is neither the --model nor an --opinion"
            );
        }
        let opinions = self.opinions.iter().map(|model| self.model(model, first));
        Ok(Models { first: self.model(first, first)?, opinions: opinions.collect::<Result<_>>()? })
    }

    fn model(&self, model: &str, first: &str) -> Result<Model> {
        let (named_provider, name) = split(model);
        ensure!(!name.is_empty(), "{model:?} lacks the name of a model");
        let first_provider = split(first).0;
        let provider = named_provider.or(first_provider);
        let shares_server = provider.map(|own| own.name) == first_provider.map(|first| first.name);
        let url = self.url.as_ref().filter(|_| shares_server);
        let key_variable = self.key_env.as_ref().filter(|_| shares_server);

        let mut backend = match (provider, url) {
            (Some(provider), None) => (provider.backend)(name.to_owned()),
            (Some(provider), Some(url)) => (provider.backend)(name.to_owned()).url(url),
            (None, url) => Backend::compatible(
                url.with_context(|| {
                    format!(
                        "the model {model:?} needs --url, or its provider before it: openai:, \
                         anthropic:, gemini: or ollama:"
                    )
                })?,
                name,
            ),
        };
        if let Some(variable) = key_variable {
            // The message leaves it out, since it may be the key itself by mistake.
            backend = backend.key(
                key(variable).context("no key: the variable that --key-env names is not set")?,
            );
        } else if url.is_some() {
            // A backend that signs its requests, even with nothing, reads no key from the environment.
            backend = backend.sign(|_| async { Ok::<_, Infallible>(Vec::new()) });
        } else if let Some(Provider { key_variables: variables @ [usual, ..], .. }) = provider {
            let key = variables.iter().find_map(|variable| key(variable));
            backend = backend.key(key.with_context(|| format!("no key for {model}: set {usual}"))?);
        }

        let mut rung = backend.rung();
        let price =
            self.prices.iter().rfind(|(named, _)| named.as_deref().unwrap_or(first) == model);
        if let Some(&(_, price)) = price {
            rung = rung.price(price);
        }
        if let Some(temperature) = self.temperature {
            rung = rung.temperature(temperature);
        }
        if let Some(max_tokens) = self.max_tokens {
            rung = rung.max_tokens(max_tokens);
        }
        Ok(Model { backend, rung, has_price: price.is_some(), shares_server })
    }
}

fn key(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|key| !key.trim().is_empty())
}
