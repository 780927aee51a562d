//! The line and column of a byte, at a cost that does not grow with the line.

const STRIDE: usize = 256;

/// The line and column at every [`STRIDE`]th byte.
pub(super) struct Lines(Vec<(usize, usize)>);

impl Lines {
    pub(super) fn of(text: &str) -> Self {
        // An editor gives a byte order mark no column.
        let mut place = (1, usize::from(!text.starts_with('\u{feff}')));
        let mut places = Vec::with_capacity(text.len() / STRIDE + 1);
        for from in (0..=text.len()).step_by(STRIDE) {
            places.push(place);
            place = advance(place, text.as_bytes(), from, text.len().min(from + STRIDE));
        }
        Self(places)
    }

    pub(super) fn place(&self, text: &str, at: usize) -> (usize, usize) {
        advance(self.0[at / STRIDE], text.as_bytes(), at - at % STRIDE, at)
    }
}

fn advance(place: (usize, usize), text: &[u8], from: usize, to: usize) -> (usize, usize) {
    let (mut line, mut column) = place;
    let mut rest = from;
    for offset in memchr::memchr2_iter(b'\n', b'\r', &text[from..to]) {
        let at = from + offset;
        line += usize::from(!text[at..].starts_with(b"\r\n"));
        column = 1;
        rest = at + 1;
    }
    for byte in &text[rest..to] {
        let starts_character = byte & 0xC0 != 0x80;
        column += usize::from(starts_character);
    }
    (line, column)
}
