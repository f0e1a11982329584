//! Loads a Verilated model.
