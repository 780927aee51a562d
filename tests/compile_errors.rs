//! Each mistake in a derive fails to compile, at the right token and in words that say what to
//! write. `TRYBUILD=overwrite` rewrites the expected messages.

#[rustversion::attr(not(stable(1.95)), ignore = "each compiler words its own part differently")]
#[test]
fn mistakes_are_reported_where_they_are_made() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
