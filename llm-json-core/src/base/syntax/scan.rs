//! Finds the next byte of a string that needs attention.

use crate::base::text::run_end;

const BLOCK: usize = 16;
const WORD: usize = 8;

/// The first `"`, `\` or control character from `at`, or else the end.
///
/// memchr cannot look for a range of bytes, and its call costs more than a short key does.
#[inline(always)]
pub(super) fn skip_plain(bytes: &[u8], mut at: usize) -> usize {
    // Most strings end within three words.
    let mut rest = &bytes[at..];
    for _ in 0..3 {
        let Some((word, after)) = rest.split_first_chunk() else { return skip_tail(bytes, at) };
        match first_stop(*word) {
            WORD => at += WORD,
            plain => return at + plain,
        }
        rest = after;
    }
    skip_long(bytes, at)
}

/// The same where less than a word is left, as it often is in a streamed text.
#[inline(never)]
fn skip_tail(bytes: &[u8], at: usize) -> usize {
    let Some(last) = bytes.last_chunk() else {
        return run_end(bytes, at, |&byte| !is_stop(byte));
    };
    // The zeros shifted in are a stop at the end.
    let passed = at + WORD - bytes.len();
    at + first_stop(u64::from_le_bytes(*last).unbounded_shr(8 * passed as u32).to_le_bytes())
}

#[inline(never)]
fn skip_long(bytes: &[u8], mut at: usize) -> usize {
    let (blocks, _) = bytes[at..].as_chunks();
    for block in blocks {
        if has_stop(block) {
            break;
        }
        at += BLOCK;
    }
    while let Some(word) = bytes[at..].first_chunk() {
        match first_stop(*word) {
            WORD => at += WORD,
            plain => return at + plain,
        }
    }
    skip_tail(bytes, at)
}

#[inline(always)]
pub(super) fn next_backslash(bytes: &[u8]) -> Option<usize> {
    let mut at = skip_plain(bytes, 0);
    while *bytes.get(at)? != b'\\' {
        at = skip_plain(bytes, at + 1);
    }
    Some(at)
}

/// Whether `bytes` has no `"`, `\` or control character.
#[inline]
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk() else { return !bytes.iter().copied().any(is_stop) };
    let (blocks, _) = bytes[..bytes.len() - 1].as_chunks();
    !has_stop(last) && !blocks.iter().any(has_stop)
}

/// It has no branches, so that it compiles to a few vector instructions.
#[inline(always)]
fn has_stop(block: &[u8; BLOCK]) -> bool {
    block.iter().fold(false, |found, &byte| found | is_stop(byte))
}

/// How many bytes of `word` come before its first stop. Subtracting from each byte at once sets the
/// high bit of the first that was too small. For that, `\` is made 0, and `"` is swapped with the
/// space, which puts it next to the control characters.
#[inline(always)]
fn first_stop(word: [u8; WORD]) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; WORD]);
    let word = u64::from_le_bytes(word);
    let stops = (word ^ each(b'"' ^ b' ')).wrapping_sub(each(b' ' + 1))
        | (word ^ each(b'\\')).wrapping_sub(each(1));
    (stops & !word & each(0x80)).trailing_zeros() as usize / 8
}

#[inline(always)]
fn is_stop(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < 0x20)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_stops_stop_a_word() {
        for byte in 0..=u8::MAX {
            assert_eq!(super::first_stop([byte; 8]) == 0, super::is_stop(byte));
        }
    }

    #[test]
    fn a_stop_is_found_wherever_it_stands() {
        for (len, stop) in (0..70).flat_map(|len| (0..=len).map(move |stop| (len, stop))) {
            let mut bytes = vec![0xA2; len];
            if stop < len {
                bytes[stop] = b"\"\\\x1f"[stop % 3];
            }
            assert_eq!(super::is_plain(&bytes), stop == len);
            for from in 0..=len {
                assert_eq!(super::skip_plain(&bytes, from), if from <= stop { stop } else { len });
            }
        }
    }
}
