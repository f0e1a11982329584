//! From the loop IR to a netlist.
