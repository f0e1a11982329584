//! Load units, store units, and the interconnect that joins them to the board's banks.
//!
//! Every unit has `clk`, `reset`, `launch` (a pulse that drops what it cached), `busy`, the ports in
//! [`Unit::bus`], and a request: `request_valid`, `request_ready`, `request_enable` and
//! `request_address`. `request_ready` depends on registers only.
//!
//! A load adds `request_fresh`: neither this request nor a later one is served from data that was
//! fetched before it. Each request gets one `reply_valid`, `reply_ready`, `reply_data`, in order;
//! the data is zero where the request was not enabled.
//!
//! A store adds `request_data` and `request_confirm`. Each request to confirm gets one
//! `reply_valid`, `reply_ready` once every later read sees it and the unit's earlier stores.

mod bus;
mod interconnect;
mod load;
mod lone;
mod shared_cache;
mod sram_load;
mod store;

pub use bus::{BusPort, address_bits};
pub use interconnect::interconnect;
pub use load::{LoadSpec, Reuse, load};
pub use shared_cache::SharedCache;
pub use store::{StoreSpec, store};

use crate::Cell;

/// How the address moves from one request to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Up, by no more than about the size of the access.
    Sequential,
    Strided,
    Irregular,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub cell: Cell,
    /// Cycles from a request to its reply through memory, and so the requests to keep in flight.
    pub latency: u32,
    /// The same where the unit has the data already.
    pub hit_latency: u32,
    /// For the report.
    pub description: String,
    pub bus: Vec<BusPort>,
}
