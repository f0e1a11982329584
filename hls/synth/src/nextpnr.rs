//! Placement and routing for the ECP5, out of context: the design's ports get no pins.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use weir_boards::Area;

use crate::source_map::SourceMap;
use crate::{Error, NEXTPNR, Options, PathStep, read_json, yosys};

const REPORT: &str = "routed.json";
const PART: [&str; 5] = ["--85k", "--package", "CABGA756", "--speed", "8"];

/// What `--report` writes.
#[derive(Deserialize)]
pub struct Routed {
    utilization: BTreeMap<String, Use>,
    #[serde(default)]
    fmax: BTreeMap<String, Clock>,
    #[serde(default)]
    critical_paths: Vec<CriticalPath>,
}

#[derive(Deserialize)]
struct Use {
    used: u64,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Deserialize)]
pub struct CriticalPath {
    from: String,
    to: String,
    path: Vec<Segment>,
}

#[derive(Deserialize)]
struct Segment {
    #[serde(rename = "type")]
    kind: String,
    /// In nanoseconds.
    delay: f64,
    net: Option<String>,
    to: Pin,
}

#[derive(Deserialize)]
struct Pin {
    cell: String,
}

pub fn run(folder: &Path, clock_mhz: u32, options: Options) -> Result<Routed, Error> {
    let (clock, seed) = (clock_mhz.to_string(), options.seed.to_string());
    let mut arguments = PART.to_vec();
    arguments.extend(["--out-of-context", "--timing-allow-fail", "--freq", &clock, "--seed", &seed]);
    arguments.extend(["--json", yosys::NETLIST, "--report", REPORT]);
    arguments.extend((!options.route).then_some("--pack-only"));
    NEXTPNR.run(folder, &arguments)?;
    read_json(&folder.join(REPORT))
}

impl Routed {
    pub fn area(&self) -> Area {
        let used = |kind| self.utilization.get(kind).map_or(0, |cells| cells.used);
        Area {
            luts: used("TRELLIS_COMB"),
            ffs: used("TRELLIS_FF"),
            rams: used("DP16KD"),
            dsps: used("MULT18X18D"),
        }
    }

    /// The longest path that starts and ends on `clock`.
    pub fn path(&self, clock: &str) -> Option<&CriticalPath> {
        let is_edge = |event: &str| event.split_once(' ').is_some_and(|(_, name)| name == clock);
        self.critical_paths.iter().find(|path| is_edge(&path.from) && is_edge(&path.to))
    }

    /// The fastest that the kernel clock can run, in MHz, and the path that decides it.
    pub fn slowest_clock(&self) -> Option<(f64, &CriticalPath)> {
        let limits = self.fmax.iter().filter_map(|(name, clock)| {
            let ratio = if name.contains("2x") { 2.0 } else { 1.0 };
            Some((hundredths(clock.achieved / ratio), self.path(name)?))
        });
        limits.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

impl CriticalPath {
    /// The nanoseconds in logic and routes, without the registers at the ends.
    pub fn between_registers(&self) -> f64 {
        let is_between = |segment: &&Segment| matches!(segment.kind.as_str(), "logic" | "routing");
        self.path.iter().filter(is_between).map(|segment| segment.delay).sum()
    }

    /// One step for each run of nets that are named after one signal, and one for the register at the end.
    pub fn steps(&self, map: &SourceMap) -> Vec<PathStep> {
        let mut steps: Vec<PathStep> = Vec::new();
        let mut time = 0.0;
        for segment in &self.path {
            time += segment.delay;
            let name = if segment.kind == "setup" { Some(&segment.to.cell) } else { segment.net.as_ref() };
            if let Some((signal, source)) = name.and_then(|name| map.locate(name)) {
                steps.pop_if(|last| last.signal == signal);
                steps.push(PathStep { arrival_ns: hundredths(time), signal, source });
            }
        }
        steps
    }
}

fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}
