//! The load units, store units and interconnect: random traffic, and the rates that they promise.

mod bench;
mod rates;
mod traffic;
