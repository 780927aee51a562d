//! Values as cells that a spreadsheet neither runs nor changes.

use serde_json::Value;

/// A spreadsheet keeps this many digits of a number, and turns the rest into zeros.
const KEPT_DIGITS: usize = 15;
/// It shows a number with more digits than this as `1.23E+11`, and saves it so.
const SHOWN_DIGITS: usize = 11;

/// In English, German, French, Spanish, Portuguese, Italian and Dutch.
const MONTHS: &str = "january february march april may june july august september october november \
    december februar märz mrz mai juni juli oktober dezember janvier février mars avril juin \
    juillet août septembre octobre novembre décembre enero febrero marzo abril mayo junio julio \
    agosto septiembre octubre noviembre diciembre janeiro fevereiro março maio junho julho setembro \
    outubro novembro dezembro gennaio febbraio aprile maggio giugno luglio settembre ottobre \
    dicembre januari februari maart mrt mei augustus";

pub fn of(value: &Value, decimal_mark: char) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(string) => text(string, decimal_mark),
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
pub fn text(text: &str, decimal_mark: char) -> String {
    if needs_apostrophe(text, decimal_mark) { format!("'{text}") } else { text.to_owned() }
}

fn needs_apostrophe(text: &str, decimal_mark: char) -> bool {
    let trimmed = text.trim();
    if is_plain_number(trimmed, decimal_mark) || is_iso_date(trimmed) {
        return false;
    }
    let is_formula = trimmed.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let lowercase = trimmed.to_lowercase();
    let mut words = lowercase.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    // Which of `3/4`, `(5)` and `MAR1` becomes which number or date depends on the reader's country.
    let may_be_converted = trimmed.contains(char::is_numeric) && words.all(is_of_number_or_date);
    let is_truth = lowercase == "true" || lowercase == "false";
    is_formula || may_be_converted || is_truth || text.starts_with(['\t', '\r'])
}

/// Whether a spreadsheet reads it as the number that a person does, and keeps all its digits.
fn is_plain_number(text: &str, decimal_mark: char) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, "0"));
    let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
    let may_be_thousands = fraction.len() == 3 && whole != "0";
    let is_long = whole.len() > SHOWN_DIGITS || unsigned.len() > KEPT_DIGITS + 1;
    is_digits(whole) && is_digits(fraction) && !(has_leading_zero || may_be_thousands || is_long)
}

/// `2024-06-05` is the same day in every country.
fn is_iso_date(text: &str) -> bool {
    text.split('-').all(is_digits) && text.split('-').map(str::len).eq([4, 2, 2])
}

fn is_of_number_or_date(word: &str) -> bool {
    let is_month = word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word));
    is_month || ["e", "a", "p", "am", "pm", "t", "年", "月", "日"].contains(&word)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
