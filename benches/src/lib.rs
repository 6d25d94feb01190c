//! Benchmarks and the comparison with other libraries.
