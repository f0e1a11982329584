//! Runs a design in Verilator against the board's memory.
