//! The passes that every kernel goes through.
