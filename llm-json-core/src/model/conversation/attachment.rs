//! Images, documents and audio that go with a message.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use std::fmt;
use std::sync::Arc;

/// An image, a PDF or a recording. Clones share their bytes.
///
/// It prints and serializes as its type and size alone, since a URL can hold a secret too. A
/// [`History`](crate::history::History) keeps its content.
///
/// Until a server has counted it, budgets and rate limits take an image or a URL as 1,600 tokens, a
/// PDF as 2,000 for each 50 kB, audio and video as one for each 500 bytes, and anything else as one
/// for each four bytes.
///
/// ```
/// use llm_json_core::model::Attachment;
///
/// let scan = Attachment::bytes("application/pdf", b"%PDF-1.7");
/// assert_eq!(serde_json::to_string(&scan)?, r#"{"media_type":"application/pdf","size":8}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
pub struct Attachment {
    media_type: String,
    size: Option<usize>,
    /// `None` in a record of a run.
    #[serde(skip)]
    content: Option<Content>,
}

#[derive(Clone, PartialEq, Eq)]
enum Content {
    Bytes(Arc<[u8]>),
    Url(Arc<str>),
}

/// The kinds of attachment that providers tell apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Media {
    Image,
    Pdf,
    Audio,
    Video,
    Other,
}

impl Attachment {
    /// A file's content, with a media type such as `image/png`.
    pub fn bytes(media_type: impl AsRef<str>, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        Self::new(media_type.as_ref(), Some(bytes.len()), Content::Bytes(bytes.into()))
    }

    /// A file that the provider is to fetch. This crate never fetches it.
    pub fn url(media_type: impl AsRef<str>, url: impl AsRef<str>) -> Self {
        Self::new(media_type.as_ref(), None, Content::Url(url.as_ref().trim().into()))
    }

    fn new(media_type: &str, size: Option<usize>, content: Content) -> Self {
        Self { media_type: media_type.trim().to_ascii_lowercase(), size, content: Some(content) }
    }

    /// Its media type, in lower case.
    pub fn media_type(&self) -> &str {
        &self.media_type
    }

    /// Its size in bytes, unless it is a URL.
    pub fn size(&self) -> Option<usize> {
        self.size
    }

    /// Its content, unless it is a URL or comes from a [`Record`](crate::run::Record).
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Some(Content::Bytes(bytes)) = &self.content { Some(bytes) } else { None }
    }

    /// Its URL, unless it is bytes or comes from a [`Record`](crate::run::Record).
    pub fn as_url(&self) -> Option<&str> {
        if let Some(Content::Url(url)) = &self.content { Some(url) } else { None }
    }

    pub(crate) fn media(&self) -> Media {
        match self.media_type.split_once('/') {
            Some(("image", _)) => Media::Image,
            Some(("audio", _)) => Media::Audio,
            Some(("video", _)) => Media::Video,
            Some(("application", "pdf")) => Media::Pdf,
            _ => Media::Other,
        }
    }

    /// A guess at the tokens that a provider counts for it, from its type and size alone.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        // Providers scale an image down, so its size says little.
        const IMAGE: u64 = 1600;
        let Some(size) = self.size else { return IMAGE };
        let size = size as u64;
        match self.media() {
            Media::Image => IMAGE,
            Media::Pdf => size.div_ceil(50_000).max(1) * 2000,
            Media::Audio | Media::Video => size.div_ceil(500),
            Media::Other => size.div_ceil(4),
        }
    }

    pub(crate) fn base64(&self) -> Option<String> {
        Some(BASE64_STANDARD.encode(self.as_bytes()?))
    }

    /// Its content as a `data:` URL.
    pub(crate) fn data_url(&self) -> Option<String> {
        Some(format!("data:{};base64,{}", self.media_type, self.base64()?))
    }

    pub(crate) fn without_content(&self) -> Self {
        Self { content: None, ..self.clone() }
    }

    /// Why it cannot be sent through `api`.
    pub(crate) fn refused_by(&self, api: &str) -> String {
        let form = match self.content {
            Some(Content::Bytes(_)) => "as bytes",
            Some(Content::Url(_)) => "by URL",
            None => "from a log, which lacks its content",
        };
        format!("{api} cannot take an attachment of type {:?} {form}", self.media_type)
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attachment")
            .field("media_type", &self.media_type)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}
