//! Behaviour tests and the conformance runner.
