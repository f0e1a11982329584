//! Automatic parallelism.
