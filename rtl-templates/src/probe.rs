//! Plain logic between registers, for measuring a device.

use askama::Template;

use crate::RtlFile;
use crate::cell::fixed_rtl;

pub const TOP: &str = "probes";

/// See `weir_probe.v`.
#[derive(Clone, Copy)]
pub struct Probe {
    pub kind: &'static str,
    pub size: u32,
    pub lanes: u32,
}

impl Probe {
    /// Of the module that holds it alone, which synthesis keeps apart.
    pub fn name(&self) -> String {
        format!("{}_{}", self.kind, self.size)
    }

    pub fn clock(&self) -> String {
        format!("clk_{}", self.name())
    }
}

#[derive(Template)]
#[template(path = "probes.v", escape = "none")]
struct Top<'a> {
    probes: &'a [Probe],
}

pub fn files(probes: &[Probe]) -> Vec<RtlFile> {
    vec![RtlFile { module: TOP.into(), text: Top { probes }.to_string() }, fixed_rtl!("probe", "weir_probe")]
}
