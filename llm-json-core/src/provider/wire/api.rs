//! A provider's API and a model, and the requests that are written for them.

use super::ask::{Ask, Plan};
use super::forms;
use super::json::merge;
use super::provider::{self, Form, Provider};
use super::secrets::Secrets;
use super::state::digest;
use super::thinking;
use crate::base::reply::Constraint;
use crate::model::ModelError;
use crate::model::conversation::{Media, Message, Request, Rung};
use crate::schema::ROOT;
use serde_json::{Value, json};
use std::fmt;
use url::Url;

/// A provider's API and a model. It writes what to send for a [`Request`], and reads the response.
/// It holds no key and learns nothing, so one process can write a request and another read its
/// reply. Unlike the ready client, it does not step down when a server refuses a request.
///
/// | API | headers that you add | images | PDF | audio | token probabilities |
/// | --- | --- | --- | --- | --- | --- |
/// | OpenAI chat, compatible | `authorization: Bearer KEY` | bytes, URL | bytes | WAV or MP3 bytes | unless the model reasons |
/// | OpenAI Responses | the same | bytes, URL | bytes, URL | | unless the model reasons |
/// | Ollama | none | PNG, JPEG or WebP bytes | | WAV or MP3 bytes | yes |
/// | Anthropic | `x-api-key: KEY`, `anthropic-version: 2023-06-01` | bytes, URL | bytes, URL | | no |
/// | Gemini, which also takes text and video | `x-goog-api-key: KEY` | bytes, URL | bytes, URL | bytes, URL | on some models |
///
/// Probabilities are asked for only under `doubt_below`, and never with tools. llama.cpp and Ollama
/// report them before the grammar applies, so a forced token can look unlikely.
///
/// | API | `ToolChoice::None` | `ToolChoice::Any` | `one_call_at_a_time` |
/// | --- | --- | --- | --- |
/// | OpenAI | `none` | `required` | `parallel_tool_calls` |
/// | Anthropic | `none` | `any` | `disable_parallel_tool_use` |
/// | Gemini | `NONE` | `ANY` | checked locally |
/// | Ollama | no tool is sent | checked locally | checked locally |
#[derive(Clone)]
#[must_use]
pub struct Api {
    pub(crate) provider: &'static Provider,
    /// The form that the user has chosen.
    pub(crate) chosen_form: Option<Form>,
    model: String,
    url: String,
    constraint: Constraint,
    body_fields: Value,
    caches_tasks: bool,
}

impl Api {
    fn new(provider: &'static Provider, model: String) -> Self {
        Self {
            provider,
            chosen_form: None,
            model,
            url: provider.url.to_owned(),
            constraint: Constraint::Schema(provider.dialect),
            body_fields: json!({}),
            caches_tasks: false,
        }
    }

    /// OpenAI. It uses the Responses API for a request with tools, and for a model that has no
    /// other, such as `gpt-5.5-pro`. Otherwise it uses the chat API. Both are sent `store: false`.
    pub fn openai(model: impl Into<String>) -> Self {
        Self::new(&provider::OPENAI, model.into())
    }

    /// Anthropic's Messages API, in the version `2023-06-01`, since `2026-10-21` takes no
    /// temperature. It demands a limit on a reply, which defaults to 21,333 tokens, 64,000 in a
    /// stream, or what the budgets leave.
    pub fn anthropic(model: impl Into<String>) -> Self {
        Self::new(&provider::ANTHROPIC, model.into())
    }

    /// Gemini's `generateContent`.
    pub fn gemini(model: impl Into<String>) -> Self {
        Self::new(&provider::GEMINI, model.into())
    }

    /// Ollama on this machine, through its OpenAI-compatible endpoint. Ollama drops most keywords
    /// of a tool's schema, so this writes references out and puts rules in descriptions.
    ///
    /// Ollama silently cuts a long prompt. A reply is therefore an error if the server counted far
    /// fewer tokens than the prompt has words, or exactly what a cut leaves: a power of two from
    /// 2,048, or half of one plus 2 or 3. A whole prompt of that length is refused too. Dropped
    /// earlier turns, and a cut of dense text to another size, can go unseen.
    pub fn ollama(model: impl Into<String>) -> Self {
        Self::new(&provider::OLLAMA, model.into())
    }

    /// Any server with OpenAI's chat API, such as llama.cpp, vLLM or DeepSeek.
    pub fn compatible(url: impl AsRef<str>, model: impl Into<String>) -> Self {
        Self::new(&provider::COMPATIBLE, model.into()).url(url)
    }

    /// Uses OpenAI's Responses API for every request.
    pub fn responses_api(self) -> Self {
        Self { chosen_form: Some(Form::Responses), ..self }
    }

