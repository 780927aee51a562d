//! Sends a request to any of a provider's endpoints, with its credentials.

use super::Backend;
use crate::model::ModelError;
use crate::provider::wire::{self, Head, Secrets};
use reqwest::redirect::Policy;
use reqwest::{Client, ClientBuilder, RequestBuilder, Response, Url};
use std::net::IpAddr;
use std::time::{Duration, SystemTime};
use url::Host;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest that a server may stay silent.
pub(crate) const MAX_SILENCE: Duration = Duration::from_secs(600);

impl Backend {
    pub(super) fn client(&self) -> Result<Client, ModelError> {
        let connect = || self.connect(Client::builder().read_timeout(MAX_SILENCE));
        self.shared.client.get_or_init(connect).clone()
    }

    /// A client whose caller must notice silence. reqwest's own timer runs during an upload too.
    pub(crate) fn untimed_client(&self) -> Result<Client, ModelError> {
        self.shared.untimed_client.get_or_init(|| self.connect(Client::builder())).clone()
    }

    fn connect(&self, mut builder: ClientBuilder) -> Result<Client, ModelError> {
        if is_on_this_machine(&self.api.resource("")?) {
            builder = builder.no_proxy();
        }
        // A key in a header such as `x-api-key` must not follow a redirect to another server.
        let redirects = Policy::custom(|attempt| match attempt.previous() {
            [first, rest @ ..] if first.origin() == attempt.url().origin() && rest.len() < 5 => {
                attempt.follow()
            }
            _ => attempt.stop(),
        });
        let client = builder.connect_timeout(CONNECT_TIMEOUT).redirect(redirects).build();
        client.map_err(|error| ModelError::permanent(error.to_string()))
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
                "the provider named a URL on another server, which is not sent the credentials",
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

fn is_on_this_machine(url: &Url) -> bool {
    let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => is_local(address.into()),
        Some(Host::Ipv6(address)) => is_local(address.to_canonical()),
        None => false,
    }
}
