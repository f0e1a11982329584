//! `run.json`

use std::collections::BTreeMap;

use serde::Serialize;
use weir_sim::{StallCount, Traffic};

const FORMAT: u32 = 1;

/// The emulator has no clock, and leaves each count of cycles out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    format: u32,
    /// From the first start to the last interrupt.
    pub cycles: Option<u64>,
    pub launches: Vec<LaunchRecord>,
    pub stalls: Vec<StallCount>,
    pub banks: Vec<Traffic>,
    /// The values that each `io` channel sent out.
    pub captured: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LaunchRecord {
    pub kernel: String,
    pub cycles: Option<u64>,
    /// Counted from the first start.
    pub start: Option<u64>,
}

impl Record {
    /// From each launch's kernel, and the cycles of its start and end.
    pub fn new(launches: &[(String, Option<[u64; 2]>)]) -> Self {
        let spans = launches.iter().filter_map(|(_, span)| *span);
        let first = spans.clone().map(|[start, _]| start).min().unwrap_or(0);
        let launches = launches.iter().map(|(kernel, span)| LaunchRecord {
            kernel: kernel.clone(),
            cycles: span.map(|[start, end]| end - start),
            start: span.map(|[start, _]| start - first),
        });
        let cycles = spans.map(|[_, end]| end - first).max();
        let (stalls, banks, captured) = Default::default();
        Self { format: FORMAT, cycles, launches: launches.collect(), stalls, banks, captured }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record has only strings as keys") + "\n"
    }
}