    /// Uses OpenAI's chat API for every request.
    pub fn chat_api(self) -> Self {
        Self { chosen_form: Some(Form::Chat), ..self }
    }

    /// Sets the API's base URL. One with no path gets the provider's usual one. A reply's
    /// [state](crate::Reply::provider_state) is sent back only to the base that it came from.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        Self { url: url.as_ref().trim().to_owned(), ..self }
    }

    /// Sets what to ask for, in place of the provider's structured output: another dialect, a forced
    /// tool call, JSON mode, or nothing beyond the prompt.
    pub fn constraint(self, constraint: Constraint) -> Self {
        Self { constraint, ..self }
    }

    /// Sets a field of every request's body. An object is merged into the one that is there, and a
    /// null removes a field. Unless you fix OpenAI's API, use the chat API's names:
    /// `reasoning_effort`, `verbosity` and `max_completion_tokens` are renamed for Responses.
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.body_fields[name.into()] = value.into();
        self
    }

    /// Sets whether the task is marked for the cache of Anthropic, or of OpenAI from GPT-5.6, as
    /// the schema, examples and history always are. A marked task costs a quarter more at first,
    /// and a tenth in each retry or opinion. That pays only if over 28% of tasks are repeated, so
    /// it is off by default.
    pub fn cache_tasks(self, caches_tasks: bool) -> Self {
        Self { caches_tasks, ..self }
    }

    /// Its model, for [`Extractor::model`](crate::Extractor::model). Caches and logs then keep its
    /// replies apart from those of another model, address or set of [fields](Self::body_field).
    pub fn rung(&self) -> Rung {
        // A URL's user and query are left out, since they may hold a key.
        let address = self
            .base()
            .map(|url| url.origin().ascii_serialization() + url.path())
            .unwrap_or_default();
        let mut fields = self.body_fields.clone();
        fields.sort_all_objects();
        Rung::new(&self.model).with_identity(digest(&format!("{address} {fields}")))
    }

    /// The URL to post [`body`](Self::body) to.
    ///
    /// # Errors
    ///
    /// If the base URL is not valid.
    pub fn endpoint(&self, request: &Request) -> Result<String, ModelError> {
        Ok(self.located(request, self.plan(request), false)?.into())
    }

    /// The body of a call. The name of the request's [`Rung`] replaces this model, and a
    /// temperature is sent only if the rung has one.
    ///
    /// # Errors
    ///
    /// If the API cannot take an attachment or the schema: a recursive one on Anthropic, or one
    /// past OpenAI's or Anthropic's size limits. Ask for such a type with
    /// [`Constraint::PromptOnly`].
    pub fn body(&self, request: &Request) -> Result<Value, ModelError> {
        self.written(request, self.plan(request), false, None)
    }

    /// As [`endpoint`](Self::endpoint), for [`stream_body`](Self::stream_body).
    pub fn stream_endpoint(&self, request: &Request) -> Result<String, ModelError> {
        Ok(self.located(request, self.plan(request), true)?.into())
    }

    /// As [`body`](Self::body), for a call whose reply is streamed.
    pub fn stream_body(&self, request: &Request) -> Result<Value, ModelError> {
        self.written(request, self.plan(request), true, None)
    }

    pub(crate) fn model<'a>(&'a self, request: &'a Request) -> &'a str {
        request.model().unwrap_or(&self.model)
    }

    pub(crate) fn form(&self, request: &Request) -> Form {
        let calls = request.tools().is_some() || matches!(self.constraint, Constraint::Tool(_));
        let has_audio = || request.attachments().any(|file| file.media() == Media::Audio);
        let needs_responses = self.provider.is_openai
            && (calls && !has_audio() || provider::lacks_chat_api(self.model(request)));
        self.chosen_form.unwrap_or(if needs_responses {
            Form::Responses
        } else {
            self.provider.form
        })
    }

    /// The first way in which `request` is put.
    pub(crate) fn plan(&self, request: &Request) -> Plan {
        let form = self.form(request);
        let host = self.url.split('/').nth(2).unwrap_or_default();
        let constraint =
            if request.tools().is_some() { Constraint::PromptOnly } else { self.constraint };
        // Any other server may only copy the provider's API, and ignore what it does not know.
        let is_providers_own = !self.provider.key_variables.is_empty()
            && (self.provider.url.split('/').nth(2) == Some(host)
                || host.ends_with(".googleapis.com"));
        let model = self.model(request);
        // From GPT-5.6 on, OpenAI's cache keeps only what ends at a mark.
        let is_marked = self.provider.is_openai && thinking::version(model, "gpt-") >= Some((5, 6));
        // A model that is forced to call a tool may not think.
        let can_think = is_providers_own
            && thinking::can_think(model)
            && !thinking::is_turned_off(&self.body_fields)
            && !matches!(constraint, Constraint::Tool(_));
        Plan {
            form,
            constraint: Self::usable(constraint, form, request),
            strict_tools: true,
            forces_calls: true,
            limits_calls: true,
            probabilities: true,
            temperature: true,
            thinks: can_think,
            replays: true,
            fills_signatures: host.ends_with(".googleapis.com"),
            fills_reasoning: host.ends_with(".deepseek.com"),
            renames_limit: self.provider.is_openai,
            long_streams: true,
            takes_marks: form == Form::Messages || is_marked,
            caches_task: self.caches_tasks,
            shows_schema: is_providers_own,
            names_tool: is_providers_own,
            shortens_ids: host.ends_with(".mistral.ai"),
        }
    }

    /// `constraint`, unless it is a JSON mode that `form` lacks, or that would force an object where
    /// the request wants something else. A dialect that cannot express a table gives way to JSON mode.
    pub(crate) fn usable(constraint: Constraint, form: Form, request: &Request) -> Constraint {
        let is_object = request.question.schema.0[ROOT].object().is_some();
        match constraint {
            Constraint::Schema(dialect) | Constraint::Tool(dialect)
                if request.schema().0.has_table && dialect.facts().encoding.tuple_objects
                    || request.schema().0.forces_null(dialect, |field| field.null_differs) =>
            {
                Self::usable(Constraint::Json, form, request)
            }
            Constraint::Json if !forms::of(form).has_json_mode(is_object) => Constraint::PromptOnly,
            other => other,
        }
    }

    /// The base URL with the API's version, and with no endpoint.
    fn base(&self) -> Result<Url, ModelError> {
        let invalid =
            |why: &dyn fmt::Display| ModelError::permanent(format!("the URL is not valid: {why}"));
        let mut url = Url::parse(&self.url).map_err(|error| invalid(&error))?;
        if !url.has_host() {
            return Err(invalid(&"it must begin with http:// or https://"));
        }
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let path = forms::of(self.chosen_form.unwrap_or(self.provider.form)).base(path);
        url.set_path(&path);
        Ok(url)
    }

    /// The URL of `path`, such as `/batches`, under the base.
    pub(crate) fn resource(&self, path: &str) -> Result<Url, ModelError> {
        let mut url = self.base()?;
        url.set_path(&format!("{}{path}", url.path()));
        Ok(url)
    }

    pub(crate) fn secrets(&self) -> Secrets {
        Secrets::in_url(&self.url)
    }

    pub(super) fn ask<'a>(
        &'a self,
        request: &'a Request,
        plan: Plan,
    ) -> Result<Ask<'a>, ModelError> {
        let url = self.base()?;
        // A gateway has a path for each provider. It is not shown, since it may hold a secret.
        let place =
            format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches("/v1"));
        let maker = format!("{}@{}", forms::of(plan.form).name(), digest(&place));
        let provider = self.provider;
        let model = self.model(request);
        Ok(Ask { provider, model, url, maker, request, paused: None, plan, streamed: false })
    }

    pub(crate) fn located(
        &self,
        request: &Request,
        plan: Plan,
        streamed: bool,
    ) -> Result<Url, ModelError> {
        let ask = Ask { streamed, ..self.ask(request, plan)? };
        let mut url = self.resource(&forms::of(plan.form).endpoint(&ask))?;
        if streamed && plan.form == Form::GenerateContent {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        Ok(url)
    }

    /// The body. `paused` is the turn so far, if the server is to go on with one.
    pub(crate) fn written(
        &self,
        request: &Request,
        plan: Plan,
        streamed: bool,
        paused: Option<&Message>,
    ) -> Result<Value, ModelError> {
        let mut request = request.clone();
        let thinks = plan.thinks_for(&request);
        if thinks && let Some(question) = request.unexplained.take() {
            request.question = question;
        }
        // OpenAI and Anthropic refuse a temperature for a model that thinks.
        if !plan.temperature || thinks && plan.form != Form::GenerateContent {
            request.rung.temperature = None;
        }
        let ask = Ask { streamed, paused, ..self.ask(&request, plan)? };
        let mut body = forms::of(plan.form).body(&ask).map_err(ModelError::permanent)?;
        if thinks {
            merge(&mut body, &thinking::fields(plan.form));
        }
        merge(&mut body, &self.body_fields);
        // Someone who has chosen no API writes their fields for the chat API.
        if plan.form == Form::Responses && self.chosen_form.is_none() {
            forms::rename_chat_fields(&mut body);
        }
        Ok(body)
    }
}

/// The URL and the body's fields are left out, since they may hold a key.
impl fmt::Debug for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Api")
            .field("provider", &self.provider.name)
            .field("model", &self.model)
            .field("constraint", &self.constraint)
            .finish_non_exhaustive()
    }
}
