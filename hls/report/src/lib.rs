//! The report of a compiled design.
