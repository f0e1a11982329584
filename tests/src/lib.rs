//! Tests across the whole compiler, and benchmarks.
