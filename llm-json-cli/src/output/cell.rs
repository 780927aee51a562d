//! Values as cells that a spreadsheet neither runs nor changes.

use serde_json::Value;

/// A spreadsheet keeps this many digits of a number, and turns the rest into zeros.
const KEPT_DIGITS: usize = 15;
/// It shows a number with more digits than this as `1.23E+11`, and saves it so.
const SHOWN_DIGITS: usize = 11;

pub fn of(value: &Value, decimal_mark: char) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(string) => text(string),
        Value::Number(number) => {
            let written = number.to_string();
            if !number.is_f64() && written.trim_start_matches('-').len() > KEPT_DIGITS {
                return format!("'{written}");
            }
            written.replace('.', &decimal_mark.to_string())
        }
        other => other.to_string(),
    }
}

/// CSV cannot say that a cell is text, but no spreadsheet takes one that begins with an apostrophe
/// for anything else.
pub fn text(text: &str) -> String {
    if needs_apostrophe(text) { format!("'{text}") } else { text.to_owned() }
}

fn needs_apostrophe(text: &str) -> bool {
    let trimmed = text.trim();
    let unsigned = trimmed.strip_prefix('-').unwrap_or(trimmed);
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, "0"));
    if is_digits(whole) && is_digits(fraction) {
        let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
        return has_leading_zero || whole.len() > SHOWN_DIGITS || unsigned.len() > KEPT_DIGITS + 1;
    }
    let is_formula = trimmed.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_like_power = trimmed
        .split_once(['e', 'E'])
        .is_some_and(|(factor, exponent)| is_digits(factor) && is_digits(exponent));
    is_formula || is_like_power || text.starts_with(['\t', '\r'])
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
