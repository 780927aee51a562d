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
mod partial;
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
/// | `one_of = ["a", "b"]` | a string or number | one of these values, or of those in a constant |
/// | `synonyms("yes" = "a")` | a field with `one_of` | nothing; reads the left as the right |
/// | `synonyms("yes", "ok")` | a variant | nothing; reads these as the variant |
/// | `alias = "key"` | a named field | nothing; reads this key as the field |
/// | `min = 1`, `max = 5` | a number | an inclusive bound |
/// | `exclusive_min = 0`, `exclusive_max = 1` | a number | an exclusive bound |
/// | `multiple_of = 0.01` | a number | an exact multiple |
/// | `min_len = 1`, `max_len = 5` | a string, list or map | a count of characters or items |
/// | `not_blank` | a string | more than whitespace |
/// | `pattern = "^a+$"` | a string | a match of this regular expression |
/// | `format = "email"` | a string | a JSON Schema format |
/// | `unique` | a list | no item twice |
/// | `sourced` | a string, number, date, time or list of them | a value that stands in the task's source |
/// | `sourced = false` | any field | nothing; raises no doubt if it is not in the source, as for a summary |
/// | `key` | a named field | nothing; items from different pieces of a source that agree in it are one |
/// | `each(...)` | a list or map | these rules of each item |
/// | `description = "text"` | a field, variant or type | nothing; shown to the model in place of the doc comment |
/// | `example = 3` | any field | nothing; shown to the model |
/// | `check = path` | any field, or the type | `Ok` from `fn(&T) -> Result<(), String>` |
/// | `wire = Type` | any field | the JSON of this type, where the field's is unknown |
/// | `complete` | a list | an item for each row of the source |
/// | `complete = false` | a list | nothing; the list is a selection, so rows that it leaves out raise no query |
/// | `verbatim` | a named field | nothing; takes each escape in it at its word, as in a file's content |
/// | `partial` | a struct, and then its fields | nothing; makes a `Partial` form that fills in while streaming |
/// | `crate = path` | the type | nothing; finds `llm_json_core` under another name |
///
/// Rules on an `Option` apply to a present value.
///
/// Some attributes need a default feature of `llm-json-core`, and do not compile without it:
/// `pattern` needs `pattern`, `sourced`, `key` and `complete` need `sources`, and `partial` needs `stream`.
#[proc_macro_derive(LlmOutput, attributes(llm, serde))]
pub fn derive_llm_output(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = Errors::default();
    // The impl is emitted in spite of errors, or each use of the type would add one more.
    let mut tokens = match serde_attrs::container(input.clone(), &mut errors) {
        Some(container) => expand::container(&container, valid::check(&container, &mut errors)),
        None => expand::stub(&input),
    };
    tokens.extend(errors.into_tokens());
    tokens.into()
}
