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
    readme: "../README.md",
    attributes: "../docs/attributes.md",
    repairs: "../docs/repairs.md",
    retry_loop: "../docs/loop.md",
    retries: "../docs/retries.md",
    conversations: "../docs/conversations.md",
    tools: "../docs/tools.md",
    calls: "../docs/calls.md",
    jobs: "../docs/jobs.md",
    measuring: "../docs/measuring.md",
    #[cfg(feature = "client")]
    providers: "../docs/providers.md",
    streaming: "../docs/streaming.md",
    sources: "../docs/sources.md",
    pieces: "../docs/pieces.md",
    rows: "../docs/rows.md",
    batches: "../docs/batches.md",
    tables: "../docs/tables.md",
    doubts: "../docs/doubts.md",
    testing: "../docs/testing.md",
}
