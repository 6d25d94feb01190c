//! Each mistake in a spec or a typed call is one compile error. `TRYBUILD=overwrite` records new messages.
#![cfg(any(unix, windows))]

#[test]
fn mistakes_are_reported_once_with_their_remedy() {
    trybuild::TestCases::new().compile_fail("tests/ui/cases/*.rs");
}
