//! Sends a request to any of a provider's endpoints, with its credentials.

use super::Backend;
use crate::model::ModelError;
use crate::provider::wire::{self, Head, Secrets};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use std::time::{Duration, SystemTime};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest that a server may stay silent.
const READ_TIMEOUT: Duration = Duration::from_secs(600);

impl Backend {
    /// A request on the shared connections, for [`Self::send`].
    pub(crate) fn http(&self, method: Method, url: Url) -> Result<RequestBuilder, ModelError> {
        let client = self.shared.client.get_or_init(connect).as_ref();
        Ok(client.map_err(|error| ModelError::permanent(&error[..]))?.request(method, url))
    }

    /// Sends a request once. A status that is no success is an error, and comes with it.
    pub(crate) async fn send(
        &self,
        request: RequestBuilder,
    ) -> Result<Response, (Option<u16>, ModelError)> {
        let (response, secrets) = self.exchange(request).await.map_err(|error| (None, error))?;
        let head = head(&response);
        if head.is_success() {
            return Ok(response);
        }
        let body = response.text().await.unwrap_or_default();
        Err((Some(head.status), head.complaint(&body, &secrets)))
    }

    /// `message` as it may be shown.
    pub(crate) fn hide(&self, message: &str) -> String {
        self.credentials.secrets(&self.api).hide(message)
    }

    /// The response, whatever its status, and what a message about it must not show.
    pub(super) async fn exchange(
        &self,
        request: RequestBuilder,
    ) -> Result<(Response, Secrets), ModelError> {
        let (client, request) = request.build_split();
        let mut request = request.map_err(in_transit)?;
        // A server names some URLs itself, such as that of a batch's results.
        if request.url().origin() != self.api.resource("")?.origin() {
            return Err(ModelError::permanent(
                "the URL is another server's, which may not have the credentials",
            ));
        }
        let secrets = self.credentials.apply(&self.api, &mut request).await?;
        Ok((client.execute(request).await.map_err(in_transit)?, secrets))
    }
}

pub(super) fn head(response: &Response) -> Head {
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        let time = httpdate::parse_http_date(date).ok()?;
        Some(time.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let in_milliseconds =
        header("retry-after-ms").and_then(seconds).map(|thousandfold| thousandfold / 1000);
    Head {
        status: response.status().as_u16(),
        should_retry: header("x-should-retry").and_then(|advice| advice.parse().ok()),
        retry_after: in_milliseconds
            .or_else(|| header("retry-after").and_then(|text| seconds(text).or(until(text)))),
    }
}

pub(crate) fn in_transit(error: reqwest::Error) -> ModelError {
    let error = error.without_url();
    let message = wire::in_transit(&error);
    if error.is_builder() { ModelError::permanent(message) } else { ModelError::transient(message) }
}

fn connect() -> Result<Client, String> {
    // A key in a header such as `x-api-key` must not follow a redirect to another server.
    let redirects = Policy::custom(|attempt| match attempt.previous() {
        [first, rest @ ..] if first.origin() == attempt.url().origin() && rest.len() < 5 => {
            attempt.follow()
        }
        _ => attempt.stop(),
    });
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
    builder.redirect(redirects).build().map_err(|error| error.to_string())
}
