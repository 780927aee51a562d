//! Finds the next byte of a string that needs attention.

const BLOCK: usize = 16;
const WORD: usize = 8;

/// The first `"`, `\` or control character from `at`, or else the end.
///
/// memchr cannot look for a range of bytes, and its call costs more than a short key does.
#[inline(always)]
pub(super) fn skip_plain(bytes: &[u8], mut at: usize) -> usize {
    // Most strings end within three words.
    for _ in 0..3 {
        let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) else { break };
        match first_stop(*word) {
            WORD => at += WORD,
            plain => return at + plain,
        }
    }
    skip_rest(bytes, at)
}

#[inline(never)]
fn skip_rest(bytes: &[u8], mut at: usize) -> usize {
    let (blocks, _) = bytes[at..].as_chunks();
    at += BLOCK * blocks.iter().take_while(|block| !has_stop(block)).count();
    while let Some(word) = bytes[at..].first_chunk() {
        match first_stop(*word) {
            WORD => at += WORD,
            plain => return at + plain,
        }
    }
    at + bytes[at..].iter().take_while(|&&byte| !is_stop(byte)).count()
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
/// high bit of the first that was too small, and a byte that equals `"` is made 0 for that.
#[inline(always)]
fn first_stop(word: [u8; WORD]) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; WORD]);
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word;
    let word = u64::from_le_bytes(word);
    let stops = below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
    (stops & each(0x80)).trailing_zeros() as usize / 8
}

#[inline(always)]
fn is_stop(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < 0x20)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stop_is_found_wherever_it_stands() {
        for (len, stop) in (0..70).flat_map(|len| (0..=len).map(move |stop| (len, stop))) {
            let mut bytes = vec![0xA2; len];
            bytes.get_mut(stop).into_iter().for_each(|byte| *byte = b"\"\\\x1f"[stop % 3]);
            assert_eq!(super::is_plain(&bytes), stop == len);
            for from in 0..=len {
                assert_eq!(super::skip_plain(&bytes, from), if from <= stop { stop } else { len });
            }
        }
    }
}
