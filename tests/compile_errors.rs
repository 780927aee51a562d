//! Each mistake in a derive fails to compile, at the right token and in words that say what to
//! write. `TRYBUILD=overwrite` rewrites the expected messages.

#[test]
fn mistakes_are_reported_where_they_are_made() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
