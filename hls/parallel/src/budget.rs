//! Arithmetic on areas, resource by resource.

use weir_boards::Area;

pub fn scaled(area: Area, factor: f64) -> Area {
    let [luts, ffs, rams, dsps] =
        [area.luts, area.ffs, area.rams, area.dsps].map(|n| (n as f64 * factor) as u64);
    Area { luts, ffs, rams, dsps }
}

/// Never below 0.
pub fn less(area: Area, taken: Area) -> Area {
    Area {
        luts: area.luts.saturating_sub(taken.luts),
        ffs: area.ffs.saturating_sub(taken.ffs),
        rams: area.rams.saturating_sub(taken.rams),
        dsps: area.dsps.saturating_sub(taken.dsps),
    }
}
