//! The modulo scheduler.
