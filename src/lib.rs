//! Compiles and runs the code in the README and the manual, as doctests.
//!
//! `docs/providers.md` needs other clients' crates, so `tests/recipes` compiles that page.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    attributes: "../docs/attributes.md",
    repairs: "../docs/repairs.md",
    retry_loop: "../docs/loop.md",
    streaming: "../docs/streaming.md",
    testing: "../docs/testing.md",
}
