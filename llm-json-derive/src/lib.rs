//! The `LlmOutput` derive. Depend on `llm-json-core`, which re-exports it.
//!
//! Attributes become a model, the model is checked, and the checked model becomes tokens. Nothing
//! here runs when a reply is read.

mod attrs;
mod bounds;
mod entry;
mod errors;
mod example;
mod expand;
mod model;
mod serde_attrs;
mod valid;

use errors::Errors;
use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Describes a type to a model, and holds the model's replies to that description.
///
/// Derive it beside `Deserialize`, whose `#[serde(...)]` attributes it follows. Doc comments
/// become descriptions. It implements schemars' `JsonSchema`, so do not derive that as well.
///
/// | `#[llm(...)]` | on | asks for |
/// | --- | --- | --- |
/// | `one_of = ["a", "b"]` | a string or number | one of these values |
/// | `synonyms("yes" = "a")` | a field with `one_of` | nothing; reads the left as the right |
/// | `synonyms("yes", "ok")` | a variant | nothing; reads these as the variant |
/// | `alias = "key"` | a named field | nothing; reads this key as the field |
/// | `min = 1`, `max = 5` | a number | an inclusive bound |
/// | `min_len = 1`, `max_len = 5` | a string, list or map | a count of characters or items |
/// | `not_blank` | a string | more than whitespace |
/// | `pattern = "^a+$"` | a string | a match of this regular expression |
/// | `format = "email"` | a string | a JSON Schema format |
/// | `unique` | a list | no item twice |
/// | `each(...)` | a list or map | these rules of each item |
/// | `example = 3` | any field | nothing; shown to the model |
/// | `check = path` | any field, or the type | `Ok` from `fn(&T) -> Result<(), String>` |
/// | `wire = Type` | any field | the JSON of this type, where the field's is unknown |
/// | `crate = path` | the type | nothing; finds `llm_json_core` under another name |
///
/// Rules on an `Option` apply to a present value.
#[proc_macro_derive(LlmOutput, attributes(llm, serde))]
pub fn derive_llm_output(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = Errors::default();
    // The impl is emitted in spite of errors, or each use of the type would add one more.
    let mut tokens = serde_attrs::container(input, &mut errors)
        .map(|container| {
            let assertions = valid::check(&container, &mut errors);
            expand::container(&container, assertions)
        })
        .unwrap_or_default();
    tokens.extend(errors.into_tokens());
    tokens.into()
}
