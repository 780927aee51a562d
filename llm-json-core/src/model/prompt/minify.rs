//! JSON as a model is shown it. A model copies the spacing that it sees, and spaces cost tokens.

/// Valid `json` with no white space outside its strings.
pub(super) fn minified(json: &str) -> String {
    let mut kept = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut is_escaped = false;
    for c in json.chars() {
        if c == '"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = c == '\\' && !is_escaped;
        if is_in_string || !c.is_ascii_whitespace() {
            kept.push(c);
        }
    }
    kept
}
