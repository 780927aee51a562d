//! Compiles and runs the code in the README and the manual, as doctests.
//!
//! `docs/recipes.md` needs other crates, so `tests/recipes` compiles that page.

#![cfg(doctest)]

macro_rules! pages {
    ($($(#[$only:meta])? $name:ident: $path:literal,)*) => {$(
        $(#[$only])?
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    #[cfg(feature = "client")]
    readme: "../README.md",
    #[cfg(feature = "client")]
    guide: "../docs/guide.md",
    attributes: "../docs/attributes.md",
    prompts: "../docs/prompts.md",
    repairs: "../docs/repairs.md",
    retries: "../docs/retries.md",
    sources: "../docs/sources.md",
    review: "../docs/review.md",
    updates: "../docs/updates.md",
    tools: "../docs/tools.md",
    streaming: "../docs/streaming.md",
    measuring: "../docs/measuring.md",
}
