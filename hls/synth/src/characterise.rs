//! Measures plain logic on the ECP5, and writes the `[logic]` part of its device table.
//!
//! One design holds every probe, each between registers on a clock of its own, so that one routing
//! gives all their critical paths.

use std::path::Path;

use weir_rtl::probe::{self, Probe};

use crate::{Error, NEXTPNR, Options, nextpnr, write_rtl, yosys};

/// Each row of the table, and the sizes at which it is measured.
const CURVES: [(&str, &[u32]); 8] = [
    ("bitwise", &[1, 32]),
    ("add", &[1, 2, 8, 16, 32, 64, 128]),
    ("compare", &[1, 2, 8, 16, 32, 64, 128]),
    ("equal", &[1, 2, 8, 16, 32, 64, 128]),
    ("shift", &[2, 4, 8, 16, 32, 64]),
    ("select", &[1, 8, 32, 128, 256]),
    ("mux", &[2, 4, 8, 16, 32, 64]),
    ("table", &[2, 16, 32, 64, 256, 1024]),
];

/// The rows that are for one bit are measured on this many.
const LANES: u32 = 4;

/// No probe meets this, so the router does its best for each.
const CLOCK_MHZ: u32 = 800;

/// Yosys joins LUTs into wider ones only on a design's longest path, and each probe is its own.
const YOSYS_OPTIONS: &str = "-nowidelut";

/// nextpnr spends a two-LUT cell to enter a carry chain, and another to leave it.
const CHAIN_LUTS: u64 = 4;

const HEADER: &str = "\
# Written by `weir characterise`. Rows are [size, picoseconds, LUTs].
[logic]
";

/// The table's text. The tools work in `folder`.
pub fn characterise(folder: &Path) -> Result<String, Error> {
    NEXTPNR.require()?;
    let probe =
        |kind, size| Probe { kind, size, lanes: if matches!(kind, "mux" | "table") { LANES } else { 1 } };
    let probes: Vec<Probe> =
        CURVES.iter().flat_map(|&(kind, sizes)| sizes.iter().map(move |&size| probe(kind, size))).collect();
    let files = write_rtl(&probe::files(&probes), folder)?;
    let statistics = yosys::map_to_ecp5(folder, &files, probe::TOP, YOSYS_OPTIONS)?;
    let routed = nextpnr::run(folder, CLOCK_MHZ, Options { route: true, seed: 1 })?;

    let mut table = HEADER.to_owned();
    for (kind, sizes) in CURVES {
        let mut rows = Vec::new();
        // The luck of placement must not make more logic look faster.
        let mut slowest: f64 = 0.0;
        for probe in sizes.iter().map(|&size| probe(kind, size)) {
            let name = probe.name();
            let measured = routed.path(&probe.clock()).zip(statistics.modules.get(&format!("\\{name}")));
            let (path, cells) =
                measured.ok_or_else(|| Error::at(folder)(format!("no figures for {name}")))?;
            slowest = slowest.max(path.between_registers());
            let carries = cells.count("CCU2C");
            let luts = cells.count("LUT4") + 2 * carries + if carries > 0 { CHAIN_LUTS } else { 0 };
            let luts = (luts as f64 / f64::from(probe.lanes)).max(1.0);
            rows.push(format!("[{}, {}0, {luts}]", probe.size, (slowest * 100.0).round()));
        }
        table += &format!("{kind} = [{}]\n", rows.join(", "));
    }
    Ok(table)
}
