//! A response's body as JSON texts: one, or one for each server-sent event.
//!
//! A standard event parser would drop the errors that Gemini writes into a stream as bare JSON.

use crate::model::ModelError;

const MAX_FRAME_BYTES: usize = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub(super) struct Frames {
    /// Known from the body's first character, since servers mislabel it.
    is_stream: Option<bool>,
    has_ended: bool,
    buffer: Vec<u8>,
    /// Where the buffer's next line begins, and how far it is known to have no end.
    line_start: usize,
    searched: usize,
    frame: String,
}

impl Frames {
    pub(super) fn new(may_be_stream: bool) -> Self {
        Self { is_stream: (!may_be_stream).then_some(false), ..Self::default() }
    }

    pub(super) fn is_stream(&self) -> bool {
        self.is_stream == Some(true)
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.line_start);
        self.searched -= self.line_start;
        self.line_start = 0;
        self.buffer.extend_from_slice(bytes);
        if self.is_stream.is_none() {
            let first = bytes.iter().find(|byte| byte.is_ascii_graphic());
            self.is_stream = first.map(|first| !matches!(first, b'{' | b'['));
        }
    }

    pub(super) fn end(&mut self) {
        self.has_ended = true;
        if self.is_stream() {
            self.buffer.extend_from_slice(b"\n\n");
        }
    }

    /// The next frame, or an empty one at the end. `None` until more bytes have come.
    pub(super) fn next(&mut self) -> Result<Option<String>, ModelError> {
        if self.is_stream() && self.read_lines() {
            return Ok(Some(std::mem::take(&mut self.frame)));
        }
        let rest = &self.buffer[self.line_start..];
        if rest.len() + self.frame.len() > MAX_FRAME_BYTES {
            return Err(ModelError::permanent("the server's response is larger than 64 MiB"));
        }
        let rest = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest);
        Ok(self.has_ended.then(|| String::from_utf8_lossy(rest).into_owned()))
    }

    /// Moves whole lines into `frame`, and says whether a blank one has ended it.
    fn read_lines(&mut self) -> bool {
        while let Some(length) = memchr::memchr(b'\n', &self.buffer[self.searched..]) {
            let end = self.searched + length;
            let line = String::from_utf8_lossy(&self.buffer[self.line_start..end]);
            self.line_start = end + 1;
            self.searched = end + 1;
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
