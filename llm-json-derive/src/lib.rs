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
/// | `#[llm(...)]` | on | means |
/// | --- | --- | --- |
/// | `one_of = ["a", "b"]` | a string or number | one of these values, or of those in a constant |
/// | `synonyms("yes" = "a")` | a field with `one_of` | read the left as the right |
/// | `synonyms("yes", "ok")` | a variant | read these as the variant |
/// | `alias = "key"` | a named field | read this key as the field |
/// | `min = 1`, `max = 5` | a number | an inclusive bound |
/// | `exclusive_min = 0`, `exclusive_max = 1` | a number | an exclusive bound |
/// | `multiple_of = 0.01` | a number | an exact multiple |
/// | `min_len = 1`, `max_len = 5` | a string, list or map | a count of characters (not bytes) or items |
/// | `not_blank` | a string | more than whitespace |
/// | `pattern = "^a+$"` | a string | a match of this [`regex`](https://docs.rs/regex); add the anchors yourself; `\w` and `\d` are ASCII |
/// | `format = "email"` | a string | `date`, `time`, `date-time`, `duration`, `email`, `hostname`, `ipv4`, `ipv6`, `uri` or `uuid` |
/// | `unique` | a list | no item twice |
/// | `each(...)` | a list or map | these rules hold for each item |
/// | `check = path` | any field, or the type | `Ok` from a `fn(&T) -> Result<(), String>` |
/// | `sourced` | a string, number, date, time or list of them | the value must be in the task's source |
/// | `sourced = false` | any field | raise no doubt if it is not in the source, as for a summary |
/// | `complete` | a list | it must have an item for each row of the source |
/// | `complete = false` | a list | it is a selection, so rows that it leaves out raise no query |
/// | `key` | a named field | items that agree in all such fields are one item |
/// | `description = "text"` | a field, variant or type | shown in place of the doc comment; `""` shows nothing |
/// | `example = 3` | any field | shown to the model |
/// | `skip` | a named field with a default | the model can neither see nor set it |
/// | `verbatim` | a named field | its escapes are taken as written and its text is never suspect, as suits a file's content |
/// | `partial` | a struct, and then its fields | make a `Partial` form that fills in while streaming |
/// | `wire = Type` | any field | describe and check the field's JSON as this type |
/// | `crate = path` | the type | where `llm_json_core` is, if it was renamed |
///
/// Rules on an `Option` apply to a present value. `pattern` needs the default feature `pattern` of
/// `llm-json-core`, `partial` needs `stream`, and `sourced`, `key` and `complete` need `sources`.
///
/// Mistakes are compile errors, all reported in one pass: an unknown attribute, a rule on a type
/// that it cannot apply to, impossible bounds, an empty or repeated `one_of`, a synonym for no
/// value, a bad regex, or a literal example that breaks its own rule.
///
/// # Checks
///
/// A `check` runs once its value has passed its own rules, and its message goes to the model, so
/// say what is wanted. A prompt cannot show a function, so state the rule in the doc comment too.
/// Keep checks free of side effects, since streaming may run one twice.
///
/// # Skipped fields
///
/// A field with `skip` must be an `Option` or have a `#[serde(default)]`, and its type needs no
/// schema. Prompts, schemas, examples, partial forms and grades leave it out, while serde stores
/// and loads it as usual. If a model writes its key, the key is dropped and reported as unknown.
/// In strict mode and in a tool call, the reply is rejected instead.
///
/// # serde's attributes
///
/// `rename`, `rename_all`, `alias`, `default`, `skip`, `flatten`, `deny_unknown_fields`,
/// `transparent`, `from`, `try_from`, `with`, `other` and the taggings mean what they mean to serde.
///
/// A `#[serde(alias)]` is a declared key, which strict mode takes. An `#[llm(alias)]` is a repair,
/// and serde does not know it elsewhere in your program.
///
/// For a `with` or `deserialize_with` function, the model is told only which JSON type it reads, so
/// give a unit such as "seconds since 1970" in the description. Add `wire = Type` to put rules on
/// such a field, or if its type holds a skipped field. Rules judge the JSON as written, and a
/// `check` sees the Rust value.
///
/// To learn whether null gives a field its default, the field is read from null and compared with
/// that default when the schema is first built. If the two differ, the model is told so, and is
/// never forced to write the key.
///
/// # Types
///
/// - An integer is held to its type's range, and a set to unique items. A set merges two strings
///   that parse to one item. A `Decimal` is never rounded.
/// - A type's own parsing, such as that of `Uuid` or a `try_from`, fails with a path, like any rule.
/// - A map's keys are shown, checked and compared as their type, so `"1.0"` and `"1.00"` are one
///   `Decimal` key, and two values under them are rejected. This holds for keys that derive
///   `LlmOutput`, and for integers, `bool`, `char`, IP addresses, the features' types and newtypes of
///   them. Any other key is compared as text, so wrap it in a newtype that derives `LlmOutput`.
/// - serde cannot read a map with integer keys inside an internally tagged or flattened type, so
///   every such reply is rejected.
/// - Dates and times are asked for as RFC 3339, less the zone if the type has none. In those with no
///   zone the hour may have one digit, and a time of day may lack its seconds.
/// - The types of `time` and of `jiff` 1 have no `JsonSchema`. They work as fields, also in an
///   `Option`, a `Box`, a list, a set or a map's values. To use one as a map's key, a type parameter
///   or the whole answer, wrap it in a newtype that derives `LlmOutput`.
/// - A type that derives schemars' `JsonSchema` is already an `LlmOutput`, and its schemars rules are
///   enforced. schemars leaves `#[serde(alias)]` out, so such a key is reported as unknown. serde
///   still reads its value, unless that would skip a rule, in which case the reply is rejected.
///   schemars does not show a double option either, so derive `LlmOutput` for a type that has one.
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
