//! The currency of a figure, be it a sign or a code, before it or after.

use super::signs::DASHES;
use super::words::Word;

/// The sign of a currency's code, or `¤` if it has none. A code that is often the name of something
/// else, as `PHP` is in `PHP-8`, is left out.
pub(super) fn of_code(code: &str) -> Option<char> {
    Some(match code {
        "ARS" | "AUD" | "BRL" | "CAD" | "CLP" | "HKD" | "MXN" | "NZD" | "SGD" | "TWD" | "USD" => {
            '$'
        }
        "EUR" => '€',
        "EGP" | "GBP" => '£',
        "CNY" | "JPY" | "RMB" => '¥',
        "ILS" => '₪',
        "INR" => '₹',
        "KRW" => '₩',
        "NGN" => '₦',
        "RUB" => '₽',
        "THB" => '฿',
        "TL" => '₺',
        "UAH" => '₴',
        "VND" => '₫',
        "AED" | "CHF" | "CZK" | "DKK" | "HUF" | "IDR" | "MYR" | "NOK" | "PKR" | "PLN" | "RM"
        | "RON" | "SAR" | "SEK" | "ZAR" => '¤',
        _ => return None,
    })
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}' | '＄' | '￥')
}

fn of_sign(c: char) -> Option<char> {
    match c {
        '＄' => Some('$'),
        '￥' => Some('¥'),
        _ => is_currency(c).then_some(c),
    }
}

fn of_word(word: Word<'_>) -> Option<char> {
    match word.as_written() {
        "euro" | "euros" | "Euro" | "EURO" => Some('€'),
        "dollar" | "dollars" | "Dollar" | "Dollars" => Some('$'),
        "Rs" => Some('₹'),
        "руб" => Some('₽'),
        "kr" | "Kč" | "lei" | "Rp" | "zł" => Some('¤'),
        code => of_code(code),
    }
}

/// The currency before the figure that starts at `first`. That of `5 € 6` belongs to the 5.
pub(super) fn before(first: Word<'_>) -> Option<char> {
    let gap = first.gap_before();
    let gap = gap.strip_suffix('.').unwrap_or(gap);
    let touching = gap.strip_suffix(DASHES).unwrap_or(gap);
    let spaced = touching.strip_suffix([' ', '\t']).unwrap_or(touching);
    let (currency, earlier) = match spaced.chars().next_back() {
        Some(sign) => (of_sign(sign)?, first.previous().filter(|_| spaced.len() <= 4)),
        None => {
            let code = first.previous()?;
            (of_word(code)?, code.previous().filter(|_| matches!(code.gap_before(), "" | " ")))
        }
    };
    (spaced == touching || !earlier.is_some_and(Word::is_digits)).then_some(currency)
}

/// The currency after the figure that ends at `last`. That of `5 $6` belongs to the 6.
pub(super) fn after(last: Word<'_>) -> Option<char> {
    // The dot is that of `5 Mill. €`.
    let gap = last.gap_after();
    let may_be_abbreviated = last.spelling().len() > 1 && !last.is_figure();
    let gap = if may_be_abbreviated { gap.strip_prefix('.').unwrap_or(gap) } else { gap };
    let mut rest = gap.strip_prefix(' ').unwrap_or(gap).chars();
    let Some(sign) = rest.next() else { return of_word(last.next()?) };
    let starts_another = rest.next().is_none() && last.next().is_some_and(Word::is_digits);
    if starts_another { None } else { of_sign(sign) }
}

/// The currency of the figure from `first` to `last`.
pub(super) fn beside(first: Word<'_>, last: Word<'_>) -> Option<char> {
    before(first).or_else(|| after(last))
}
