//! A response's body as JSON texts: one, or one for each server-sent event.
//!
//! A standard event parser would drop the errors that Gemini writes into a stream as bare JSON.

use super::failure::in_transit;
use crate::extract::ModelError;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;

const MAX_FRAME_BYTES: usize = 64 << 20;

pub(super) struct Frames {
    response: Response,
    pub(super) is_stream: bool,
    has_ended: bool,
    buffer: Vec<u8>,
    /// Where the buffer's next line begins, and how far it is known to have no end.
    line_start: usize,
    searched: usize,
    frame: String,
}

impl Frames {
    pub(super) fn new(response: Response, expects_stream: bool) -> Self {
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let is_json = kind.is_some_and(|kind| kind.starts_with("application/json"));
        Self {
            is_stream: expects_stream && !is_json && response.status().is_success(),
            response,
            has_ended: false,
            buffer: Vec::new(),
            line_start: 0,
            searched: 0,
            frame: String::new(),
        }
    }

    pub(super) async fn next(&mut self) -> Result<Option<String>, ModelError> {
        loop {
            if self.is_stream && self.read_lines() {
                return Ok(Some(std::mem::take(&mut self.frame)));
            }
            if self.has_ended {
                let rest = self.buffer.split_off(self.line_start);
                self.searched = self.line_start;
                return Ok((!rest.is_empty()).then(|| String::from_utf8_lossy(&rest).into_owned()));
            }
            self.buffer.drain(..self.line_start);
            self.searched -= std::mem::take(&mut self.line_start);
            match self.response.chunk().await.map_err(in_transit)? {
                Some(bytes) => self.buffer.extend_from_slice(&bytes),
                None => {
                    self.has_ended = true;
                    self.buffer.extend_from_slice(if self.is_stream { b"\n\n" } else { b"" });
                }
            }
            if self.buffer.len() + self.frame.len() > MAX_FRAME_BYTES {
                return Err(ModelError::permanent("the server's response is larger than 64 MiB"));
            }
        }
    }

    /// Moves whole lines into `frame`, and says whether a blank one has ended it.
    fn read_lines(&mut self) -> bool {
        while let Some(length) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
            let end = self.searched + length;
            let line = String::from_utf8_lossy(&self.buffer[self.line_start..end]);
            (self.line_start, self.searched) = (end + 1, end + 1);
            let line = line.trim_start_matches('\u{feff}').trim_end();
            match line.split_once(':') {
                None if line.is_empty() && !self.frame.is_empty() => return true,
                Some(("" | "event" | "id" | "retry", _)) => {}
                Some(("data", data)) => self.frame.push_str(data),
                _ => self.frame.push_str(line),
            }
        }
        self.searched = self.buffer.len();
        false
    }
}
