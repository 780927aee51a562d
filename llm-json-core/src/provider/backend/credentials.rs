//! Who a request is from: a key, fixed headers, or headers that are made for each request.

use crate::base::text::is_any_of;
use crate::model::ModelError;
use crate::provider::wire::{Api, Form, Secrets};
use futures_util::future::BoxFuture;
use reqwest::header::{HeaderName, HeaderValue};
use std::error::Error;
use std::fmt;
use std::sync::Arc;

/// The headers in which providers and clouds take a credential.
const CREDENTIAL_HEADERS: &[&str] = &["authorization", "api-key", "x-api-key", "x-goog-api-key"];

pub(super) type Headers = Vec<(String, String)>;
pub(super) type BoxedError = Box<dyn Error + Send + Sync>;
type Signer = dyn Fn(Unsigned) -> BoxFuture<'static, Result<Headers, BoxedError>> + Send + Sync;

/// An HTTP request that is about to be sent. See [`Backend::sign`](super::Backend::sign).
#[derive(Clone)]
#[non_exhaustive]
pub struct Unsigned {
    /// Its method, such as `POST`.
    pub method: String,
    /// Its whole URL.
    pub url: String,
    /// Its body, byte for byte. It is empty for the upload of a batch, which is streamed.
    pub body: Vec<u8>,
}

/// The URL is left out, since it may hold a key.
impl fmt::Debug for Unsigned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unsigned").field("method", &self.method).finish_non_exhaustive()
    }
}

#[derive(Clone, Default)]
pub(super) struct Credentials {
    pub(super) key: Option<String>,
    pub(super) headers: Headers,
    pub(super) signer: Option<Arc<Signer>>,
}

impl Credentials {
    /// The environment's key is the provider's own, so it never goes beside a cloud's credential.
    fn key(&self, api: &Api) -> Result<Option<String>, ModelError> {
        let has_another = self.signer.is_some()
            || self.headers.iter().any(|(name, _)| is_any_of(name, CREDENTIAL_HEADERS));
        let variables = if has_another { &[] } else { api.provider.key_variables };
        let mut keys: Box<dyn Iterator<Item = String>> = match &self.key {
            Some(key) => Box::new([key.clone()].into_iter()),
            None => Box::new(variables.iter().filter_map(|name| std::env::var(name).ok())),
        };
        match keys.find(|key| !key.trim().is_empty()) {
            None if !variables.is_empty() => {
                Err(ModelError::permanent(format!("no key: set {}", variables.join(" or "))))
            }
            key => Ok(key.map(|key| key.trim().to_owned())),
        }
    }

    /// What is secret before any request is signed.
    pub(super) fn secrets(&self, api: &Api) -> Secrets {
        let mut secrets = api.secrets();
        if let Ok(Some(key)) = self.key(api) {
            secrets.add(&key);
        }
        add_secrets(&mut secrets, &self.headers);
        secrets
    }

    /// Gives `request` its headers, and says what a message about it must not show.
    pub(super) async fn apply(
        &self,
        api: &Api,
        request: &mut reqwest::Request,
    ) -> Result<Secrets, ModelError> {
        let form = api.chosen_form.unwrap_or(api.provider.form);
        let key = self.key(api)?.map(|key| match form {
            Form::Chat | Form::Responses => ("authorization", format!("Bearer {key}")),
            Form::Messages => ("x-api-key", key),
            Form::GenerateContent => ("x-goog-api-key", key),
        });
        let version =
            (form == Form::Messages).then(|| ("anthropic-version", "2023-06-01".to_owned()));
        let mut secrets = self.secrets(api);
        let mut signed = Headers::new();
        if let Some(signer) = &self.signer {
            let body =
                request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default().to_vec();
            let unsigned = Unsigned {
                method: request.method().to_string(),
                url: request.url().to_string(),
                body,
            };
            signed = signer(unsigned).await.map_err(|error| not_renewed(&error, &secrets))?;
            add_secrets(&mut secrets, &signed);
        }
        let usual = key.iter().chain(&version).map(|(name, value)| (*name, value));
        let users = self.headers.iter().chain(&signed).map(|(name, value)| (&name[..], value));
        for (name, value) in usual.chain(users) {
            let invalid = |what: &str| {
                ModelError::permanent(format!("{what} has a character that HTTP does not allow"))
            };
            // A name that is no name may be a whole line, with its key.
            let name = HeaderName::try_from(name).map_err(|_| invalid("the name of a header"))?;
            let mut value = HeaderValue::try_from(value.trim())
                .map_err(|_| invalid(&format!("the header {name:?}")))?;
            value.set_sensitive(true);
            request.headers_mut().insert(name, value);
        }
        Ok(secrets)
    }
}

fn add_secrets(secrets: &mut Secrets, headers: &Headers) {
    for (name, value) in headers {
        secrets.add_parts(value);
        if is_any_of(name, CREDENTIAL_HEADERS) {
            secrets.add(value.split_whitespace().last().unwrap_or_default());
        }
    }
}

/// Only the message is kept, since the error's `Debug` may show what it tried to sign in with.
fn not_renewed(error: &BoxedError, secrets: &Secrets) -> ModelError {
    let message = secrets.hide(&format!("the `bearer` or `sign` callback failed: {error}"));
    match error.downcast_ref::<ModelError>() {
        Some(error) if error.is_transient() => match error.retry_after() {
            Some(wait) => ModelError::transient(message).with_retry_after(wait),
            None => ModelError::transient(message),
        },
        _ => ModelError::permanent(message),
    }
}
