//! Finds the next byte of a string that needs attention.

const BLOCK: usize = 16;

/// The first `"`, `\` or control character from `at`, or else the end.
///
/// memchr cannot look for a range of bytes, and its call costs more than a short key does.
#[inline(always)]
pub(super) fn skip_plain(bytes: &[u8], mut at: usize) -> usize {
    while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let stops = stops(block);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += BLOCK;
    }
    skip_last_few(bytes, at)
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

fn skip_last_few(bytes: &[u8], at: usize) -> usize {
    let left = bytes.len() - at;
    let skipped = match bytes.last_chunk() {
        Some(block) if left > 0 => {
            (stops(block) >> (8 * (BLOCK - left))).trailing_zeros() as usize / 8
        }
        _ => bytes[at..].iter().take_while(|&&byte| !is_stop(byte)).count(),
    };
    at + skipped.min(left)
}

/// A full byte for each stop, found with no branches too.
#[inline(always)]
fn stops(block: &[u8; BLOCK]) -> u128 {
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = if is_stop(byte) { 0xFF } else { 0 };
    }
    u128::from_le_bytes(flags)
}

#[inline(always)]
fn is_stop(byte: u8) -> bool {
    (byte == b'"') | (byte == b'\\') | (byte < 0x20)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stop_is_found_wherever_it_stands() {
        for (len, stop) in (0..40).flat_map(|len| (0..=len).map(move |stop| (len, stop))) {
            let mut bytes = vec![0xA2; len];
            bytes.get_mut(stop).into_iter().for_each(|byte| *byte = b"\"\\\x1f"[stop % 3]);
            assert_eq!(super::is_plain(&bytes), stop == len);
            for from in 0..=len {
                assert_eq!(super::skip_plain(&bytes, from), if from <= stop { stop } else { len });
            }
        }
    }
}
