//! The interpreter of the loop IR.
